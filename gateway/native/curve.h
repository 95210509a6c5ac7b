/* Key agreement and signatures on any OpenSSL curve, with integers as fixed-width bytes. */
#ifndef GW_CURVE_H
#define GW_CURVE_H

#include "sym/sha256.h"

#define GW_ELEMENT_MAX 36 /* B-283 */
#define GW_POINT_MAX (1 + 2 * GW_ELEMENT_MAX)

/* One thread at a time. */
typedef struct {
    EC_GROUP *group;
    BN_CTX *scratch;
    EC_KEY *verifier; /* takes each signer's point in turn, which spares a copy of the group */
    /* Only for a prime p = 3 mod 4, where a square's root is its power (p + 1) / 4. */
    BN_MONT_CTX *field;
    BIGNUM *root_exponent;
    size_t element_bytes;
    size_t scalar_bytes;
} gw_curve;

/* `parameters` is DER ECPKParameters: a curve's OID, or its explicit description. */
bool gw_curve_init(gw_curve *curve, mk_span parameters);
void gw_curve_free(gw_curve *curve);

/* A SEC 1 point of the prime-order subgroup, never infinity; or NULL. The caller frees it. */
EC_POINT *gw_point_decode(const gw_curve *curve, mk_span encoded);

/* The same from an x-coordinate. Either y gives the same shared secret. */
EC_POINT *gw_point_from_x(const gw_curve *curve, mk_span x);

/* Uncompressed SEC 1; gives the length, or 0. */
size_t gw_point_encode(const gw_curve *curve, const EC_POINT *point, uint8_t out[GW_POINT_MAX]);

/* Secret scalars in [1, n), or NULL. Free them with BN_clear_free. */
BIGNUM *gw_scalar_random(const gw_curve *curve);
BIGNUM *gw_scalar_decode(const gw_curve *curve, mk_span encoded);

/* The x-coordinate of scalar * point, or of scalar * G when `point` is NULL. */
bool gw_multiply(const gw_curve *curve, const BIGNUM *scalar, const EC_POINT *point,
                 uint8_t x[GW_ELEMENT_MAX]);

/* A key pair, or NULL. Free it with EC_KEY_free. */
EC_KEY *gw_key_new(const gw_curve *curve, const BIGNUM *scalar);

/* ECDSA. A signature is r and s, each of scalar_bytes. */
bool gw_sign(const gw_curve *curve, EC_KEY *key, const uint8_t digest[MK_SHA256_BYTES],
             uint8_t *signature);
bool gw_verify(const gw_curve *curve, const EC_POINT *signer, const uint8_t digest[MK_SHA256_BYTES],
               const uint8_t *signature);

#endif
