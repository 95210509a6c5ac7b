#include "field/field.h"

#ifdef MK_FIELD_PRIME

mk_limb mk_fe_from_int(mk_fe *out, const mk_int *a)
{
    const mk_fe r_squared = mk_prime.r_squared;
    mk_limb in_range = mk_int_is_below(a, &mk_prime.value);

    /* Kernels are owed reduced operands, even when the result will be thrown away. */
    for (uint_fast8_t i = 0; i < MK_INT_LIMBS; i++) {
        out->limb[i] = a->limb[i] & in_range;
    }
    mk_fe_mul(out, out, &r_squared);
    return in_range;
}

void mk_fe_to_int(mk_int *out, const mk_fe *a)
{
    mk_int one;
    mk_wipe(&one, sizeof one);
    one.limb[0] = 1;
    mk_fe_mul(out, a, &one);
}

bool mk_fe_is_odd_var(const mk_fe *a)
{
    mk_int value;
    mk_fe_to_int(&value, a);
    return value.limb[0] & 1U;
}

void mk_fe_set_one(mk_fe *out)
{
    *out = mk_prime.r;
}

void mk_fe_invert_start(mk_fe_inversion *inversion, const mk_fe *a)
{
    mk_divide_start(inversion, &mk_prime.r_squared, a, &mk_prime);
}

void mk_fe_invert_step(mk_fe_inversion *inversion)
{
    mk_divide_batch(inversion);
}

void mk_fe_invert_finish(mk_fe_inversion *inversion, mk_fe *out)
{
    mk_divide_finish(inversion, out);
}

void mk_fe_sqrt_step(mk_fe *root, const mk_fe *a, unsigned step)
{
    const MOTEKEY_ROM mk_chain_link *link = &mk_sqrt_chain[step];
    const mk_fe *previous = step == 0 ? a : root;
    mk_fe squared;

    if (link->factor == MK_CHAIN_NOTHING) {
        mk_fe_sqr_times(root, previous, link->squarings);
    } else {
        mk_fe_sqr_times(&squared, previous, link->squarings);
        mk_fe_mul(root, &squared, link->factor == MK_CHAIN_BASE ? a : previous);
    }
}

#ifdef MK_CURVE_P256
void mk_fe_inverse_root_step(mk_fe *root, mk_fe powers[MK_FE_ROOT_POWERS], unsigned step)
{
    const MOTEKEY_ROM mk_chain_link *link = &mk_inverse_root_chain[step];
    mk_fe *out = step + 1 < MK_FE_ROOT_POWERS ? &powers[step + 1] : root;

    mk_fe_sqr_times(out, step < MK_FE_ROOT_POWERS ? &powers[step] : root, link->squarings);
    if (link->factor < MK_FE_ROOT_POWERS) {
        mk_fe_mul(out, out, &powers[link->factor]);
    }
}
#endif

void mk_fe_add_c(mk_fe *out, const mk_fe *a, const mk_fe *b)
{
    mk_mod_add(out, a, b, &mk_prime);
}

void mk_fe_sub_c(mk_fe *out, const mk_fe *a, const mk_fe *b)
{
    mk_mod_sub(out, a, b, &mk_prime);
}

void mk_fe_half_c(mk_fe *out, const mk_fe *a)
{
    mk_int_halve(out, out, mk_int_add(out, a, &mk_prime.value, mk_mask(a->limb[0] & 1U)));
}

void mk_fe_mul_c(mk_fe *out, const mk_fe *a, const mk_fe *b)
{
    mk_mod_mul(out, a, b, &mk_prime);
}

void mk_fe_sqr_c(mk_fe *out, const mk_fe *a)
{
    mk_fe_mul(out, a, a);
}

#endif
