#include "ec/scalar.h"

mk_limb mk_scalar_is_valid(const mk_int *a)
{
    return mk_int_is_below(a, &mk_order.value) & (mk_limb)~mk_int_is_zero(a);
}

void mk_scalar_from_bits(mk_int *out, mk_span bits)
{
    size_t length = MK_SPAN_LENGTH(bits) < MK_CURVE_BYTES ? MK_SPAN_LENGTH(bits) : MK_CURVE_BYTES;

    mk_wipe(out, sizeof *out);
    for (size_t i = 0; i < length; i++) {
        ((uint8_t *)out->limb)[i] = MK_SPAN_DATA(bits)[length - 1 - i];
    }
#if MK_CURVE_ORDER_BITS % 8
    for (size_t held = 8 * length; held > MK_CURVE_ORDER_BITS; held--) {
        mk_int_halve(out, out, 0);
    }
#endif
}

void mk_scalar_recode(mk_signed_bits *out, const mk_int *k, unsigned count)
{
    /* For an odd t, the bits wanted are those of (t - 1) / 2 + 2^(count - 1). */
    mk_limb even = mk_mask((k->limb[0] & 1U) ^ 1U);

    mk_int_sub(&out->low, k, &mk_order.value, even);
    mk_int_halve(&out->low, &out->low, even);
    for (uint_fast8_t i = MK_INT_BYTES; i < sizeof out->bytes; i++) {
        out->bytes[i] = (uint8_t)even;
    }
    out->bytes[(count - 1) / 8] ^= (uint8_t)(1U << (count - 1) % 8);
}

MK_INLINE uint_fast8_t bit_at(const mk_signed_bits *k, unsigned position)
{
#if MK_LIMB_BITS == 32
    return k->limb[position / 32] >> position % 32 & 1U;
#else
    /* Small CPUs shift a bit at a time. Adding 255 carries any bit into the next byte. */
    static const MOTEKEY_ROM uint8_t masks[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    uint16_t bit = k->bytes[position / 8] & masks[position % 8];

    MK_OPAQUE(bit);
    return (uint_fast8_t)((bit + 255U) >> 8);
#endif
}

uint_fast8_t mk_scalar_digit(const mk_signed_bits *k, unsigned first, unsigned spacing,
                             uint_fast8_t teeth, mk_limb *negative)
{
    const uint_fast8_t top = (uint_fast8_t)(1U << (teeth - 1));
    unsigned position = first + teeth * spacing;
    uint_fast8_t bits = 0;

    do {
        position -= spacing;
        bits = (uint_fast8_t)(2 * bits + bit_at(k, position));
    } while (position != first);
    *negative = mk_mask_if_zero((mk_limb)(bits & top));
    return (uint_fast8_t)((bits ^ *negative) & (top - 1U));
}
