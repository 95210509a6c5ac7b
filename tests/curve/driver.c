/* One entry point for every operation under test, the same on the host and on a simulated CPU. */
#include "driver.h"

#include <string.h>

#include "pk/methods.h"

#define ARGUMENT(index) (in + (size_t)(index) * MK_CURVE_BYTES)
#define SLICES_MAX 10000

static mk_pk_job job;
static bool keeping;

static bool job_is_wiped(bool but_for_comb)
{
    const uint8_t *bytes = (const uint8_t *)&job;
    const size_t comb = offsetof(mk_pk_job, work.memory);
    uint8_t any = 0;
    for (size_t i = 0; i < sizeof job; i++) {
        any |= but_for_comb && i - comb < sizeof(mk_multiples) ? 0 : bytes[i];
    }
    return any == 0;
}

void driver_start(int operation, const uint8_t *in, const uint8_t *digest, size_t digest_length,
                  const MOTEKEY_ROM uint8_t *table)
{
    const mk_span hash = mk_span_of(digest, digest_length);

    /* A job may start from any garbage, unless it takes over a comb. */
    if (operation != 'R') {
        memset(&job, 0xa5, sizeof job);
    }
    keeping = operation == 'K';
    switch (operation) {
#ifdef MK_SHARES_DOUBLINGS
    case 'K':
        mk_pk_start_ecdh_keeping(&job, in, ARGUMENT(1));
        break;
    case 'R':
        mk_pk_start_ecdh_kept(&job, in);
        break;
#endif
    case 'X':
        mk_pk_start_ecdh_x(&job, in, ARGUMENT(1));
        break;
    case 'k':
        mk_pk_start_keygen(&job, in);
        break;
    case 'e':
        mk_pk_start_ecdh(&job, in, ARGUMENT(1));
        break;
    case 'E':
        mk_pk_start_ecdh_pinned(&job, in, table);
        break;
    case 'm':
        mk_pk_start_scalar_mult(&job, in, ARGUMENT(1));
        break;
    case 'c':
        mk_pk_start_compress(&job, in);
        break;
    case 'd':
        mk_pk_start_decompress(&job, in, *ARGUMENT(1) != 0);
        break;
    case 's':
        mk_pk_start_sign(&job, in, hash, NULL);
        break;
    case 'h':
        mk_pk_start_sign(&job, in, hash, ARGUMENT(1));
        break;
    case 'n':
        mk_pk_start_sign_with_nonce(&job, in, hash, ARGUMENT(1));
        break;
    case 'v':
        mk_pk_start_verify(&job, ARGUMENT(2), hash, in);
        break;
    case 'V':
        mk_pk_start_verify_pinned(&job, table, hash, in);
        break;
    default:
        mk_pk_abandon(&job);
    }
}

int driver_step(uint8_t *out)
{
    return (int)mk_pk_step(&job, out);
}

int driver_finish(uint8_t *out)
{
    int status = MOTEKEY_AGAIN;
    for (unsigned slices = 0; status == MOTEKEY_AGAIN; slices++) {
        if (slices == SLICES_MAX) {
            return MOTEKEY_AGAIN;
        }
        status = driver_step(out);
    }
    return job_is_wiped(keeping && status == MOTEKEY_OK) ? status : DRIVER_NOT_WIPED;
}

static int field_operation(int operation, const uint8_t *in, uint8_t *out)
{
    mk_int number;
    mk_fe a;
    mk_fe b;

    mk_int_from_bytes(&number, in);
    mk_fe_from_int(&a, &number);
    mk_int_from_bytes(&number, ARGUMENT(1));
    mk_fe_from_int(&b, &number);
    switch (operation) {
    case '+':
        mk_fe_add(&a, &a, &b);
        break;
    case '-':
        mk_fe_sub(&a, &a, &b);
        break;
    case '*':
        mk_fe_mul(&a, &a, &b);
        break;
    case '2':
        mk_fe_sqr(&a, &a);
        break;
#ifndef MK_FIELD_BINARY
    case '%':
        mk_fe_half(&a, &a);
        break;
#endif
    default:
        mk_fe_invert(&a, &a);
    }
    mk_fe_to_int(&number, &a);
    mk_int_to_bytes(out, &number);
    return MOTEKEY_OK;
}

int driver_at_once(int operation, const uint8_t *in, uint8_t *out, const MOTEKEY_ROM uint8_t *table,
                   size_t table_length)
{
    switch (operation) {
    case 'a':
        memcpy(out, in, MK_CURVE_BYTES);
        return mk_pk_accept_scalar(out) ? MOTEKEY_OK : MOTEKEY_ERR_ARGUMENT;
    case 'p':
        return mk_pk_point_valid(in) ? MOTEKEY_OK : MOTEKEY_ERR_POINT;
    case 't':
        return mk_pk_table_usable(table, table_length) ? MOTEKEY_OK : MOTEKEY_ERR_IDENTITY;
    case 'T':
        return mk_pk_table_usable(table + 1, table_length - 1) ? MOTEKEY_OK : MOTEKEY_ERR_IDENTITY;
    default:
        return field_operation(operation, in, out);
    }
}
