/* Key generation, key agreement and the handling of points. */
#include "pk/stages.h"

bool mk_pk_accept_scalar(uint8_t scalar[MK_CURVE_BYTES])
{
    mk_int value;

    scalar[0] &= 0xffU >> (8 * MK_CURVE_BYTES - MK_CURVE_ORDER_BITS);
    mk_int_from_bytes(&value, scalar);
    /* A rejected candidate says nothing about the one that is kept. */
    bool valid = mk_reveal(mk_scalar_is_valid(&value));
    mk_wipe(&value, sizeof value);
    return valid;
}

bool mk_pk_point_valid(const uint8_t point[MK_POINT_BYTES])
{
    mk_affine p;
    return mk_read_coordinate(&p.x, point) && mk_read_coordinate(&p.y, point + MK_CURVE_BYTES) &&
           mk_affine_is_valid_var(&p);
}

motekey_status mk_stage_yield_point(mk_work *work)
{
    mk_pk_job *job = mk_job_of(work);
    mk_fe_to_int(&job->pair[0], &work->sum.xy.x);
    mk_fe_to_int(&job->pair[1], &work->sum.xy.y);
    return MOTEKEY_OK;
}

const MOTEKEY_ROM mk_stage mk_comb_stages[] = {
    mk_stage_comb, mk_stage_invert_z, mk_stage_affine_result, mk_stage_yield_point, NULL,
};

void mk_pk_start_keygen(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES])
{
    mk_job_begin(job, mk_keygen_stages, 2);
    mk_job_read_scalar(job, &job->work.other.scalar, secret);
    mk_job_set_base_term(job, &job->work.other.scalar);
}

void mk_pk_start_ecdh_pinned(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                             const MOTEKEY_ROM uint8_t *table)
{
    mk_job_begin(job, mk_comb_stages, 1);
    mk_job_read_scalar(job, &job->work.other.scalar, secret);
    mk_table_open(&job->work.term.comb, table);
    mk_comb_set_scalar(&job->work.term, &job->work.other.scalar);
}

static const MOTEKEY_ROM mk_stage ecdh_stages[] = {
    mk_stage_validate,
    MK_STAGES_MULTIPLES,
    mk_stage_multiply,
    mk_stage_invert_z,
    mk_stage_affine_result,
    mk_stage_yield_point,
    NULL,
};

void mk_pk_start_ecdh(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                      const uint8_t peer[MK_POINT_BYTES])
{
    mk_job_begin(job, ecdh_stages, 1);
    mk_job_read_scalar(job, &job->work.other.scalar, secret);
    mk_job_read_point(job, peer);
}

static const MOTEKEY_ROM mk_stage ecdh_x_stages[] = {
#ifdef MK_SHARES_ROOT
    MK_STAGES_MULTIPLES_OF_X,
#else
    MK_STAGES_FROM_X(mk_stage_solve_y),
    MK_STAGES_MULTIPLES,
#endif
    mk_stage_multiply,        mk_stage_invert_z, mk_stage_affine_result, mk_stage_yield_point, NULL,
};

void mk_pk_start_ecdh_x(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                        const uint8_t peer_x[MK_CURVE_BYTES])
{
    mk_job_begin(job, ecdh_x_stages, 1);
    mk_job_read_scalar(job, &job->work.other.scalar, secret);
    mk_job_read_coordinate(job, &job->work.sum.xy.x, peer_x);
}

#ifdef MK_SHARES_DOUBLINGS

#define STAGES_BY_KEPT_COMB 5

static const MOTEKEY_ROM mk_stage keeping_stages[] = {
    MK_STAGES_POINT_OF_X,
    MK_STAGES_MAKE_COMB,
    mk_stage_kept_comb,
    mk_stage_invert_z,
    mk_stage_affine_result,
    mk_stage_yield_point,
    NULL,
};

void mk_pk_start_ecdh_keeping(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                              const uint8_t peer_x[MK_CURVE_BYTES])
{
    mk_pk_start_ecdh_x(job, secret, peer_x);
    job->stage = keeping_stages;
    mk_pk_keep_comb(job);
}

void mk_pk_start_ecdh_kept(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES])
{
    const size_t count = sizeof keeping_stages / sizeof keeping_stages[0];

    mk_job_begin(job, &keeping_stages[count - STAGES_BY_KEPT_COMB], 1);
    mk_job_read_scalar(job, &job->work.other.scalar, secret);
}

#endif

void mk_pk_start_scalar_mult(mk_pk_job *job, const uint8_t scalar[MK_CURVE_BYTES],
                             const uint8_t point[MK_POINT_BYTES])
{
    mk_pk_start_ecdh(job, scalar, point);
    job->stage++;
    job->result_count = 2;
}

static motekey_status choose_y(mk_work *work)
{
    if (mk_point_y_bit_var(&work->sum) != mk_job_of(work)->y_bit) {
        mk_affine_negate_if(&work->sum.xy, mk_mask(1));
    }
    return MOTEKEY_OK;
}

static const MOTEKEY_ROM mk_stage decompress_stages[] = {
    MK_STAGES_FROM_X(mk_stage_solve_y),
    choose_y,
    mk_stage_yield_point,
    NULL,
};

void mk_pk_start_decompress(mk_pk_job *job, const uint8_t x[MK_CURVE_BYTES], bool y_bit)
{
    mk_job_begin(job, decompress_stages, 2);
    mk_job_read_coordinate(job, &job->work.sum.xy.x, x);
    job->y_bit = y_bit;
}

static motekey_status yield_y_bit(mk_work *work)
{
    mk_pk_job *job = mk_job_of(work);
    mk_fe_to_int(&job->pair[0], &work->sum.xy.x);
    mk_wipe(&job->pair[1], sizeof job->pair[1]);
    job->pair[1].limb[0] = mk_point_y_bit_var(&work->sum);
    return MOTEKEY_OK;
}

static const MOTEKEY_ROM mk_stage compress_stages[] = {
    mk_stage_validate,
    MK_STAGES_FROM_X(yield_y_bit),
    NULL,
};

void mk_pk_start_compress(mk_pk_job *job, const uint8_t point[MK_POINT_BYTES])
{
    mk_job_begin(job, compress_stages, 2);
    mk_job_read_point(job, point);
}
