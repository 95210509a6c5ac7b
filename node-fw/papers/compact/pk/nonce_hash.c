#include "pk/nonce_hash.h"

#include <string.h>

#define INNER_PAD 0x36
#define OUTER_PAD 0x5c

void mk_nonce_prepare(mk_nonce_key *key, const uint8_t *bytes, size_t length)
{
    uint8_t block[MK_SHA1_BLOCK_BYTES];

    for (uint_fast8_t pass = 0; pass < 2; pass++) {
        memset(block, pass == 0 ? INNER_PAD : OUTER_PAD, sizeof block);
        mk_xor(block, bytes, length);
        mk_sha1_init(&key->keyed[pass]);
        mk_sha1_update(&key->keyed[pass], block, sizeof block);
    }
}

void mk_nonce_hmac(uint8_t mac[MK_SHA1_BYTES], const mk_nonce_key *key, const uint8_t *message,
                   size_t length)
{
    for (uint_fast8_t pass = 0; pass < 2; pass++) {
        mk_sha1 hash = key->keyed[pass];

        mk_sha1_update(&hash, message, length);
        mk_sha1_final(&hash, mac);
        message = mac;
        length = MK_SHA1_BYTES;
    }
}
