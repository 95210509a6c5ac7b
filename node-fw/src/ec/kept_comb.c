/*
 * A comb that is made at run time, for a point that two scalars multiply. Making it takes three
 * quarters of the doublings of one multiplication, and each use takes the last quarter.
 */
#include "ec/work.h"

#ifdef MK_CURVE_P256

#define TEETH MK_WINDOW_BITS
#define SPACING ((MK_CURVE_ORDER_BITS + TEETH - 1) / TEETH)

/* While the comb grows, `sum` is its top tooth, and `table` counts its entries. */

motekey_status mk_stage_first_tooth(mk_work *work)
{
    mk_affine_copy(work->memory.multiples.odd, &work->sum.xy);
    work->table = 1;
    return MOTEKEY_OK;
}

motekey_status mk_stage_double_tooth(mk_work *work)
{
    if (work->step == 0) {
        mk_fe_set_one(&work->sum.z);
    }
    do {
        if (work->step++ == SPACING) {
            return MOTEKEY_OK;
        }
        mk_point_double(&work->sum);
    } while (mk_spend(work, MK_DOUBLE_COST));
    return MOTEKEY_AGAIN;
}

/* The entries so far become the upper half, and their negatives, in reverse, the lower. */
static void take_both_signs(mk_affine *entries, unsigned half)
{
    for (unsigned i = 0; i < half; i++) {
        mk_affine_copy(&entries[half + i], &entries[i]);
    }
    for (unsigned i = 0; i < half; i++) {
        mk_affine_copy(&entries[i], &entries[2 * half - 1 - i]);
        mk_affine_negate_if(&entries[i], mk_mask(1));
    }
}

/* Leaves every entry with the z of `sum`. */
motekey_status mk_stage_add_tooth(mk_work *work)
{
    mk_affine *entries = work->memory.multiples.odd;

    if (work->step == 0) {
        take_both_signs(entries, work->table);
        work->table *= 2;
    }
    do {
        const unsigned step = work->step++;
        if (step < work->table) {
            mk_affine_scale(&entries[step], &work->sum.z);
            /* No entry comes before the first, so its ratio is overwritten unread. */
            mk_multiples_add(work, step, step > 0 ? step - 1 : 0, &entries[step]);
        } else if (mk_multiples_align(work, 2 * work->table - 2 - step)) {
            return MOTEKEY_OK;
        }
    } while (mk_spend(work, MK_ADD_COST));
    return MOTEKEY_AGAIN;
}

motekey_status mk_stage_affine_tooth(mk_work *work)
{
    for (unsigned i = 0; i < work->table; i++) {
        mk_affine_scale(&work->memory.multiples.odd[i], &work->sum.z);
    }
    mk_affine_scale(&work->sum.xy, &work->sum.z);
    return MOTEKEY_OK;
}

motekey_status mk_stage_kept_comb(mk_work *work)
{
    mk_affine entry;

    if (work->step == 0) {
        mk_scalar_recode(&work->term.scalar, &work->other.scalar, TEETH * SPACING);
    }
    do {
        if (work->step == SPACING) {
            return MOTEKEY_OK;
        }
        mk_multiples_look_up(&entry, work, SPACING - ++work->step, SPACING);
        if (work->step == 1) {
            mk_point_from_affine(&work->sum, &entry);
            continue;
        }
        mk_point_double(&work->sum);
        /* On P-256 no scalar makes this exceptional; docs/curves.md says why. */
        mk_point_add_distinct(&work->sum, &entry);
    } while (mk_spend(work, MK_DOUBLE_COST + MK_ADD_COST));
    return MOTEKEY_AGAIN;
}

#endif
