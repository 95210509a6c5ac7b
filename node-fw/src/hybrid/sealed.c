#include "hybrid/sealed.h"

#include <string.h>

#include "motekey/stream.h"
#include "sym/hmac.h"

enum {
    AT_VERSION = 8,
    AT_CHUNK_BITS = 9,
    AT_CURVE = 10,
    AT_KEY_ID = AT_CURVE + MK_SEALED_NAME_BYTES,
    AT_POINT_LENGTH = AT_KEY_ID + MK_SEALED_KEY_ID_BYTES
};

static const MOTEKEY_ROM uint8_t magic[AT_VERSION] = {'M', 'K', 'S', 'E', 'A', 'L', 'E', 'D'};

/* Each chunk has its own, so its place is authenticated and no counter can run out. */
typedef struct {
    uint8_t cipher[24];
    uint8_t mac[MK_SHA256_BYTES];
} chunk_keys;

static void hash_parts(uint8_t digest[MK_SHA256_BYTES], mk_span first, mk_span second)
{
    mk_sha256 hash;
    mk_sha256_init(&hash);
    mk_sha256_update(&hash, first.data, first.length);
    mk_sha256_update(&hash, second.data, second.length);
    mk_sha256_final(&hash, digest);
}

void mk_sealed_key_id(uint8_t id[MK_SEALED_KEY_ID_BYTES], mk_span public_key)
{
    uint8_t digest[MK_SHA256_BYTES];
    hash_parts(digest, public_key, mk_span_of(NULL, 0));
    memcpy(id, digest, MK_SEALED_KEY_ID_BYTES);
}

void mk_sealed_write_preamble(uint8_t out[MK_SEALED_PREAMBLE_BYTES],
                              const mk_sealed_preamble *preamble)
{
    memset(out, 0, MK_SEALED_PREAMBLE_BYTES);
    mk_copy_rom(out, magic, sizeof magic);
    out[AT_VERSION] = MK_SEALED_VERSION;
    out[AT_CHUNK_BITS] = preamble->chunk_bits;
    for (size_t i = 0; i < MK_SEALED_NAME_BYTES && preamble->curve[i] != '\0'; i++) {
        out[AT_CURVE + i] = (uint8_t)preamble->curve[i];
    }
    memcpy(out + AT_KEY_ID, preamble->key_id, MK_SEALED_KEY_ID_BYTES);
    out[AT_POINT_LENGTH] = preamble->point_length;
}

/* Letters and digits, at least one, and then only zeros. */
static bool is_name(const uint8_t name[MK_SEALED_NAME_BYTES])
{
    for (size_t i = 0; i < MK_SEALED_NAME_BYTES; i++) {
        const bool plain = (name[i] >= 'a' && name[i] <= 'z') || (name[i] >= '0' && name[i] <= '9');
        const bool ended = i > 0 && name[i - 1] == 0;
        if (name[i] != 0 && (ended || !plain)) {
            return false;
        }
    }
    return name[0] != 0;
}

motekey_status mk_sealed_read_preamble(mk_sealed_preamble *preamble, mk_span in)
{
    memset(preamble, 0, sizeof *preamble);
    for (size_t i = 0; i < sizeof magic && i < in.length; i++) {
        if (in.data[i] != magic[i]) {
            return MOTEKEY_ERR_MALFORMED;
        }
    }
    if (in.length > AT_VERSION && in.data[AT_VERSION] != MK_SEALED_VERSION) {
        return MOTEKEY_ERR_UNSUPPORTED;
    }
    if (in.length < MK_SEALED_PREAMBLE_BYTES) {
        return MOTEKEY_AGAIN;
    }
    if (in.data[AT_CHUNK_BITS] < MK_SEALED_CHUNK_BITS_MIN ||
        in.data[AT_CHUNK_BITS] > MK_SEALED_CHUNK_BITS_MAX || !is_name(in.data + AT_CURVE)) {
        return MOTEKEY_ERR_MALFORMED;
    }
    preamble->chunk_bits = in.data[AT_CHUNK_BITS];
    memcpy(preamble->curve, in.data + AT_CURVE, MK_SEALED_NAME_BYTES);
    memcpy(preamble->key_id, in.data + AT_KEY_ID, MK_SEALED_KEY_ID_BYTES);
    preamble->point_length = in.data[AT_POINT_LENGTH];
    return MOTEKEY_OK;
}

/* `mac` may be the key. */
static void hmac_once(uint8_t mac[MK_SHA256_BYTES], const uint8_t key[MK_SHA256_BYTES],
                      mk_span message)
{
    mk_hmac_key prepared;

    mk_hmac_prepare(&prepared, key, MK_SHA256_BYTES);
    mk_hmac(mac, &prepared, &message, 1);
    mk_wipe(&prepared, sizeof prepared);
}

void mk_sealed_derive(mk_sealed_key *key, mk_span header, mk_span recipient, mk_span shared_secret)
{
    uint8_t salt[MK_SHA256_BYTES];
    hash_parts(salt, header, recipient);
    hmac_once(key->prk, salt, shared_secret); /* HKDF-Extract */
}

static void derive_chunk_keys(chunk_keys *keys, const mk_sealed_key *key, uint64_t index)
{
    uint8_t number[8];
    const mk_span info = mk_span_of(number, sizeof number);
    mk_hmac_key prk;

    mk_store_be32(number, (uint32_t)(index >> 32));
    mk_store_be32(number + 4, (uint32_t)index);
    mk_hmac_prepare(&prk, key->prk, sizeof key->prk);
    mk_hkdf_expand((uint8_t *)keys, sizeof *keys, &prk, &info, 1);
    mk_wipe(&prk, sizeof prk);
}

/* Replaces the MAC's key by the MAC. */
static void authenticate(chunk_keys *keys, mk_span ciphertext)
{
    hmac_once(keys->mac, keys->mac, ciphertext);
}

void mk_sealed_seal_chunk(const mk_sealed_key *key, uint64_t index, uint8_t *chunk, size_t length)
{
    chunk_keys keys;

    derive_chunk_keys(&keys, key, index);
    (void)motekey_stream_crypt(keys.cipher, sizeof keys.cipher, 0, chunk, length);
    authenticate(&keys, mk_span_of(chunk, length));
    memcpy(chunk + length, keys.mac, MK_SEALED_TAG_BYTES);
    mk_wipe(&keys, sizeof keys);
}

motekey_status mk_sealed_open_chunk(const mk_sealed_key *key, uint64_t index, uint8_t *chunk,
                                    size_t length)
{
    motekey_status status = MOTEKEY_ERR_AUTH;
    chunk_keys keys;

    if (length < MK_SEALED_TAG_BYTES) {
        return status;
    }
    length -= MK_SEALED_TAG_BYTES;
    derive_chunk_keys(&keys, key, index);
    authenticate(&keys, mk_span_of(chunk, length));
    if (mk_equal(keys.mac, chunk + length, MK_SEALED_TAG_BYTES)) {
        status = motekey_stream_crypt(keys.cipher, sizeof keys.cipher, 0, chunk, length);
    }
    mk_wipe(&keys, sizeof keys);
    return status;
}
