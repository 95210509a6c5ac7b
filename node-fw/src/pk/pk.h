/*
 * Key generation, key agreement and signatures on the curve bound at compile time.
 *
 * A start function copies its inputs into a job and does no long work. mk_pk_step then runs one
 * slice a call. Scalars and coordinates are big-endian and MK_CURVE_BYTES long. A point is x then
 * y; a signature is r then s. A secret outside [1, n - 1] ends its job with MOTEKEY_ERR_ARGUMENT.
 */
#ifndef MK_PK_H
#define MK_PK_H

#include "base/bytes.h"
#include "curve.h"  /* MK_CURVE_BYTES, and MK_CURVE_SUITE where the curve has one */
#include "pk/job.h" /* mk_pk_job, MK_HEDGE_BYTES */

#define MK_POINT_BYTES (2 * MK_CURVE_BYTES)
#define MK_SIGNATURE_BYTES (2 * MK_CURVE_BYTES)

/* Clears the bits above the group order's length; true if the rest lies in [1, n - 1]. */
bool mk_pk_accept_scalar(uint8_t scalar[MK_CURVE_BYTES]);

/* True for a point of the curve's subgroup of order n. Quick enough to need no job. */
bool mk_pk_point_valid(const uint8_t point[MK_POINT_BYTES]);

/* Result: the point secret * G. */
void mk_pk_start_keygen(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES]);

/* Result: the validated point with this x and this compression bit, or MOTEKEY_ERR_POINT. */
void mk_pk_start_decompress(mk_pk_job *job, const uint8_t x[MK_CURVE_BYTES], bool y_bit);

/* Result: x, then the compression bit as a number of the same length; or MOTEKEY_ERR_POINT. */
void mk_pk_start_compress(mk_pk_job *job, const uint8_t point[MK_POINT_BYTES]);

/* Result: x of secret * peer, or MOTEKEY_ERR_POINT. */
void mk_pk_start_ecdh(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                      const uint8_t peer[MK_POINT_BYTES]);

/* The same from the peer's x alone, and quicker than decompressing it first. */
void mk_pk_start_ecdh_x(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                        const uint8_t peer_x[MK_CURVE_BYTES]);

/* Result: a signature whose nonce follows RFC 6979, with `hedge` (or NULL) as its extra input. */
void mk_pk_start_sign(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES], mk_span digest,
                      const uint8_t hedge[MK_HEDGE_BYTES]);

/* No result; ends with MOTEKEY_OK, MOTEKEY_ERR_AUTH or MOTEKEY_ERR_POINT. */
void mk_pk_start_verify(mk_pk_job *job, const uint8_t signer[MK_POINT_BYTES], mk_span digest,
                        const uint8_t signature[MK_SIGNATURE_BYTES]);

/* True if the pinned table is 4-byte aligned, whole, and for this curve. Entries are not read. */
bool mk_pk_table_usable(const MOTEKEY_ROM uint8_t *table, size_t length);

/* As above, for the key that a usable table was made from. The table outlives the job. */
void mk_pk_start_ecdh_pinned(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                             const MOTEKEY_ROM uint8_t *table);
void mk_pk_start_verify_pinned(mk_pk_job *job, const MOTEKEY_ROM uint8_t *table, mk_span digest,
                               const uint8_t signature[MK_SIGNATURE_BYTES]);

/*
 * ECDH with one peer and two secrets, in three quarters of the time; only where pk/methods.h
 * defines MK_SHARES_DOUBLINGS. If the first job succeeds it leaves in `job` a comb for the peer,
 * which is public, and the second uses it. A pinned ECDH may run between them, if mk_pk_keep_comb
 * follows its start.
 */
void mk_pk_start_ecdh_keeping(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                              const uint8_t peer_x[MK_CURVE_BYTES]);
void mk_pk_start_ecdh_kept(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES]);

static inline void mk_pk_keep_comb(mk_pk_job *job)
{
    job->keeps_comb = true;
}

/*
 * Runs one slice. After MOTEKEY_AGAIN call again. Any other status ends the job and wipes it;
 * only then is `result` written (with zeros on failure), for as many bytes as the job yields.
 */
motekey_status mk_pk_step(mk_pk_job *job, uint8_t *result);

/* Wipes a job that will not be run to its end. */
void mk_pk_abandon(mk_pk_job *job);

/* Result: the point scalar * point. The caller must have validated the point. */
void mk_pk_start_scalar_mult(mk_pk_job *job, const uint8_t scalar[MK_CURVE_BYTES],
                             const uint8_t point[MK_POINT_BYTES]);

/* For known-answer tests only: a nonce that is guessed or used twice gives the secret away. */
void mk_pk_start_sign_with_nonce(mk_pk_job *job, const uint8_t secret[MK_CURVE_BYTES],
                                 mk_span digest, const uint8_t nonce[MK_CURVE_BYTES]);

#endif
