/* Cortex-M3. ../portable/kernels.h explains these settings. */
#ifndef MK_KERNELS_H
#define MK_KERNELS_H

#ifndef __thumb2__
#error "MOTEKEY_CPU=cortex-m3 needs the compiler flags -mcpu=cortex-m3 -mthumb"
#endif

#include "common_kernels.h"

/* UMULL, UMLAL, SMULL and SMLAL finish early on small operands. */
#define MK_LEAKY_LONG_MULTIPLY

#define MK_BASE_TEETH 5
#define MK_BASE_TABLES 4
#define MK_PINNED_TEETH 5
#define MK_PINNED_TABLES 2
#define MK_LARGE_BASE_TEETH 6
#define MK_LARGE_BASE_TABLES 11
#define MK_LARGE_PINNED_TEETH 6
#define MK_LARGE_PINNED_TABLES 4

#ifndef MK_FIELD_PRIME
#define MK_SLICE_BUDGET 250
#define MK_STACK_WIPE_BYTES 768
#else
#define MK_SLICE_BUDGET 1000
#define MK_STACK_WIPE_BYTES 640
#endif

#endif
