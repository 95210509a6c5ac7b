/*
 * Either unit as a register machine, so that one list of commands serves both. The ALU has the
 * registers itself; the multiplier's are a bank of RAM, and the CPU does its additions.
 */
#ifndef MK_ISE_MACHINE_H
#define MK_ISE_MACHINE_H

#include "driver/registers.h"
#include "field/field.h"

#ifndef MK_ISE_H
#error "put node-fw/hw/driver/overlay before node-fw/src on the include path"
#endif

/* How many limbs of an element the unit reads and writes. */
#define MK_ISE_LIMBS ((MK_FIELD_DEGREE + MK_LIMB_BITS - 1) / MK_LIMB_BITS)

#ifdef MK_ISE_ALU
typedef struct {
    uint8_t unused;
} mk_ise_bank;
#else
#define MK_ISE_BANK_REGISTERS 8
typedef struct {
    mk_fe element[MK_ISE_BANK_REGISTERS]; /* whose padding means nothing */
} mk_ise_bank;
#endif

/* Two bytes a command, as the ALU's COMMAND and SOURCES registers take them. */
#define MK_ISE_ORDER(opcode, to, a, b) (opcode) | (to), (a) << 4 | (b)
#define MK_SUM(to, a, b) MK_ISE_ORDER(MK_ISE_ADD, to, a, b)
#define MK_PRODUCT(to, a, b) MK_ISE_ORDER(MK_ISE_MULTIPLY, to, a, b)
#define MK_SQUARE(to, a) MK_ISE_ORDER(MK_ISE_SQUARE, to, a, a)
#define MK_QUOTIENT(to, a, b) MK_ISE_ORDER(MK_ISE_DIVIDE, to, a, b) /* on the ALU only */
#define MK_END 0

/*
 * Runs a list to its end. If `exchange` is 1 and not 0, registers 4 and 5 trade names meanwhile,
 * and so do 6 and 7, 12 and 13, and 14 and 15. It may be secret: it decides only register numbers,
 * or addresses in RAM that the multiplier shares and that therefore is not cached.
 */
void mk_ise_run(mk_ise_bank *bank, const MOTEKEY_ROM uint8_t *list, uint8_t exchange);

/* Renames the one or two registers in a byte of a command; `mask` has bit 0 of each. */
MK_INLINE uint8_t mk_ise_renamed(uint8_t byte, uint8_t mask)
{
    return byte ^ ((uint8_t)(byte >> 2) & mask);
}

void mk_ise_put(mk_ise_bank *bank, uint8_t to, const mk_fe *value);
void mk_ise_get(mk_ise_bank *bank, uint8_t from, mk_fe *value);

/* The three registers differ, and `spare` is overwritten. The inverse of zero is zero. */
void mk_ise_invert(mk_ise_bank *bank, uint8_t to, uint8_t from, uint8_t spare);

/* Gives a flexible multiplier a polynomial of the curve's degree. */
void mk_ise_set_field(const mk_fe *polynomial);

/* The unit leaves an element's padding alone. */
MK_INLINE void mk_ise_clear_padding(mk_fe *value)
{
    for (uint_fast8_t i = MK_ISE_LIMBS; i < MK_FE_LIMBS; i++) {
        value->limb[i] = 0;
    }
}

#endif
