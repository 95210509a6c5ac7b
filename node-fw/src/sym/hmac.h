/* HMAC-SHA-256 (RFC 2104) and HKDF (RFC 5869). */
#ifndef MK_HMAC_H
#define MK_HMAC_H

#include "sym/sha256.h"

/* Secret. A key whose two pads are already hashed, which spares two blocks at each use. */
typedef struct {
    mk_sha256_midstate inner, outer;
} mk_hmac_key;

/* The key is at most one block. */
void mk_hmac_prepare(mk_hmac_key *key, const uint8_t *bytes, size_t length);

/* The HMAC of `count` parts, joined. `mac` may alias any part. */
void mk_hmac(uint8_t mac[MK_SHA256_BYTES], const mk_hmac_key *key, const mk_span *parts,
             size_t count);

/* Replaces a key by its HMAC of the parts. */
void mk_hmac_rekey(mk_hmac_key *key, const mk_span *parts, size_t count);

/* The salt is at most one block. */
void mk_hkdf_extract(mk_hmac_key *prk, mk_span salt, mk_span input_key);

/* XORs `length` bytes (at most 255 * 32) of output into `data`; the info is `count` parts. */
void mk_hkdf_expand_xor(uint8_t *data, size_t length, const mk_hmac_key *prk, const mk_span *info,
                        size_t count);

/* `out` aliases no input. */
void mk_hkdf_expand(uint8_t *out, size_t length, const mk_hmac_key *prk, const mk_span *info,
                    size_t count);

#endif
