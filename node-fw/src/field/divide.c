/* Relies on what every supported compiler does: signed values wrap when narrowed and shift right
 * arithmetically. */
#include "field/divide.h"

#define DIGIT_ONE ((mk_digit)1 << MK_DIGIT_BITS)
#define DIGIT_MASK (DIGIT_ONE - 1)

#ifdef MK_LEAKY_MULTIPLY
/* Adding 2^15 makes b unsigned. */
#define WIDE_PRODUCT(a, b)                                                                         \
    ((mk_double_digit)(MK_TIMES((uint32_t)(a), (uint16_t)(b) ^ 0x8000U) - ((uint32_t)(a) << 15)))
#else
#define WIDE_PRODUCT(a, b) ((mk_double_digit)(a) * (b))
#endif

MK_INLINE mk_digit mask_if_negative(mk_digit value)
{
    MK_OPAQUE(value);
    /* Unsigned, as SDCC extends a sign with a branch. */
    value = (mk_digit)(0U - ((mk_unsigned_digit)value >> (MK_DIGIT_BITS + 1)));
    MK_OPAQUE(value);
    return value;
}

mk_digit mk_divide_steps_c(mk_divide_row rows[2], mk_digit balance, mk_digit f, mk_digit g)
{
    /* Each side is a value and its two coefficients. Halving g doubles f's coefficients instead. */
    mk_unsigned_digit f_low = (mk_unsigned_digit)f;
    mk_unsigned_digit f_of_x = 1;
    mk_unsigned_digit f_of_y = 0;
    mk_unsigned_digit g_low = (mk_unsigned_digit)g;
    mk_unsigned_digit g_of_x = 0;
    mk_unsigned_digit g_of_y = 1;

    for (uint_fast8_t step = MK_DIGIT_BITS; step; step--) {
        mk_unsigned_digit odd = (mk_unsigned_digit)(0U - (g_low & 1U));
        MK_OPAQUE(odd);
        mk_unsigned_digit swap = odd & (mk_unsigned_digit)mask_if_negative(balance);

        /* An odd g gains f, or on a swap loses it; f + (g - f) is then the old g. */
        g_low += (mk_unsigned_digit)(((f_low & odd) ^ swap) - swap);
        g_of_x += (mk_unsigned_digit)(((f_of_x & odd) ^ swap) - swap);
        g_of_y += (mk_unsigned_digit)(((f_of_y & odd) ^ swap) - swap);
        f_low += g_low & swap;
        f_of_x = (mk_unsigned_digit)((f_of_x + (g_of_x & swap)) << 1);
        f_of_y = (mk_unsigned_digit)((f_of_y + (g_of_y & swap)) << 1);
        g_low >>= 1;
        balance = (mk_digit)((balance ^ (mk_digit)swap) - 1);
    }
    rows[0].of_x = (mk_digit)f_of_x;
    rows[0].of_y = (mk_digit)f_of_y;
    rows[1].of_x = (mk_digit)g_of_x;
    rows[1].of_y = (mk_digit)g_of_y;
    return balance;
}

void mk_divide_apply_c(mk_signed *pair, const mk_divide_row *rows, const mk_signed *modulus)
{
    mk_double_digit sums[2] = {0, 0};
    for (uint_fast8_t i = 0; i < MK_DIGITS; i++) {
        mk_digit x = pair[0].digit[i];
        mk_digit y = pair[1].digit[i];
        mk_signed *out = pair;
        for (uint_fast8_t side = 0; side < 2; side++, out++) {
            const mk_divide_row *row = &rows[side];
            mk_double_digit sum = sums[side] + WIDE_PRODUCT(row->of_x, x) +
                                  WIDE_PRODUCT(row->of_y, y) +
                                  WIDE_PRODUCT(row->of_modulus, modulus->digit[i]);
            if (i > 0) {
                out->digit[i - 1] = (mk_digit)(sum & DIGIT_MASK);
            }
            sums[side] = sum >> MK_DIGIT_BITS;
        }
    }
    pair[0].digit[MK_DIGITS - 1] = (mk_digit)sums[0];
    pair[1].digit[MK_DIGITS - 1] = (mk_digit)sums[1];
}

/* The integer as words that are two bits wider than a digit. */
MK_INLINE mk_unsigned_digit word_of(const mk_int *a, uint_fast8_t index)
{
#if MK_LIMB_BITS == MK_DIGIT_BITS + 2
    return a->limb[index];
#else
    const uint8_t *bytes = (const uint8_t *)a->limb + sizeof(mk_digit) * index;
    return (mk_unsigned_digit)(bytes[0] | (unsigned)bytes[1] << 8);
#endif
}

