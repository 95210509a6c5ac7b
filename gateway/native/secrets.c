#include "secrets.h"

#include <string.h>

static void keep_party(uint8_t *key, uint8_t *id, const mk_oscore_party *party)
{
    memcpy(key, party->key, sizeof party->key);
    memset(id, 0, 1 + MK_OSCORE_ID_MAX);
    id[0] = party->id_length;
    memcpy(id + 1, party->id, party->id_length);
}

static void load_party(mk_oscore_party *party, const uint8_t *key, const uint8_t *id)
{
    memcpy(party->key, key, sizeof party->key);
    party->id_length = id[0];
    memcpy(party->id, id + 1, sizeof party->id);
}

void gw_secrets_exporter(const gw_secrets *secrets, mk_hmac_key *key)
{
    mk_hmac_prepare(key, secrets->prk_exporter, sizeof secrets->prk_exporter);
}

void gw_secrets_master(const gw_secrets *secrets, uint8_t secret[MK_MASTER_SECRET_BYTES],
                       uint8_t salt[MK_MASTER_SALT_BYTES])
{
    mk_hmac_key exporter;
    gw_secrets_exporter(secrets, &exporter);
    mk_export_oscore_master(&exporter, secret, salt);
    mk_wipe(&exporter, sizeof exporter);
}

motekey_status gw_secrets_derive(gw_secrets *secrets, mk_span c_i, mk_span c_r)
{
    uint8_t secret[MK_MASTER_SECRET_BYTES];
    uint8_t salt[MK_MASTER_SALT_BYTES];
    mk_oscore context;
    gw_secrets_master(secrets, secret, salt);
    const motekey_status status =
        mk_oscore_derive(&context, mk_span_of(secret, sizeof secret), mk_span_of(salt, sizeof salt),
                         mk_span_of(NULL, 0), c_i, c_r);
    if (status == MOTEKEY_OK) {
        secrets->format = GW_SECRETS_FORMAT;
        keep_party(secrets->sender_key, secrets->sender_id, &context.sender);
        keep_party(secrets->recipient_key, secrets->recipient_id, &context.recipient);
        memcpy(secrets->common_iv, context.common_iv, sizeof context.common_iv);
    }
    mk_wipe(secret, sizeof secret);
    mk_wipe(salt, sizeof salt);
    mk_wipe(&context, sizeof context);
    return status;
}

const gw_secrets *gw_secrets_view(mk_span stored)
{
    const gw_secrets *secrets = (const gw_secrets *)stored.data;
    const bool sound = stored.length == sizeof *secrets && secrets->format == GW_SECRETS_FORMAT &&
                       secrets->sender_id[0] <= MK_OSCORE_ID_MAX &&
                       secrets->recipient_id[0] <= MK_OSCORE_ID_MAX;
    return sound ? secrets : NULL;
}

void gw_secrets_context(const gw_secrets *secrets, mk_oscore *context)
{
    load_party(&context->sender, secrets->sender_key, secrets->sender_id);
    load_party(&context->recipient, secrets->recipient_key, secrets->recipient_id);
    memcpy(context->common_iv, secrets->common_iv, sizeof context->common_iv);
}
