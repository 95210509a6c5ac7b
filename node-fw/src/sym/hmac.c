#include "sym/hmac.h"

#define INNER_PAD UINT32_C(0x36363636)
#define OUTER_PAD UINT32_C(0x5c5c5c5c)
#define BLOCK_WORDS (MK_SHA256_BLOCK_BYTES / 4)

static void hash_pad(mk_sha256_midstate *out, uint32_t block[BLOCK_WORDS], uint32_t pad)
{
    for (uint_fast8_t i = 0; i < BLOCK_WORDS; i++) {
        block[i] ^= pad;
    }
    mk_sha256_first_block(out, (const uint8_t *)block);
}

void mk_hmac_prepare(mk_hmac_key *key, const uint8_t *bytes, size_t length)
{
    uint32_t block[BLOCK_WORDS];

    mk_wipe(block, sizeof block);
    mk_xor((uint8_t *)block, bytes, length);
    hash_pad(&key->inner, block, INNER_PAD);
    hash_pad(&key->outer, block, INNER_PAD ^ OUTER_PAD);
    mk_wipe(block, sizeof block);
}

static void finish(mk_sha256 *hash, const mk_hmac_key *key, uint8_t mac[MK_SHA256_BYTES])
{
    mk_sha256_final(hash, mac);
    mk_sha256_resume(hash, &key->outer);
    mk_sha256_update(hash, mac, MK_SHA256_BYTES);
    mk_sha256_final(hash, mac);
}

void mk_hmac(uint8_t mac[MK_SHA256_BYTES], const mk_hmac_key *key, const mk_span *parts,
             size_t count)
{
    mk_sha256 hash;

    mk_sha256_resume(&hash, &key->inner);
    mk_sha256_update_parts(&hash, parts, count);
    finish(&hash, key, mac);
}

void mk_hmac_rekey(mk_hmac_key *key, const mk_span *parts, size_t count)
{
    uint8_t mac[MK_SHA256_BYTES];

    mk_hmac(mac, key, parts, count);
    mk_hmac_prepare(key, mac, sizeof mac);
    mk_wipe(mac, sizeof mac);
}

void mk_hkdf_extract(mk_hmac_key *prk, mk_span salt, mk_span input_key)
{
    mk_hmac_prepare(prk, MK_SPAN_DATA(salt), MK_SPAN_LENGTH(salt));
    mk_hmac_rekey(prk, &input_key, 1);
}

void mk_hkdf_expand_xor(uint8_t *data, size_t length, const mk_hmac_key *prk, const mk_span *info,
                        size_t count)
{
    uint8_t block[MK_SHA256_BYTES];
    mk_sha256 hash;

    for (uint8_t index = 1; length > 0; index++) {
        const size_t taken = length < sizeof block ? length : sizeof block;

        mk_sha256_resume(&hash, &prk->inner);
        if (index > 1) {
            mk_sha256_update(&hash, block, sizeof block);
        }
        mk_sha256_update_parts(&hash, info, count);
        mk_sha256_update(&hash, &index, 1);
        finish(&hash, prk, block);
        mk_xor(data, block, taken);
        data += taken;
        length -= taken;
    }
    mk_wipe(block, sizeof block);
}

void mk_hkdf_expand(uint8_t *out, size_t length, const mk_hmac_key *prk, const mk_span *info,
                    size_t count)
{
    mk_wipe(out, length);
    mk_hkdf_expand_xor(out, length, prk, info, count);
}
