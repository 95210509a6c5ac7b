#include "node/trust.h"

#include <string.h>

#include "session/edhoc_messages.h"

static bool point_of(mk_span encoded, uint8_t point[MK_POINT_BYTES])
{
    mk_credential credential;

    if (!mk_credential_parse(encoded, MK_CURVE_BYTES, &credential)) {
        return false;
    }
    memcpy(point, credential.x.data, MK_CURVE_BYTES);
    memcpy(point + MK_CURVE_BYTES, credential.y.data, MK_CURVE_BYTES);
    return true;
}

/* Empty unless the whole credential is usable. */
static mk_span kid_of(mk_span encoded)
{
    mk_credential credential;

    if (!mk_credential_parse(encoded, MK_CURVE_BYTES, &credential)) {
        credential.kid.length = 0;
    }
    return credential.kid;
}

mk_span mk_trust_gateway_kid(const mk_trust *trust)
{
    return kid_of(mk_trust_gateway_credential(trust));
}

void mk_trust_gateway_point(const mk_trust *trust, uint8_t point[MK_POINT_BYTES])
{
    point_of(mk_trust_gateway_credential(trust), point);
}

mk_span mk_trust_own_credential(const mk_trust *trust, uint8_t storage[MK_CREDENTIAL_MAX],
                                mk_span *kid)
{
    mk_span credential = {storage, trust->identity.credential_length};

    if (MK_IS_TEMPLATE(&trust->identity)) {
        credential.length = mk_own_credential(storage);
    } else {
        mk_copy_rom(storage, trust->identity.credential, credential.length);
    }
    *kid = kid_of(credential);
    return credential;
}

bool mk_trust_reseed(const motekey_port *port, mk_random *random)
{
    uint8_t entropy[32];
    const bool fresh = port->entropy != NULL && port->entropy(port->context, entropy);

    mk_random_ratchet(random, mk_span_of(entropy, fresh ? sizeof entropy : 0));
    mk_wipe(entropy, sizeof entropy);
    return fresh;
}

static void adopt(mk_trust *trust, mk_span credential)
{
    memcpy(trust->gateway_credential, credential.data, credential.length);
    trust->gateway_credential_length = (uint8_t)credential.length;
    trust->pinned = false;
}

static motekey_status open_identity(mk_trust *trust, const motekey_config *config)
{
    const mk_identity *identity = &trust->identity;
    const motekey_status status =
        mk_identity_open(&trust->identity, config->identity, config->identity_capacity);
    mk_span kid;

    if (status != MOTEKEY_OK) {
        return status;
    }
    if (identity->suite != MK_CURVE_SUITE || identity->method != mk_trust_method(trust) ||
        (identity->method > MK_EDHOC_METHOD_INITIATOR_SIGNS &&
         identity->method != MK_EDHOC_METHOD_STATIC_DH)) {
        return MOTEKEY_ERR_UNSUPPORTED;
    }
    /* The gateway's buffer is still free to hold the node's credential for its check. */
    mk_trust_own_credential(trust, trust->gateway_credential, &kid);
    trust->gateway_credential_length = identity->gateway_credential_length;
    mk_copy_rom(trust->gateway_credential, identity->gateway_credential,
                identity->gateway_credential_length);
    if ((!MK_IS_TEMPLATE(identity) && identity->private_key_length != MK_CURVE_BYTES) ||
        kid.length == 0) {
        return MOTEKEY_ERR_IDENTITY;
    }
    trust->pinned = mk_pk_table_usable(identity->table, identity->table_length);
    return MOTEKEY_OK;
}

/* Sets `*rotated_length` to that of the stored gateway credential, if there is one. */
static motekey_status load_record(mk_trust *trust, const motekey_port *port, mk_random *random,
                                  size_t *rotated_length)
{
    mk_record record;
    const motekey_status status =
        mk_store_load(&trust->store, port, trust->identity.checksum, &record);

    if (status == MOTEKEY_OK) {
        mk_random_start(random, record.fields.seed);
        *rotated_length = record.fields.credential_length;
        if (*rotated_length > 0) {
            adopt(trust, mk_span_of(record.fields.credential, *rotated_length));
        }
    }
    mk_wipe(&record, sizeof record);
    return status;
}

motekey_status mk_trust_open(mk_trust *trust, const motekey_config *config, mk_random *random)
{
    mk_span rotated = {trust->gateway_credential, 0};
    motekey_status status = open_identity(trust, config);

    if (status == MOTEKEY_OK) {
        status = load_record(trust, &config->port, random, &rotated.length);
    }
    if (status != MOTEKEY_OK) {
        return status;
    }
    /* Checked once it is known whether the image's credential holds, or the record's. */
    if (mk_trust_gateway_kid(trust).length == 0) {
        return MOTEKEY_ERR_IDENTITY;
    }
    if (!mk_trust_reseed(&config->port, random) && !(config->options & MOTEKEY_OPTION_NO_ENTROPY)) {
        return MOTEKEY_ERR_ENTROPY;
    }
    return mk_store_commit(&trust->store, &config->port, random, rotated);
}

motekey_status mk_trust_rotate(mk_trust *trust, const motekey_port *port, mk_random *random,
                               mk_span credential)
{
    uint8_t point[MK_POINT_BYTES];

    if (credential.length > MK_CREDENTIAL_MAX) {
        return MOTEKEY_ERR_TOO_LARGE;
    }
    if (!point_of(credential, point)) {
        return MOTEKEY_ERR_MALFORMED;
    }
    if (!mk_pk_point_valid(point)) {
        return MOTEKEY_ERR_POINT;
    }
    const motekey_status status = mk_store_commit(&trust->store, port, random, credential);
    if (status == MOTEKEY_OK) {
        adopt(trust, credential);
    }
    return status;
}
