/* What a handshake does with static DH, as entry points for the taint check. */
#include "pk/pk.h"
#include "session/edhoc.h"

static mk_pk_job job;

static int finish(uint8_t *out)
{
    motekey_status status = MOTEKEY_AGAIN;
    while (status == MOTEKEY_AGAIN) {
        status = mk_pk_step(&job, out);
    }
    return (int)status;
}

/* Each takes a secret and a point, as bench_ecdh does. */

int bench_ecdh_x(uint8_t *out, const uint8_t *in)
{
    mk_pk_start_ecdh_x(&job, in, in + MK_CURVE_BYTES);
    return finish(out);
}

int bench_ecdh_twice(uint8_t *out, const uint8_t *in)
{
    mk_pk_start_ecdh_keeping(&job, in, in + MK_CURVE_BYTES);
    const int status = finish(out + MK_CURVE_BYTES);
    mk_pk_start_ecdh_kept(&job, in);
    return status != MOTEKEY_OK ? status : finish(out);
}

/* The shared secret, and after it a MAC_2 of method 1 that rests on it. */
int bench_static_mac(uint8_t *out, const uint8_t *in)
{
    const mk_span shared = mk_span_of(out, MK_CURVE_BYTES);
    const mk_span peer = mk_span_of(in + MK_CURVE_BYTES, MK_CURVE_BYTES);
    const mk_edhoc_plaintext fields = {{NULL, 0}, peer, {NULL, 0}, {NULL, 0}};
    const int status = bench_ecdh_x(out, in);
    mk_edhoc edhoc;

    mk_edhoc_begin(&edhoc, MK_EDHOC_METHOD_INITIATOR_SIGNS, peer);
    mk_edhoc_mix_ephemeral(&edhoc, peer, shared);
    mk_edhoc_mix_static(&edhoc, MK_EDHOC_MESSAGE_2, shared);
    mk_edhoc_authenticate(&edhoc, MK_EDHOC_MESSAGE_2, &fields, peer, out + MK_CURVE_BYTES);
    return status;
}
