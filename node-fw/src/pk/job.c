#include "pk/stages.h"

void mk_job_begin(mk_pk_job *job, const MOTEKEY_ROM mk_stage *stages, uint8_t result_count)
{
    job->stage = stages;
    job->work.step = 0;
    job->refusal = MOTEKEY_OK;
    job->result_count = result_count;
#ifdef MK_SHARES_DOUBLINGS
    job->keeps_comb = false;
#endif
}

void mk_job_read_scalar(mk_pk_job *job, mk_int *out, const uint8_t bytes[MK_CURVE_BYTES])
{
    mk_int_from_bytes(out, bytes);
    /* Every usable secret gives the same answer. */
    if (!mk_reveal(mk_scalar_is_valid(out))) {
        job->refusal = MOTEKEY_ERR_ARGUMENT;
    }
}

bool mk_read_coordinate(mk_fe *out, const uint8_t bytes[MK_CURVE_BYTES])
{
    mk_int coordinate;
    mk_int_from_bytes(&coordinate, bytes);
    return mk_fe_from_int(out, &coordinate) != 0;
}

void mk_job_read_coordinate(mk_pk_job *job, mk_fe *out, const uint8_t bytes[MK_CURVE_BYTES])
{
    if (!mk_read_coordinate(out, bytes)) {
        job->refusal = MOTEKEY_ERR_POINT;
    }
}

void mk_job_read_point(mk_pk_job *job, const uint8_t point[MK_POINT_BYTES])
{
    mk_job_read_coordinate(job, &job->work.sum.xy.x, point);
    mk_job_read_coordinate(job, &job->work.sum.xy.y, point + MK_CURVE_BYTES);
}

void mk_job_set_comb_term(mk_pk_job *job, const mk_int *k)
{
    job->work.term.comb = mk_base_comb;
    mk_comb_set_scalar(&job->work.term, k);
}

motekey_status mk_stage_affine_result(mk_work *work)
{
    mk_affine_scale(&work->sum.xy, &work->sum.z);
    /* Only a fault or a damaged table fails this, and their result could betray the scalar. */
    return mk_reveal(mk_affine_is_on_curve(&work->sum.xy)) ? MOTEKEY_OK : MOTEKEY_ERR_POINT;
}

static MK_NOINLINE motekey_status run_slice(mk_pk_job *job)
{
    mk_work *work = &job->work;

    work->budget = MK_SLICE_BUDGET;
    do {
        motekey_status status = (*job->stage)(work);
        if (status == MOTEKEY_OK) {
            work->step = 0;
            work->budget -= MK_STEP_COST;
            if (*++job->stage == NULL) {
                return MOTEKEY_OK;
            }
        } else if (status != MOTEKEY_AGAIN) {
            return status;
        }
    } while (work->budget > 0);
    return MOTEKEY_AGAIN;
}

#ifdef MK_STACK_WIPE_BYTES
MK_NOINLINE void mk_wipe_stack(void)
{
    mk_limb frames[MK_STACK_WIPE_BYTES / sizeof(mk_limb)];
    mk_wipe(frames, sizeof frames);
}
#endif

void mk_pk_abandon(mk_pk_job *job)
{
    mk_wipe(job, sizeof(mk_pk_job));
}

static void end_job(mk_pk_job *job, motekey_status status)
{
#ifdef MK_SHARES_DOUBLINGS
    if (job->keeps_comb && status == MOTEKEY_OK) {
        const size_t start = offsetof(mk_pk_job, work.memory.multiples);
        const size_t end = start + sizeof(mk_multiples);

        mk_wipe(job, start);
        mk_wipe((uint8_t *)job + end, sizeof *job - end);
        return;
    }
#endif
    (void)status;
    mk_pk_abandon(job);
}

motekey_status mk_pk_step(mk_pk_job *job, uint8_t *result)
{
    if (job->stage == NULL) {
        return MOTEKEY_ERR_ARGUMENT;
    }
    motekey_status status = (motekey_status)job->refusal;
    if (status == MOTEKEY_OK) {
        status = run_slice(job);
    }
    if (status != MOTEKEY_AGAIN) {
        if (status != MOTEKEY_OK) {
            mk_wipe(job->pair, sizeof job->pair);
        }
        for (size_t i = 0; i < job->result_count; i++) {
            mk_int_to_bytes(result + i * MK_CURVE_BYTES, &job->pair[i]);
        }
        end_job(job, status);
    }
    mk_engine_wipe();
    mk_wipe_stack();
    return status;
}
