/*
 * Encodings follow the ARMv7-M Architecture Reference Manual, chapter A5. The M0+'s cycles are
 * those of its Technical Reference Manual (DDI 0484C), table 3.1, with the one-cycle multiplier.
 */
#include "timing.h"

enum {
    SP = 13,
    PC = 15,
    DIVIDE_CYCLES = 12 /* the worst case */
};

static void set_single(thumb_cost *cost, unsigned base, bool loads)
{
    cost->base = (uint8_t)base;
    cost->kind = loads ? THUMB_LOAD : THUMB_STORE;
    cost->cycles = loads ? 2 : 1;
}

static void set_multiple(thumb_cost *cost, unsigned base, int words)
{
    cost->kind = THUMB_MULTIPLE;
    cost->base = (uint8_t)base;
    cost->cycles = (uint8_t)(1 + words);
    cost->unaligned_bits = 3;
}

static void decode_narrow(thumb_cost *cost, unsigned op)
{
    if ((op & 0xf800) == 0x4800) {
        set_single(cost, PC, true);
    } else if ((op & 0xf000) == 0x5000) {
        set_single(cost, op >> 3 & 7, (op >> 9 & 7) >= 3);
        cost->index = op >> 6 & 7;
    } else if (op >= 0x6000 && op < 0xa000) {
        set_single(cost, op >= 0x9000 ? SP : op >> 3 & 7, (op & 0x0800) != 0);
    } else if ((op & 0xf600) == 0xb400) { /* PUSH, POP */
        set_multiple(cost, SP, __builtin_popcount(op & 0x1ff));
    } else if ((op & 0xf000) == 0xc000) {
        set_multiple(cost, op >> 8 & 7, __builtin_popcount(op & 0xff));
    } else if ((op & 0xff00) == 0xbf00 && (op & 0xf) != 0) {
        cost->kind = THUMB_IF_THEN;
        cost->block_length = (uint8_t)(4 - __builtin_ctz(op & 0xf));
    } else if (op >= 0xe000 || (op & 0xff00) == 0x4700) { /* B, BX, BLX */
        cost->kind = THUMB_JUMP;
    }
    cost->may_lower_sp =
        (op & 0xfe00) == 0xb400 || (op & 0xff80) == 0xb080 || (op & 0xfc87) == 0x4485;
}

static void decode_long_multiply(thumb_cost *cost, unsigned first, unsigned second, bool is_m3)
{
    unsigned factors = 1U << (first & 0xf) | 1U << (second & 0xf);
    unsigned sum = 1U << (second >> 12) | 1U << (second >> 8 & 0xf);
    bool accumulates = (first & 0x40) != 0;
    if ((first & 0x50) == 0x10) {
        cost->cycles = DIVIDE_CYCLES;
        cost->timed_sources = (uint16_t)factors;
    } else if (is_m3) {
        cost->cycles = accumulates ? 7 : 5;
        cost->timed_sources = (uint16_t)(accumulates ? factors | sum : factors);
    }
}

static void decode_wide(thumb_cost *cost, unsigned first, unsigned second, bool is_m3)
{
    if ((first & 0xfe40) == 0xe800) {
        set_multiple(cost, first & 0xf, __builtin_popcount(second));
    } else if ((first & 0xfe40) == 0xe840 && (first & 0x0120) != 0) { /* LDRD, STRD */
        set_multiple(cost, first & 0xf, 2);
    } else if ((first & 0xfe40) == 0xe840) { /* exclusive access, table branch */
        cost->cycles = 2;
    } else if ((first & 0xfe00) == 0xf800) {
        set_single(cost, first & 0xf, (first & 0x10) != 0);
        if ((first & 0x80) == 0 && (second & 0xfc0) == 0) {
            cost->index = second & 0xf;
            cost->shift = second >> 4 & 3;
        }
    } else if ((first & 0xfff0) == 0xfb00) { /* MUL, MLA, MLS */
        cost->cycles = is_m3 && second >> 12 != 0xf ? 2 : 1;
    } else if ((first & 0xff80) == 0xfb80) {
        decode_long_multiply(cost, first, second, is_m3);
    } else if ((first & 0xf800) == 0xf000 && (second & 0x9000) == 0x9000) { /* B, BL */
        cost->kind = THUMB_JUMP;
    }
    cost->may_lower_sp = (first & 0xf) == SP || (second >> 8 & 0xf) == SP || second >> 12 == SP;
}

/* Of a 16-bit load or store of one register, whose constant offset is a multiple of it. */
static unsigned access_bytes(unsigned op)
{
    /* STR, STRH, STRB, LDRSB, LDR, LDRH, LDRB, LDRSH */
    static const uint8_t with_index[8] = {4, 2, 1, 1, 4, 2, 1, 2};
    switch (op >> 12) {
    case 5:
        return with_index[op >> 9 & 7];
    case 7:
        return 1;
    case 8:
        return 2;
    default:
        return 4;
    }
}

static void decode_narrow_on_m0(thumb_cost *cost, unsigned op)
{
    decode_narrow(cost, op);
    if (cost->kind == THUMB_IF_THEN || (op & 0xf500) == 0xb100) { /* CBZ, CBNZ */
        cost->kind = THUMB_ABSENT;
    } else if (cost->kind == THUMB_LOAD || cost->kind == THUMB_STORE) {
        cost->cycles = 2;
        cost->unaligned_bits = (uint8_t)(cost->base == PC ? 0 : access_bytes(op) - 1);
    } else if ((op & 0xff00) == 0xbd00) { /* POP with PC */
        cost->refill_cycles = 2;
    } else if (op == 0xbf20 || op == 0xbf30) { /* WFE, WFI */
        cost->cycles = 2;
    }
}

static void decode_wide_on_m0(thumb_cost *cost, unsigned first, unsigned second)
{
    bool special_register = (first & 0xfff0) == 0xf380 || first == 0xf3ef; /* MSR, MRS */
    bool barrier = first == 0xf3bf && (second & 0xf0) >= 0x40 && (second & 0xf0) <= 0x60;
    if ((first & 0xf800) == 0xf000 && (second & 0xd000) == 0xd000) { /* BL */
        cost->kind = THUMB_JUMP;
        cost->cycles = 2;
    } else if ((special_register || barrier) && (second & 0xd000) == 0x8000) {
        cost->cycles = 3;
        cost->may_lower_sp = special_register;
    } else {
        cost->kind = THUMB_ABSENT;
    }
}

thumb_cost thumb_decode(uint16_t first, uint16_t second, thumb_cpu cpu)
{
    thumb_cost cost = {.size = first >= 0xe800 ? 4 : 2,
                       .kind = THUMB_OTHER,
                       .cycles = 1,
                       .refill_cycles = cpu == THUMB_M0_PLUS ? 1 : 2,
                       .index = THUMB_NO_INDEX};
    if (cpu == THUMB_M0_PLUS && cost.size == 2) {
        decode_narrow_on_m0(&cost, first);
    } else if (cpu == THUMB_M0_PLUS) {
        decode_wide_on_m0(&cost, first, second);
    } else if (cost.size == 2) {
        decode_narrow(&cost, first);
    } else {
        decode_wide(&cost, first, second, cpu == THUMB_M3);
    }
    cost.overlap_cycles = cpu != THUMB_M0_PLUS && cost.kind == THUMB_LOAD;
    return cost;
}
