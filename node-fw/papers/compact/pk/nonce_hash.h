/* The small build has room for one hash. HMAC does not rest on SHA-1's collision resistance. */
#ifndef MK_NONCE_HASH_H
#define MK_NONCE_HASH_H

#include "sha1/sha1.h"

#define MK_NONCE_HASH_BYTES MK_SHA1_BYTES

typedef struct {
    mk_sha1 keyed[2]; /* after the inner pad, and after the outer */
} mk_nonce_key;

void mk_nonce_prepare(mk_nonce_key *key, const uint8_t *bytes, size_t length);
#define mk_nonce_zero_key(key) mk_nonce_prepare((key), NULL, 0)
void mk_nonce_hmac(uint8_t mac[MK_SHA1_BYTES], const mk_nonce_key *key, const uint8_t *message,
                   size_t length);

#endif
