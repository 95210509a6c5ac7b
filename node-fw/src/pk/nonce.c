/* Signing nonces by RFC 6979, section 3.2, with the hedge as the extra input of section 3.6. */
#include "pk/nonce_hash.h"
#include "pk/stages.h"

#include <string.h>

#define DRAW_BLOCKS ((MK_CURVE_BYTES + MK_NONCE_HASH_BYTES - 1) / MK_NONCE_HASH_BYTES)

typedef struct {
    mk_nonce_key key;
    uint8_t next_key[MK_NONCE_HASH_BYTES];
    uint8_t seeded_length;
    /* Every HMAC reads a prefix of this. */
    struct {
        uint8_t value[MK_NONCE_HASH_BYTES];
        uint8_t separator;
        uint8_t secret[MK_CURVE_BYTES];
        uint8_t digest[MK_CURVE_BYTES];
        uint8_t hedge[MK_HEDGE_BYTES];
    } message;
} drbg;

typedef char drbg_fits_in_spare_memory[sizeof(drbg) <= 4 * (size_t)MK_SPARE_WORDS ? 1 : -1];

MK_INLINE drbg *drbg_of(mk_work *work)
{
    return (drbg *)work->memory.spare;
}

/* V = HMAC(K, V) */
static void update_value(drbg *state)
{
    mk_nonce_hmac(state->message.value, &state->key, state->message.value, MK_NONCE_HASH_BYTES);
}

/* K = HMAC(K, the message's first `length` bytes), and then the next V. */
static void stir(drbg *state, uint8_t separator, size_t length)
{
    state->message.separator = separator;
    mk_nonce_hmac(state->next_key, &state->key, (const uint8_t *)&state->message, length);
    mk_nonce_prepare(&state->key, state->next_key, sizeof state->next_key);
    update_value(state);
}

void mk_nonce_begin(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                    const uint8_t hedge[MK_HEDGE_BYTES])
{
    drbg *state = drbg_of(&job->work);

    memset(state->message.value, 1, MK_NONCE_HASH_BYTES);
    memcpy(state->message.secret, secret, MK_CURVE_BYTES);
    mk_int_to_bytes(state->message.digest, &job->digest);
    state->seeded_length = MK_NONCE_HASH_BYTES + 1 + 2 * MK_CURVE_BYTES;
    if (hedge != NULL) {
        memcpy(state->message.hedge, hedge, MK_HEDGE_BYTES);
        state->seeded_length += MK_HEDGE_BYTES;
    }
}

motekey_status mk_stage_seed_nonce(mk_work *work)
{
    drbg *state = drbg_of(work);

    if (work->step == 0) {
        mk_nonce_zero_key(&state->key);
    } else {
        stir(state, (uint8_t)(work->step - 1), state->seeded_length);
    }
    if (++work->step == 3) {
        return MOTEKEY_OK;
    }
    mk_spend(work, MK_STEP_COST);
    return MOTEKEY_AGAIN;
}

motekey_status mk_stage_reject_nonce(mk_work *work)
{
    stir(drbg_of(work), 0, MK_NONCE_HASH_BYTES + 1);
    return MOTEKEY_OK;
}

motekey_status mk_stage_draw_nonce(mk_work *work)
{
    drbg *state = drbg_of(work);
    uint8_t bits[DRAW_BLOCKS][MK_NONCE_HASH_BYTES];

    for (uint_fast8_t block = 0; block < DRAW_BLOCKS; block++) {
        update_value(state);
        memcpy(bits[block], state->message.value, MK_NONCE_HASH_BYTES);
    }
    mk_scalar_from_bits(&mk_job_of(work)->pair[1], mk_span_of((const uint8_t *)bits, sizeof bits));
    return MOTEKEY_OK;
}
