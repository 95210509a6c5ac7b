/* A session's secrets, byte for byte as the store keeps them. */
#ifndef GW_SECRETS_H
#define GW_SECRETS_H

#include "session/exports.h"
#include "session/oscore.h"
#include "sym/sha256.h"

#define GW_SECRETS_FORMAT 1

/* Only bytes, so there is no padding. The OSCORE keys are kept to spare each request five HKDFs. */
typedef struct {
    uint8_t format;
    uint8_t prk_exporter[MK_SHA256_BYTES];
    uint8_t sender_key[MK_CCM_KEY_BYTES];
    uint8_t recipient_key[MK_CCM_KEY_BYTES];
    uint8_t common_iv[MK_CCM_NONCE_BYTES];
    uint8_t sender_id[1 + MK_OSCORE_ID_MAX]; /* length first */
    uint8_t recipient_id[1 + MK_OSCORE_ID_MAX];
} gw_secrets;

/* The caller wipes `key`. */
void gw_secrets_exporter(const gw_secrets *secrets, mk_hmac_key *key);

void gw_secrets_master(const gw_secrets *secrets, uint8_t secret[MK_MASTER_SECRET_BYTES],
                       uint8_t salt[MK_MASTER_SALT_BYTES]);

/* Fills in the rest from `prk_exporter`. */
motekey_status gw_secrets_derive(gw_secrets *secrets, mk_span c_i, mk_span c_r);

/* A view of stored bytes, or NULL if they are damaged or of another format. */
const gw_secrets *gw_secrets_view(mk_span stored);

/* The caller wipes `context`. */
void gw_secrets_context(const gw_secrets *secrets, mk_oscore *context);

#endif
