/* The state of one public-key operation. Callers own the memory and touch none of the fields. */
#ifndef MK_JOB_H
#define MK_JOB_H

#include "ec/work.h"

#define MK_HEDGE_BYTES 32

typedef struct {
    mk_work work; /* first, so that a stage can find its job */

    /* The stage that is running, in a list that ends with NULL. NULL when there is no job. */
    const MOTEKEY_ROM mk_stage *stage;

    /* MOTEKEY_OK, or why the start function refused its inputs. */
    uint8_t refusal;
    uint8_t result_count;
    bool y_bit;
    bool nonce_is_given;
    bool keeps_comb;

    /* A point or a signature: the one being checked, or the result. */
    mk_int pair[2];
    mk_int digest;
} mk_pk_job;

#endif
