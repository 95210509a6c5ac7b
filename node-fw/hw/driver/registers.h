/* The unit's registers, each as wide as a limb. docs/ise.md has the map. */
#ifndef MK_ISE_REGISTERS_H
#define MK_ISE_REGISTERS_H

#include "base/ct.h"
#include "curve.h"

/* For a unit that a board places elsewhere. */
#ifndef MOTEKEY_ISE_BASE
#if defined(__AVR__)
#define MOTEKEY_ISE_BASE 0x2cU
#elif defined(__MSP430__)
#define MOTEKEY_ISE_BASE 0x100U
#else
#define MOTEKEY_ISE_BASE 0xa0000000U
#endif
#endif

#define MK_ISE_PORT ((volatile mk_limb *)MOTEKEY_ISE_BASE)

enum { /* written */
    MK_ISE_COMMAND = 0,
    MK_ISE_DATA = 1,
    MK_ISE_SOURCES = 2,
    MK_ISE_POINTER_A = 2,
    MK_ISE_POINTER_B = 4,
    MK_ISE_POINTER_OUT = 6
};

enum { /* read */
    MK_ISE_STATUS = 0,
    MK_ISE_KIND = 2,
    MK_ISE_DEGREE_LOW = 3,
    MK_ISE_DEGREE_HIGH = 4,
    MK_ISE_TERMS = 5 /* three registers: the next exponents downwards, then zeros */
};

enum {
    MK_ISE_BUSY = 1,
    MK_ISE_ZERO = 2,
    MK_ISE_HAS_SHA = 4
};

enum {
    MK_ISE_KIND_MULTIPLIER = 0xa1,
    MK_ISE_KIND_FLEXIBLE = 0xa2,
    MK_ISE_KIND_ALU = 0xa3,
    MK_ISE_KIND_PRIME_ALU = 0xa4
};

/* The ALU takes its destination in the low four bits. */
enum {
    MK_ISE_PUT = 0x10,
    MK_ISE_GET = 0x20,
    MK_ISE_ADD = 0x30,
    MK_ISE_SQUARE = 0x40,
    MK_ISE_MULTIPLY = 0x50,
    MK_ISE_DIVIDE = 0x60,
    MK_ISE_INVERT = 0x70,
    MK_ISE_WIPE = 0x80,
    MK_ISE_SET_FIELD = 0x90,
    MK_ISE_HASH = 0xa0,
    MK_ISE_SUBTRACT = 0xb0,
    MK_ISE_HALVE = 0xc0
};

/* Repeats one limb's move, eight to a turn: on an AVR the loop would cost as much as the moves. */
#define MK_ISE_TRANSFER(limbs, move)                                                               \
    do {                                                                                           \
        uint_fast8_t turns = (limbs) / 8;                                                          \
        do {                                                                                       \
            (move), (move), (move), (move), (move), (move), (move), (move);                        \
        } while (--turns);                                                                         \
    } while (0)

/* The multiplier reads and writes RAM behind the compiler's back. */
#define MK_ISE_BARRIER() __asm__ volatile("" ::: "memory")

/* No command lasts more than a few hundred cycles, or for a time that depends on data. */
MK_INLINE void mk_ise_wait(void)
{
    while (MK_ISE_PORT[MK_ISE_STATUS] & MK_ISE_BUSY) {
    }
    MK_ISE_BARRIER();
}

#endif
