/* Integers modulo the group order n, and their signed-bit form. */
#ifndef MK_SCALAR_H
#define MK_SCALAR_H

#include "base/bytes.h"
#include "field/integer.h"

extern const MOTEKEY_ROM mk_modulus mk_order;

/* The most signed bits that a scalar can be spread over. */
#define MK_SIGNED_BITS_MAX (8 * (MK_INT_BYTES + 4))

/* An odd number in [-n, n), written as the sum of +2^i where bit i is set and -2^i where not. */
typedef union {
    mk_int low;
    mk_limb limb[MK_SIGNED_BITS_MAX / MK_LIMB_BITS];
    uint8_t bytes[MK_SIGNED_BITS_MAX / 8];
} mk_signed_bits;

/* A mask: is `a` in [1, n - 1]? */
mk_limb mk_scalar_is_valid(const mk_int *a);

/* The leftmost MK_CURVE_ORDER_BITS bits of a string, as an integer that may exceed n. */
void mk_scalar_from_bits(mk_int *out, mk_span bits);

/* Writes k, which is in [0, n), as `count` signed bits: k itself if it is odd, and else k - n. */
void mk_scalar_recode(mk_signed_bits *out, const mk_int *k, unsigned count);

/*
 * Takes `teeth` (at most 8) signed bits, `spacing` apart from `first` up. Sets `negative` to a mask
 * for the sign of their sum, and returns the lower teeth of its magnitude, whose top tooth is +.
 */
uint_fast8_t mk_scalar_digit(const mk_signed_bits *k, unsigned first, unsigned spacing,
                             uint_fast8_t teeth, mk_limb *negative);

#endif
