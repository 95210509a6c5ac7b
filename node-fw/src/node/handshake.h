/* The EDHOC initiator, cut into slices. It decides nothing about when to run. */
#ifndef MK_HANDSHAKE_H
#define MK_HANDSHAKE_H

#include "node/exchange.h"
#include "node/trust.h"
#include "session/edhoc.h"
#include "session/exports.h"
#include "session/oscore.h"

#define MK_PLAINTEXT_3_MAX (1 + MK_KID_MAX + 2 + MK_SIGNATURE_BYTES)

/* Secret. */
typedef struct {
    mk_oscore oscore;
    mk_hmac_key prk_exporter;
    uint32_t next_sequence;
} mk_session;

/* What is left to keep once the curve work is over. */
typedef struct {
    mk_session session;
    uint8_t ciphertext_3[MK_PLAINTEXT_3_MAX + MK_CCM_TAG_BYTES];
    uint8_t ciphertext_3_length; /* 0 once message 3 has gone alone */
    mk_edhoc for_sealing;        /* only while message 3 is made; here it costs no stack */
} mk_handshake_outcome;

typedef enum {
    MK_HANDSHAKE_NONE,      /* stepping starts one, by making the ephemeral key */
    MK_HANDSHAKE_WORKING,   /* step again */
    MK_HANDSHAKE_READY,     /* stepping sends message 1 */
    MK_HANDSHAKE_WAITING,   /* for mk_handshake_receive */
    MK_HANDSHAKE_CONFIRMING /* the outcome is there; a protected response will confirm it */
} mk_handshake_phase;

/* What one stage, or the curve job that it starts, hands to the next. In the order of their use. */
typedef union {
    uint8_t of_job[MK_POINT_BYTES];
    uint8_t g_x[MK_POINT_BYTES];
    uint8_t g_xy[MK_CURVE_BYTES];
    uint8_t g_r[MK_POINT_BYTES];                    /* the gateway's static key */
    uint8_t g_rx_or_g_iy[MK_CURVE_BYTES];           /* static DH */
    uint8_t mac_or_digest[MK_SHA256_BYTES];         /* MAC_2, MAC_3, or what is signed */
    uint8_t signature_or_mac_3[MK_SIGNATURE_BYTES]; /* the signing job's, or mac_or_digest */
    uint8_t prk_exporter[MK_SHA256_BYTES];
    struct {
        uint8_t secret[MK_MASTER_SECRET_BYTES];
        uint8_t salt[MK_MASTER_SALT_BYTES];
    } oscore_master;
} mk_handshake_value;

/* Secret. All zeros is MK_HANDSHAKE_NONE. */
typedef struct {
    uint8_t phase;
    uint8_t stage; /* the next to run */
    bool job_running;
    uint8_t c_i;
    uint8_t c_r[MK_OSCORE_ID_MAX];
    uint8_t c_r_length;
    bool c_r_known;
    /* These point into the exchange's datagram. */
    union {
        mk_span received; /* CIPHERTEXT_2 or CIPHERTEXT_4, decrypted in place */
        mk_span cred_i;
    } text;
    mk_edhoc_plaintext plaintext; /* the fields of PLAINTEXT_2, then of PLAINTEXT_3 */
    mk_edhoc edhoc;
    uint8_t x[MK_CURVE_BYTES]; /* the ephemeral private key */
    mk_handshake_value value;
    union {
        mk_pk_job job;
        mk_handshake_outcome outcome;
    } work;
} mk_handshake;

#define MK_NO_C_I 0xff

/* The rest of the node, as far as a handshake uses it. */
typedef struct {
    uint8_t options;
    uint8_t live_c_i; /* of the session in use, or MK_NO_C_I */
    mk_exchange exchange;
    mk_trust trust;
    motekey_port port;
    mk_random_pool pool;
} mk_endpoint;

/* After an error from either, call mk_handshake_abort. */
motekey_status mk_handshake_step(mk_handshake *handshake, mk_endpoint *endpoint);
motekey_status mk_handshake_receive(mk_handshake *handshake, mk_endpoint *endpoint,
                                    const mk_response *response);

/* Wipes the handshake, and tells the gateway if its message was at fault. */
void mk_handshake_abort(mk_handshake *handshake, mk_endpoint *endpoint, motekey_status reason);

#endif
