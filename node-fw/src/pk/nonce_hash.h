/* Seam: the hash under the HMAC that makes signing nonces. */
#ifndef MK_NONCE_HASH_H
#define MK_NONCE_HASH_H

#include "sym/hmac.h"

typedef mk_hmac_key mk_nonce_key;
#define MK_NONCE_HASH_BYTES MK_SHA256_BYTES
#define mk_nonce_prepare mk_hmac_prepare

/* `mac` may be the message. */
static inline void mk_nonce_hmac(uint8_t mac[MK_SHA256_BYTES], const mk_nonce_key *key,
                                 const uint8_t *message, size_t length)
{
    const mk_span whole = mk_span_of(message, length);
    mk_hmac(mac, key, &whole, 1);
}

#endif
