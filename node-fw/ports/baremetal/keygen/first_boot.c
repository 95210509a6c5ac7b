#include "keygen/first_boot.h"

#include "agent/system.h"
#include "hal/board.h"
#include "hal/clock.h"
#include "keygen/credential.h"
#include "keygen/proof.h"
#include "node/store.h"
#include "runtime/services.h"

/* Of 128 samples each: the 1,024 that NIST SP 800-90B, section 4.3, has a start-up test pass. */
#define WINDOWS 8U

typedef char record_holds_this_suite[MK_CURVE_BYTES <= MK_KEY_NUMBER_MAX ? 1 : -1];

/*
 * Nothing but noise goes in. The chip's number would add no secrecy, and would hide a source that
 * gives every chip the same samples, which now shows as one key under two addresses.
 */
static bool seed_from_noise(mk_first_boot *work)
{
    mk_random_start(&work->random, work->entropy[0]); /* still zeros */
    for (uint8_t window = 0; window < WINDOWS; window++) {
        uint8_t *fresh = work->entropy[window & 1];

        /* A source that goes round in a loop can pass the tests within each window. */
        if (!mk_gather_entropy(NULL, fresh) ||
            mk_equal(work->entropy[0], work->entropy[1], sizeof work->entropy[0])) {
            return false;
        }
        mk_random_ratchet(&work->random, mk_span_of(fresh, sizeof work->entropy[0]));
    }
    return true;
}

static motekey_status finish_job(mk_pk_job *job, uint8_t *result)
{
    motekey_status status = MOTEKEY_AGAIN;

    while (status == MOTEKEY_AGAIN) {
        mk_board_feed_watchdog();
        (void)mk_clock_ms(); /* or the ticks could wrap unseen */
        status = mk_pk_step(job, result);
    }
    return status;
}

static motekey_status make_key(mk_first_boot *work, const mk_identity *image)
{
    mk_key_record *record = &work->record;
    const mk_span digest = {work->digest, sizeof work->digest};

    do {
        mk_random_bytes(&work->random, record->private_key, MK_CURVE_BYTES);
    } while (!mk_pk_accept_scalar(record->private_key));
    mk_random_bytes(&work->random, work->hedge, sizeof work->hedge);
    mk_random_ratchet(&work->random, mk_span_of(NULL, 0));

    mk_pk_start_keygen(&work->job, record->private_key);
    motekey_status status = finish_job(&work->job, record->point);
    if (status == MOTEKEY_OK) {
        mk_credential_adopt(record->point);
        mk_proof_digest(image, record->point, work->digest);
        mk_pk_start_sign(&work->job, record->private_key, digest, work->hedge);
        status = finish_job(&work->job, record->signature);
    }
    /* A pair that does not match, or a signature that a fault has spoilt, must never be shown. */
    if (status == MOTEKEY_OK) {
        mk_pk_start_verify(&work->job, record->point, digest, record->signature);
        status = finish_job(&work->job, NULL);
    }
    return status;
}

motekey_status mk_first_boot_run(mk_first_boot *work, const mk_identity *image)
{
    mk_store store = {.identity_checksum = image->checksum, .generation = 0, .bank = 1};
    motekey_status status = mk_engine_open();

    if (status == MOTEKEY_OK) {
        status = seed_from_noise(work) ? make_key(work, image) : MOTEKEY_ERR_ENTROPY;
    }
    if (status != MOTEKEY_OK) {
        return status;
    }
    if (!mk_key_record_store(&work->record)) {
        return MOTEKEY_ERR_STORAGE;
    }
    return mk_store_commit(&store, &mk_system_config.port, &work->random, mk_span_of(NULL, 0));
}
