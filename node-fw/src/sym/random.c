#include "sym/random.h"

/* The first byte that is hashed keeps the two uses of the key apart. */
enum {
    FOR_RATCHET = 0,
    FOR_OUTPUT = 1
};

void mk_random_ratchet(mk_random *random, mk_span entropy)
{
    const uint8_t use = FOR_RATCHET;
    const mk_span input[] = {{&use, 1}, entropy};

    mk_hmac_rekey(&random->key, input, 2);
}

void mk_random_bytes(mk_random *random, uint8_t *out, size_t length)
{
    uint8_t label[5] = {FOR_OUTPUT};
    const mk_span info = {label, sizeof label};

    mk_store_be32(label + 1, random->counter++);
    mk_hkdf_expand(out, length, &random->key, &info, 1);
}
