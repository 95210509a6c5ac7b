/* What else runs over keys and seeds, as entry points for the leak checks. */
#include <string.h>

#include "base/crc32.h"
#include "sym/ccm.h"
#include "sym/hmac.h"

void keyed_crc32(uint8_t *out, const uint8_t secret[32])
{
    mk_store_be32(out, mk_crc32(secret, 32));
}

void keyed_hmac(uint8_t *out, const uint8_t secret[32])
{
    const mk_span both = mk_span_of(secret, 32);
    mk_hmac_key key;

    mk_hmac_prepare(&key, secret, 32);
    mk_hmac(out, &key, &both, 1);
}

void keyed_ccm(uint8_t *out, const uint8_t secret[32])
{
    memcpy(out, secret, 24);
    mk_ccm_seal(secret, secret + 16, mk_span_of(secret, 5), out, 24);
}
