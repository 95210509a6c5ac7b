/*
 * Starts on a point of which only x is known. Its y would take a square root, and its multiples an
 * inversion; one inverse square root does for both. Either sign of y gives the same shared x.
 */
#include "ec/work.h"

#ifdef MK_CURVE_P256

typedef char powers_fit[MK_FE_ROOT_POWERS <= MK_ODD_MULTIPLES - 1 ? 1 : -1];

/* y^2 waits in `term`, which has no other use until the point is multiplied. */
MK_INLINE mk_fe *y_squared_of(mk_work *work)
{
    return &work->term.scalar.low;
}

motekey_status mk_stage_take_x(mk_work *work)
{
    mk_curve_y_squared(y_squared_of(work), &work->sum.xy.x);
    mk_fe_set_one(&work->sum.z);
    return MOTEKEY_OK;
}

/* The doubling of mk_point_double, whose z is y. From here on, sum.z is the true z over y. */
motekey_status mk_stage_double_x(mk_work *work)
{
    mk_affine *once = work->memory.multiples.odd;
    mk_fe *x = &work->sum.xy.x;
    mk_fe *y = &work->sum.xy.y;
    mk_fe slope;

    mk_fe_mul(&once->x, x, y_squared_of(work));
    mk_fe_sqr(&once->y, y_squared_of(work));
    mk_fe_sqr(&slope, x);
    mk_fe_sub(&slope, &slope, &work->sum.z);
    mk_fe_half(y, &slope);
    mk_fe_add(&slope, &slope, y);
    mk_fe_sqr(x, &slope);
    mk_fe_sub(x, x, &once->x);
    mk_fe_sub(x, x, &once->x);
    mk_fe_sub(y, &once->x, x);
    mk_fe_mul(y, y, &slope);
    mk_fe_sub(y, y, &once->y);
    return MOTEKEY_OK;
}

/* (y * z)^2 has an inverse root just when x is on the curve, so this validates the point. */
motekey_status mk_stage_invert_y_z(mk_work *work)
{
    mk_fe *powers = work->scratch.multiples.z_ratio;
    mk_fe *z = &work->sum.z;

    if (work->step == 0) {
        mk_fe_sqr(powers, z);
        mk_fe_mul(powers, powers, y_squared_of(work));
    }
    do {
        if (work->step == MK_FE_INVERSE_ROOT_STEPS) {
            /* z is zero only if the square is. Otherwise square * z must be its root. */
            mk_fe_mul(powers + 1, powers, z);
            return mk_fe_is_root(powers + 1, powers) && !mk_fe_is_zero(z) ? MOTEKEY_OK
                                                                          : MOTEKEY_ERR_POINT;
        }
        mk_fe_inverse_root_step(z, powers, work->step++);
    } while (mk_spend(work, MK_FE_SQRT_STEP_COST));
    return MOTEKEY_AGAIN;
}

motekey_status mk_stage_recover_y(mk_work *work)
{
    mk_fe_mul(&work->sum.xy.y, y_squared_of(work), &work->sum.z);
    return MOTEKEY_OK;
}

#endif
