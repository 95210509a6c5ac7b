/* Seam: the hash under the HMAC that makes signing nonces. */
#ifndef MK_NONCE_HASH_H
#define MK_NONCE_HASH_H

#include "sym/hmac.h"

typedef mk_hmac_key mk_nonce_key;
#define MK_NONCE_HASH_BYTES MK_SHA256_BYTES
#define mk_nonce_prepare mk_hmac_prepare

static inline void mk_nonce_zero_key(mk_nonce_key *key)
{
    /* What mk_hmac_prepare makes of zeros. */
    static const MOTEKEY_ROM mk_hmac_key prepared = {
        {{0xf454dead, 0x9725214f, 0x90daf2a0, 0xdf1228ea, 0x64e5750f, 0xa3924181, 0x824a932b,
          0xf8e04e32}},
        {{0xd385480f, 0x7abb6477, 0x37c9c538, 0x5dd82467, 0x8e043a72, 0x753434b0, 0xdeb82818,
          0x361d45a6}},
    };
    mk_copy_rom(key, (const MOTEKEY_ROM uint8_t *)&prepared, sizeof prepared);
}

/* `mac` may be the message. */
static inline void mk_nonce_hmac(uint8_t mac[MK_SHA256_BYTES], const mk_nonce_key *key,
                                 const uint8_t *message, size_t length)
{
    const mk_span whole = mk_span_of(message, length);
    mk_hmac(mac, key, &whole, 1);
}

#endif
