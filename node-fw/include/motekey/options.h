/*
 * The options that a caller shares with the library, and the size of a node that follows from them.
 * Give them to the compiler, alike for every file. motekey_init refuses any that the library was
 * not built with. The CPU's kernels, a hardware unit and the tables concern the library alone.
 *
 *   MOTEKEY_QUEUE_BYTES  room for items that await the gateway
 *   MOTEKEY_SUITE        a suite's bare name, such as p160; without it a node has room for any
 *   MOTEKEY_METHOD       0, 1 or 3, which leaves the other methods' code out of the library
 */
#ifndef MOTEKEY_OPTIONS_H
#define MOTEKEY_OPTIONS_H

#include "base.h"

/* Each queued reading takes its encoded size and 6 bytes. */
#ifndef MOTEKEY_QUEUE_BYTES
#define MOTEKEY_QUEUE_BYTES 512
#endif

/* The rest is not for applications. The library asserts these sizes when it is compiled. */

/* Each suite's number, and how much more of a node it takes than the smallest suite. */
#define MOTEKEY_SUITE_NUMBER_p256 2
#define MOTEKEY_SUITE_NUMBER_b283 (-21)
#define MOTEKEY_SUITE_NUMBER_b191 (-22)
#define MOTEKEY_SUITE_NUMBER_b163 (-23)
#define MOTEKEY_SUITE_NUMBER_p160 (-24)
#define MOTEKEY_SUITE_BYTES_p256 248
#define MOTEKEY_SUITE_BYTES_b283 250
#define MOTEKEY_SUITE_BYTES_b191 48
#define MOTEKEY_SUITE_BYTES_b163 30
#define MOTEKEY_SUITE_BYTES_p160 0

#define MOTEKEY_JOIN_WORDS(first, second) first##second
#define MOTEKEY_JOIN(first, second) MOTEKEY_JOIN_WORDS(first, second)

#ifdef MOTEKEY_SUITE
#define MOTEKEY_STATED_SUITE MOTEKEY_JOIN(MOTEKEY_SUITE_NUMBER_, MOTEKEY_SUITE)
#define MOTEKEY_SUITE_BYTES MOTEKEY_JOIN(MOTEKEY_SUITE_BYTES_, MOTEKEY_SUITE)
#if MOTEKEY_STATED_SUITE == 0
#error "MOTEKEY_SUITE must be p256, b283, b191, b163 or p160"
#endif
#else
#define MOTEKEY_STATED_SUITE 0
#define MOTEKEY_SUITE_BYTES MOTEKEY_SUITE_BYTES_b283
#endif

#ifndef MOTEKEY_METHOD
#define MOTEKEY_STATED_METHOD 0
#elif MOTEKEY_METHOD == 0 || MOTEKEY_METHOD == 1 || MOTEKEY_METHOD == 3
#define MOTEKEY_STATED_METHOD (MOTEKEY_METHOD + 1)
#else
#error "MOTEKEY_METHOD must be 0, 1 or 3"
#endif

/* A node of the smallest suite without its queue, by the width of a pointer. */
#if UINTPTR_MAX <= 0xffff
#define MOTEKEY_COMMON_BYTES 2006
#elif UINTPTR_MAX <= 0xffffffff
#define MOTEKEY_COMMON_BYTES 2104
#else
#define MOTEKEY_COMMON_BYTES 2256
#endif

#define MOTEKEY_NODE_BYTES (MOTEKEY_COMMON_BYTES + MOTEKEY_SUITE_BYTES + (MOTEKEY_QUEUE_BYTES))

/* Raised by each release that changes a public structure. */
#define MOTEKEY_LAYOUT_REVISION 1

/* What motekey_init compares. Compilers for one CPU may disagree on the size of an enum. */
#define MOTEKEY_OPTIONS_SUITE_MASK UINT32_C(0x00ff0000)
#define MOTEKEY_OPTIONS_METHOD_MASK UINT32_C(0x07000000)
#define MOTEKEY_OPTIONS_WITH_SUITE(suite)                                                          \
    ((MOTEKEY_QUEUE_BYTES) + ((suite) * INT32_C(0x10000) & MOTEKEY_OPTIONS_SUITE_MASK) +           \
     MOTEKEY_STATED_METHOD * UINT32_C(0x01000000) +                                                \
     (sizeof(motekey_status) == sizeof(int)) * UINT32_C(0x08000000) +                              \
     MOTEKEY_LAYOUT_REVISION * UINT32_C(0x10000000))

#endif
