/* What a Thumb instruction costs on a Cortex-M0+, M3 or M4 with no wait states. */
#ifndef CORE_TIMING_H
#define CORE_TIMING_H

#include <stdbool.h>
#include <stdint.h>

#define THUMB_NO_INDEX 16

typedef enum {
    THUMB_M0_PLUS,
    THUMB_M3,
    THUMB_M4
} thumb_cpu;

typedef enum {
    THUMB_OTHER,
    THUMB_LOAD,     /* one register */
    THUMB_STORE,    /* one register */
    THUMB_MULTIPLE, /* a list of registers, or a pair */
    THUMB_IF_THEN,
    THUMB_ABSENT, /* from this CPU's architecture */
    THUMB_JUMP    /* refills the pipeline even if it goes to the next instruction */
} thumb_kind;

typedef struct {
    uint8_t size; /* 0 until decoded */
    uint8_t kind;
    uint8_t cycles;
    uint8_t refill_cycles;  /* added if it branches */
    uint8_t overlap_cycles; /* saved if it follows a THUMB_LOAD */
    uint8_t unaligned_bits; /* those of the address that must be zero */
    uint8_t base;           /* the register that addresses a load or a store */
    uint8_t index;          /* added to it after a left shift, or THUMB_NO_INDEX */
    uint8_t shift;
    uint8_t block_length;   /* of THUMB_IF_THEN */
    bool may_lower_sp;      /* errs towards true */
    uint16_t timed_sources; /* the registers whose values decide the real chip's time */
} thumb_cost;

/* `second` is ignored for a 16-bit instruction. */
thumb_cost thumb_decode(uint16_t first, uint16_t second, thumb_cpu cpu);

#endif
