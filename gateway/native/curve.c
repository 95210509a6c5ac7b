#include "curve.h"

#include <string.h>

static bool prepare_roots(gw_curve *curve)
{
    const BIGNUM *p = EC_GROUP_get0_field(curve->group);
    if (EC_GROUP_get_field_type(curve->group) != NID_X9_62_prime_field || BN_mod_word(p, 4) != 3) {
        return true;
    }
    curve->field = BN_MONT_CTX_new();
    curve->root_exponent = BN_new();
    return curve->field != NULL && curve->root_exponent != NULL &&
           BN_MONT_CTX_set(curve->field, p, curve->scratch) &&
           BN_rshift(curve->root_exponent, p, 2) && BN_add_word(curve->root_exponent, 1);
}

bool gw_curve_init(gw_curve *curve, mk_span parameters)
{
    curve->group = d2i_ECPKParameters(NULL, &parameters.data, (long)parameters.length);
    curve->scratch = BN_CTX_new();
    curve->verifier = EC_KEY_new();
    if (curve->group == NULL || curve->scratch == NULL || curve->verifier == NULL ||
        !EC_KEY_set_group(curve->verifier, curve->group) || !prepare_roots(curve)) {
        return false;
    }
    curve->element_bytes = ((size_t)EC_GROUP_get_degree(curve->group) + 7) / 8;
    curve->scalar_bytes = ((size_t)EC_GROUP_order_bits(curve->group) + 7) / 8;
    return curve->element_bytes <= GW_ELEMENT_MAX && curve->scalar_bytes <= GW_ELEMENT_MAX;
}

void gw_curve_free(gw_curve *curve)
{
    EC_GROUP_free(curve->group);
    BN_CTX_free(curve->scratch);
    EC_KEY_free(curve->verifier);
    BN_MONT_CTX_free(curve->field);
    BN_free(curve->root_exponent);
}

static bool in_subgroup(const gw_curve *curve, const EC_POINT *point)
{
    if (BN_is_one(EC_GROUP_get0_cofactor(curve->group))) {
        return true;
    }
    EC_POINT *product = EC_POINT_new(curve->group);
    const bool inside = product != NULL &&
                        EC_POINT_mul(curve->group, product, NULL, point,
                                     EC_GROUP_get0_order(curve->group), curve->scratch) &&
                        EC_POINT_is_at_infinity(curve->group, product);
    EC_POINT_free(product);
    return inside;
}

EC_POINT *gw_point_decode(const gw_curve *curve, mk_span encoded)
{
    /* oct2point checks the range of each coordinate and the curve's equation. */
    EC_POINT *point = EC_POINT_new(curve->group);
    if (point != NULL &&
        EC_POINT_oct2point(curve->group, point, encoded.data, encoded.length, curve->scratch) &&
        !EC_POINT_is_at_infinity(curve->group, point) && in_subgroup(curve, point)) {
        return point;
    }
    EC_POINT_free(point);
    ERR_clear_error();
    return NULL;
}

/* A y for this x, if it has one. OpenSSL's own search sets up the field anew for each point. */
static bool guess_y(const gw_curve *curve, mk_span encoded_x, uint8_t *out)
{
    BN_CTX *scratch = curve->scratch;
    const BIGNUM *p = EC_GROUP_get0_field(curve->group);
    BN_CTX_start(scratch);
    BIGNUM *a = BN_CTX_get(scratch);
    BIGNUM *b = BN_CTX_get(scratch);
    BIGNUM *x = BN_CTX_get(scratch);
    BIGNUM *square = BN_CTX_get(scratch);
    BIGNUM *y = BN_CTX_get(scratch);
    const bool done = y != NULL && EC_GROUP_get_curve(curve->group, NULL, a, b, scratch) &&
                      BN_bin2bn(encoded_x.data, (int)encoded_x.length, x) != NULL &&
                      BN_sqr(y, x, scratch) && BN_add(y, y, a) && BN_mul(square, y, x, scratch) &&
                      BN_mod_add(square, square, b, p, scratch) &&
                      BN_mod_exp_mont(y, square, curve->root_exponent, p, scratch, curve->field) &&
                      BN_bn2binpad(y, out, (int)curve->element_bytes) > 0;
    BN_CTX_end(scratch);
    return done;
}

EC_POINT *gw_point_from_x(const gw_curve *curve, mk_span x)
{
    uint8_t point[GW_POINT_MAX] = {POINT_CONVERSION_COMPRESSED};
    size_t length = 1 + x.length;
    if (x.length != curve->element_bytes) {
        return NULL;
    }
    memcpy(point + 1, x.data, x.length);
    if (curve->field != NULL && guess_y(curve, x, point + length)) {
        point[0] = POINT_CONVERSION_UNCOMPRESSED;
        length += x.length;
    }
    return gw_point_decode(curve, mk_span_of(point, length));
}

