/*
 * Seam: the method of divide.h, which defines mk_division and MK_DIVIDE_BATCHES. This one, with
 * divide.c, is Bernstein and Yang's divsteps ("safegcd"), MK_DIGIT_BITS of them to a batch.
 */
#ifndef MK_DIVISION_H
#define MK_DIVISION_H

#include "field/integer.h"

#if MK_LIMB_BITS == 32 && !defined(MK_LEAKY_LONG_MULTIPLY)
#define MK_DIGIT_BITS 30
typedef int32_t mk_digit;
typedef uint32_t mk_unsigned_digit;
typedef int64_t mk_double_digit;
#else
#define MK_DIGIT_BITS 14
typedef int16_t mk_digit;
typedef uint16_t mk_unsigned_digit;
typedef int32_t mk_double_digit;
#endif

#define MK_DIGITS ((8 * MK_CURVE_BYTES + 2 + MK_DIGIT_BITS - 1) / MK_DIGIT_BITS)
#define MK_DIVIDE_BATCHES ((MK_CURVE_DIVSTEPS + MK_DIGIT_BITS - 1) / MK_DIGIT_BITS)

/* Least significant first. The last digit is signed; the others lie in [0, 2^MK_DIGIT_BITS). */
typedef struct {
    mk_digit digit[MK_DIGITS];
} mk_signed;

/* One row of a transition: new = (of_x * x + of_y * y + of_modulus * m) / 2^MK_DIGIT_BITS. */
typedef struct {
    mk_digit of_x, of_y, of_modulus;
} mk_divide_row;

/* With numerator a and denominator b: f * a = d * b and g * a = e * b, modulo m. */
typedef struct {
    mk_signed fg[2];
    mk_signed de[2]; /* in (-2m, m) */
    mk_signed modulus;
    mk_digit balance; /* -delta - 1/2, so negative when delta is positive */
    mk_unsigned_digit negated_inverse;
} mk_division;

/*
 * Kernel. Runs MK_DIGIT_BITS divsteps on the lowest digits of f (odd) and g. Sets of_x and of_y in
 * the rows for the next f and g, leaves of_modulus alone, and returns the next balance.
 */
mk_digit mk_divide_steps(mk_divide_row rows[2], mk_digit balance, mk_digit f, mk_digit g);
mk_digit mk_divide_steps_c(mk_divide_row rows[2], mk_digit balance, mk_digit f, mk_digit g);
#ifndef MK_KERNEL_DIVIDE_STEPS
#define mk_divide_steps mk_divide_steps_c
#endif

/*
 * Kernel. Replaces x = pair[0] and y = pair[1] as rows[0] and rows[1] say, dropping the lowest
 * digit of each sum. |of_x| + |of_y| <= 2^MK_DIGIT_BITS and |of_modulus| < 2^(MK_DIGIT_BITS + 1).
 * If `modulus` is `pair`, both of_modulus are zero, and a kernel may skip their products.
 */
void mk_divide_apply(mk_signed *pair, const mk_divide_row *rows, const mk_signed *modulus);
void mk_divide_apply_c(mk_signed *pair, const mk_divide_row *rows, const mk_signed *modulus);
#ifndef MK_KERNEL_DIVIDE_APPLY
#define mk_divide_apply mk_divide_apply_c
#endif

#endif