static void to_digits(mk_signed *out, const mk_int *a)
{
    mk_unsigned_digit pending = 0;
    uint_fast8_t bits = 0;
    uint_fast8_t next = 0;

    for (uint_fast8_t i = 0; i < MK_DIGITS; i++) {
        mk_unsigned_digit digit = pending;

        pending = 0;
        if (bits == MK_DIGIT_BITS || next == sizeof *a / sizeof digit) {
            bits = 0;
        } else {
            const mk_unsigned_digit word = word_of(a, next++);
            digit |= (mk_unsigned_digit)(word << bits);
            pending = word >> (MK_DIGIT_BITS - bits);
            bits += 2;
        }
        out->digit[i] = (mk_digit)(digit & DIGIT_MASK);
    }
}

static void from_digits(mk_int *out, const mk_signed *a)
{
    uint8_t *bytes = (uint8_t *)out->limb;
    const mk_digit *next = a->digit;
    mk_unsigned_digit pending = 0;
    uint_fast8_t bits = 0;

    mk_wipe(out, sizeof *out);
    for (uint_fast8_t i = 0; i < MK_CURVE_BYTES; i++) {
        if (bits < 8) {
            mk_unsigned_digit digit = (mk_unsigned_digit)*next++;
            bytes[i] = (uint8_t)(pending | digit << bits);
            pending = digit >> (8 - bits);
            bits += MK_DIGIT_BITS - 8;
        } else {
            bytes[i] = (uint8_t)pending;
            pending >>= 8;
            bits -= 8;
        }
    }
}

void mk_divide_start(mk_division *division, const MOTEKEY_ROM mk_int *numerator,
                     const mk_int *denominator, const MOTEKEY_ROM mk_modulus *m)
{
    mk_int constant;

    constant = m->value;
    to_digits(&division->modulus, &constant);
    division->fg[0] = division->modulus;
    to_digits(&division->fg[1], denominator);
    for (uint_fast8_t i = 0; i < MK_DIGITS; i++) {
        division->de[0].digit[i] = 0;
    }
    constant = *numerator;
    to_digits(&division->de[1], &constant);
    division->balance = -1;
    division->negated_inverse = (mk_unsigned_digit)m->negated_inverse;
}

MK_INLINE mk_digit sign_of(const mk_signed *a)
{
    return mask_if_negative(a->digit[MK_DIGITS - 1]);
}

MK_INLINE mk_unsigned_digit low_product(mk_digit a, mk_digit b)
{
    return (mk_unsigned_digit)MK_TIMES(1U * (mk_unsigned_digit)a, (mk_unsigned_digit)b);
}

void mk_divide_batch(mk_division *division)
{
    const mk_signed *d = &division->de[0];
    const mk_signed *e = &division->de[1];
    mk_divide_row rows[2];

    division->balance = mk_divide_steps(rows, division->balance, division->fg[0].digit[0],
                                        division->fg[1].digit[0]);
    rows[0].of_modulus = 0;
    rows[1].of_modulus = 0;
    mk_divide_apply(division->fg, rows, division->fg);

    for (mk_divide_row *row = rows; row != rows + 2; row++) {
        /* Adding m to a negative d or e keeps the results in range. Then take away the least
         * multiple of m that makes the lowest digit zero. */
        mk_digit lift = (mk_digit)((row->of_x & sign_of(d)) + (row->of_y & sign_of(e)));
        mk_digit low =
            (mk_digit)(low_product(row->of_x, d->digit[0]) + low_product(row->of_y, e->digit[0]));
        mk_unsigned_digit clearing = low_product(low, (mk_digit)division->negated_inverse);
        mk_digit excess = (mk_digit)(((mk_unsigned_digit)lift - clearing) & DIGIT_MASK);
        row->of_modulus = (mk_digit)(lift - excess);
    }
    mk_divide_apply(division->de, rows, &division->modulus);
}

/* d = (d < 0 ? d + m : d), negated if `negate` is all ones. */
static void lift_quotient(mk_division *division, mk_digit negate)
{
    mk_divide_row rows[2];
    rows[0].of_x = (mk_digit)((DIGIT_ONE ^ negate) - negate);
    rows[0].of_y = 0;
    rows[0].of_modulus = rows[0].of_x & sign_of(&division->de[0]);
    rows[1] = rows[0];
    mk_divide_apply(division->de, rows, &division->modulus);
}

void mk_divide_finish(mk_division *division, mk_int *quotient)
{
    /* Now g is 0 and f is 1 or -1. */
    lift_quotient(division, sign_of(&division->fg[0]));
    lift_quotient(division, 0);
    from_digits(quotient, &division->de[0]);
}