size_t gw_point_encode(const gw_curve *curve, const EC_POINT *point, uint8_t out[GW_POINT_MAX])
{
    return EC_POINT_point2oct(curve->group, point, POINT_CONVERSION_UNCOMPRESSED, out, GW_POINT_MAX,
                              curve->scratch);
}

static BIGNUM *checked_scalar(const gw_curve *curve, BIGNUM *scalar, bool filled)
{
    if (!filled || BN_is_zero(scalar) || BN_cmp(scalar, EC_GROUP_get0_order(curve->group)) >= 0) {
        BN_clear_free(scalar);
        return NULL;
    }
    BN_set_flags(scalar, BN_FLG_CONSTTIME);
    return scalar;
}

BIGNUM *gw_scalar_random(const gw_curve *curve)
{
    BIGNUM *scalar = BN_new();
    return checked_scalar(curve, scalar,
                          scalar && BN_priv_rand_range(scalar, EC_GROUP_get0_order(curve->group)));
}

BIGNUM *gw_scalar_decode(const gw_curve *curve, mk_span encoded)
{
    BIGNUM *scalar = BN_new();
    return checked_scalar(curve, scalar,
                          scalar && encoded.length == curve->scalar_bytes &&
                              BN_bin2bn(encoded.data, (int)encoded.length, scalar));
}

static EC_POINT *product_of(const gw_curve *curve, const BIGNUM *scalar, const EC_POINT *point)
{
    EC_POINT *product = EC_POINT_new(curve->group);
    if (product != NULL && EC_POINT_mul(curve->group, product, point ? NULL : scalar, point,
                                        point ? scalar : NULL, curve->scratch)) {
        return product;
    }
    EC_POINT_clear_free(product);
    return NULL;
}

bool gw_multiply(const gw_curve *curve, const BIGNUM *scalar, const EC_POINT *point,
                 uint8_t x[GW_ELEMENT_MAX])
{
    EC_POINT *product = product_of(curve, scalar, point);
    BIGNUM *number = BN_new();
    const bool done =
        product != NULL && number != NULL &&
        EC_POINT_get_affine_coordinates(curve->group, product, number, NULL, curve->scratch) &&
        BN_bn2binpad(number, x, (int)curve->element_bytes) > 0;
    BN_clear_free(number);
    EC_POINT_clear_free(product);
    return done;
}

static EC_KEY *public_key_new(const gw_curve *curve, const EC_POINT *point)
{
    EC_KEY *key = EC_KEY_new();
    if (key && point && EC_KEY_set_group(key, curve->group) && EC_KEY_set_public_key(key, point)) {
        return key;
    }
    EC_KEY_free(key);
    return NULL;
}

EC_KEY *gw_key_new(const gw_curve *curve, const BIGNUM *scalar)
{
    EC_POINT *point = product_of(curve, scalar, NULL);
    EC_KEY *key = public_key_new(curve, point);
    EC_POINT_clear_free(point);
    if (key != NULL && EC_KEY_set_private_key(key, scalar)) {
        return key;
    }
    EC_KEY_free(key);
    return NULL;
}

bool gw_sign(const gw_curve *curve, EC_KEY *key, const uint8_t digest[MK_SHA256_BYTES],
             uint8_t *signature)
{
    const int width = (int)curve->scalar_bytes;
    ECDSA_SIG *pair = ECDSA_do_sign(digest, MK_SHA256_BYTES, key);
    const bool done = pair != NULL && BN_bn2binpad(ECDSA_SIG_get0_r(pair), signature, width) > 0 &&
                      BN_bn2binpad(ECDSA_SIG_get0_s(pair), signature + width, width) > 0;
    ECDSA_SIG_free(pair);
    return done;
}

bool gw_verify(const gw_curve *curve, const EC_POINT *signer, const uint8_t digest[MK_SHA256_BYTES],
               const uint8_t *signature)
{
    const int width = (int)curve->scalar_bytes;
    ECDSA_SIG *pair = ECDSA_SIG_new();
    BIGNUM *r = BN_bin2bn(signature, width, NULL);
    BIGNUM *s = BN_bin2bn(signature + width, width, NULL);
    bool valid = false;
    if (pair && r && s && EC_KEY_set_public_key(curve->verifier, signer) &&
        ECDSA_SIG_set0(pair, r, s)) {
        valid = ECDSA_do_verify(digest, MK_SHA256_BYTES, pair, curve->verifier) == 1;
    } else {
        BN_free(r);
        BN_free(s);
    }
    ECDSA_SIG_free(pair);
    ERR_clear_error();
    return valid;
}
