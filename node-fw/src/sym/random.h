/* The seeded generator: HMAC-SHA-256 under a key that only moves forward. */
#ifndef MK_RANDOM_H
#define MK_RANDOM_H

#include "sym/hmac.h"

#define MK_SEED_BYTES MK_SHA256_BYTES

/* Secret. */
typedef struct {
    mk_hmac_key key;
    uint32_t counter;
} mk_random;

static inline void mk_random_start(mk_random *random, const uint8_t seed[MK_SEED_BYTES])
{
    mk_hmac_prepare(&random->key, seed, MK_SEED_BYTES);
    random->counter = 0;
}

/* Replaces the key with a one-way function of itself and `entropy`, which may be empty. */
void mk_random_ratchet(mk_random *random, mk_span entropy);

/* Until the next ratchet, the state can reproduce this output. */
void mk_random_bytes(mk_random *random, uint8_t *out, size_t length);

#endif
