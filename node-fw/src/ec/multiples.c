/* Windowed multiplication on curves in Jacobian coordinates. */
#include "ec/lookup.h"
#include "ec/work.h"

#ifdef MK_GROUP_JACOBIAN

#define WINDOWS ((MK_CURVE_ORDER_BITS + MK_WINDOW_BITS - 1) / MK_WINDOW_BITS)
#define CO_Z_COST 7

MK_NOINLINE void mk_affine_copy(mk_affine *out, const mk_affine *p)
{
    *out = *p;
}

void mk_multiples_add(mk_work *work, unsigned entry, unsigned ratio, const mk_affine *addend)
{
    mk_affine kept;

    mk_affine_copy(&kept, addend);
    mk_fe_sub(&work->scratch.multiples.z_ratio[ratio], &kept.x, &work->sum.xy.x);
    mk_point_add_co_z(&work->sum, &kept);
    mk_affine_copy(&work->memory.multiples.odd[entry], &work->sum.xy);
    mk_affine_copy(&work->sum.xy, &kept);
}

bool mk_multiples_align(mk_work *work, unsigned entry)
{
    mk_fe *ratio = &work->scratch.multiples.z_ratio[entry];

    mk_affine_scale(&work->memory.multiples.odd[entry], ratio);
    if (entry > 0) {
        mk_fe_mul(ratio - 1, ratio - 1, ratio);
    }
    return entry == 0;
}

void mk_multiples_look_up(mk_affine *out, const mk_work *work, unsigned first, unsigned spacing)
{
    mk_limb negative;
    const uint_fast8_t index =
        mk_scalar_digit(&work->term.scalar, first, spacing, MK_WINDOW_BITS, &negative);

    MK_AFFINE_LOOKUP(out, work->memory.multiples.odd, MK_ODD_MULTIPLES, index);
    mk_affine_negate_if(out, negative);
}

/* odd[0] = P and sum = 2P, with one z. */
motekey_status mk_stage_double_point(mk_work *work)
{
    mk_affine_copy(work->memory.multiples.odd, &work->sum.xy);
    mk_fe_set_one(&work->sum.z);
    mk_point_double(&work->sum);
    mk_affine_scale(work->memory.multiples.odd, &work->sum.z);
    return MOTEKEY_OK;
}

/* Leaves every multiple with the z of `sum`, so that one inversion serves them all. */
motekey_status mk_stage_odd_multiples(mk_work *work)
{
    mk_affine *odd = work->memory.multiples.odd;

    do {
        const unsigned step = work->step++;
        if (step < MK_ODD_MULTIPLES - 1) {
            mk_multiples_add(work, step + 1, step, &odd[step]);
        } else if (mk_multiples_align(work, 2 * MK_ODD_MULTIPLES - 3 - step)) {
            return MOTEKEY_OK;
        }
    } while (mk_spend(work, CO_Z_COST));
    return MOTEKEY_AGAIN;
}

motekey_status mk_stage_affine_multiples(mk_work *work)
{
    for (uint_fast8_t i = 0; i < MK_ODD_MULTIPLES; i++) {
        mk_affine_scale(&work->memory.multiples.odd[i], &work->sum.z);
    }
    return MOTEKEY_OK;
}

motekey_status mk_stage_multiply(mk_work *work)
{
    mk_affine entry;

    if (work->step == 0) {
        mk_scalar_recode(&work->term.scalar, &work->other.scalar, WINDOWS * MK_WINDOW_BITS);
    }
    do {
        if (work->step == WINDOWS) {
            return MOTEKEY_OK;
        }
        mk_multiples_look_up(&entry, work, (WINDOWS - ++work->step) * MK_WINDOW_BITS, 1);
        if (work->step == 1) {
            mk_point_from_affine(&work->sum, &entry);
            continue;
        }
        for (uint_fast8_t i = 1; i < MK_WINDOW_BITS; i++) {
            mk_point_double(&work->sum);
        }
        /* (S + E) + S is cheaper than 2S + E, and no scalar makes either addition exceptional. */
        mk_point_add_distinct(&work->sum, &entry);
        mk_point_add_co_z(&work->sum, &entry);
    } while (mk_spend(work, (MK_WINDOW_BITS - 1) * MK_DOUBLE_COST + MK_ADD_COST + CO_Z_COST));
    return MOTEKEY_AGAIN;
}

/* Bit `position - 1`, so that position 0 lies below the scalar. */
static int bit_below(const mk_int *k, unsigned position)
{
    if (position == 0 || position > MK_CURVE_ORDER_BITS) {
        return 0;
    }
    position--;
    return (((const uint8_t *)k->limb)[position / 8] >> position % 8) & 1;
}

/*
 * k is the sum of (k[i - 1] - k[i]) 2^i. A window over those digits is as sparse as a wNAF, but is
 * read from the top and so needs no memory. Opens one at `column` unless that digit is zero.
 */
static void open_window_var(mk_work *work, unsigned column)
{
    const mk_int *k = &work->other.scalar;
    int upper = bit_below(k, column + 1);
    int digit = 0;

    for (uint_fast8_t width = 0; width <= MK_WINDOW_BITS && width <= column; width++) {
        const int lower = bit_below(k, column - width);
        digit = 2 * digit + lower - upper;
        if (digit == 0) {
            return;
        }
        if (lower != upper) {
            work->pending_digit = digit;
            work->pending_column = column - width;
        }
        upper = lower;
    }
}

static int add_window_var(mk_work *work, unsigned column)
{
    if (work->pending_digit == 0) {
        open_window_var(work, column);
    }
    const int digit = work->pending_digit;
    if (digit == 0 || work->pending_column != column) {
        return 0;
    }
    mk_affine entry;
    const unsigned magnitude = (unsigned)(digit < 0 ? -digit : digit);
    mk_affine_copy(&entry, &work->memory.multiples.odd[magnitude / 2]);
    if (digit < 0) {
        mk_affine_negate_if(&entry, mk_mask(1));
    }
    mk_point_add_var(&work->sum, &entry);
    work->pending_digit = 0;
    return MK_ADD_COST;
}

motekey_status mk_stage_comb_and_multiply_var(mk_work *work)
{
    int cost;

    if (work->step == 0) {
        mk_work_begin_columns(work, MK_CURVE_ORDER_BITS + 1);
    }
    do {
        if (work->table > 0) {
            mk_comb_add_var(&work->sum, &work->term, (uint_fast8_t)--work->table, work->column);
            cost = MK_ADD_COST;
        } else if (work->column > 0) {
            mk_work_next_column(work);
            work->table = mk_comb_tables_in(&work->term.comb.shape, work->column);
            cost = MK_DOUBLE_COST + add_window_var(work, work->column);
        } else {
            return MOTEKEY_OK;
        }
    } while (mk_spend(work, cost));
    return MOTEKEY_AGAIN;
}

#endif
