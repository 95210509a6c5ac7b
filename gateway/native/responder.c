#include "responder.h"

#include "wire/cbor.h"

#include <string.h>

static size_t proof_bytes(const gw_suite *suite, bool signs)
{
    return signs ? gw_signature_bytes(suite) : suite->tag_bytes;
}

static motekey_status mix_ephemeral(gw_responder *responder, const gw_public *g_x, mk_span secret,
                                    uint8_t *g_y)
{
    const gw_suite *suite = responder->suite;
    const size_t width = gw_element_bytes(suite);
    uint8_t shared[GW_ELEMENT_MAX];
    if (!gw_private_load(&responder->ephemeral, suite, GW_EPHEMERAL, secret) ||
        !gw_private_share(&responder->ephemeral, suite, g_y)) {
        return MOTEKEY_ERR_ENTROPY;
    }
    if (!gw_agree(suite, &responder->ephemeral, g_x, shared)) {
        return MOTEKEY_ERR_POINT;
    }
    mk_edhoc_mix_ephemeral(&responder->edhoc, mk_span_of(g_y, width), mk_span_of(shared, width));
    mk_wipe(shared, sizeof shared);
    return MOTEKEY_OK;
}

/* Mixes in the static key's secret, and gives the MAC that shows it. */
static bool static_mac(gw_responder *responder, mk_edhoc_stage stage, const gw_private *own,
                       const gw_public *peer, const gw_context *context, uint8_t *mac)
{
    const gw_suite *suite = responder->suite;
    uint8_t shared[GW_ELEMENT_MAX];
    if (!gw_agree(suite, own, peer, shared)) {
        return false;
    }
    mk_edhoc_mix_static(&responder->edhoc, stage, mk_span_of(shared, gw_element_bytes(suite)));
    mk_wipe(shared, sizeof shared);
    return gw_schedule_mac(&responder->edhoc, stage, context, mac, suite->tag_bytes);
}

static bool sign(const gw_responder *responder, const gw_private *key, const gw_context *context,
                 uint8_t *signature)
{
    uint8_t bytes[GW_STATEMENT_MAX];
    mk_writer statement;
    mk_writer_init(&statement, bytes, sizeof bytes);
    return gw_schedule_statement(&responder->edhoc, MK_EDHOC_MESSAGE_2, context, &statement) &&
           gw_sign_message(responder->suite, key, mk_written(&statement), signature);
}

static bool write_plaintext_2(gw_responder *responder, const gw_identity *identity,
                              const gw_public *g_x, mk_span c_r, mk_writer *writer)
{
    const bool signs = gw_responder_signs(identity->method);
    uint8_t proof[GW_SIGNATURE_MAX];
    mk_edhoc_write_id(writer, c_r);
    const gw_context context = {.c_r = mk_written(writer),
                                .id_cred = identity->id_cred,
                                .kid = identity->kid,
                                .credential = identity->credential};
    if (signs ? !sign(responder, &identity->key, &context, proof)
              : !static_mac(responder, MK_EDHOC_MESSAGE_2, &identity->key, g_x, &context, proof)) {
        return false;
    }
    if (identity->id_cred.data != NULL) {
        mk_write(writer, identity->id_cred);
    } else {
        mk_edhoc_write_id(writer, identity->kid);
    }
    mk_cbor_write_bytes(writer, mk_span_of(proof, proof_bytes(responder->suite, signs)));
    return !writer->failed;
}

static motekey_status write_message_2(gw_responder *responder, const gw_identity *identity,
                                      const gw_public *g_x, mk_span c_r, mk_span ephemeral,
                                      mk_writer *message_2)
{
    const size_t width = gw_element_bytes(responder->suite);
    uint8_t content[GW_ELEMENT_MAX + GW_PLAINTEXT_MAX];
    uint8_t text[GW_PLAINTEXT_MAX];
    mk_writer plaintext;
    mk_writer_init(&plaintext, text, sizeof text);
    const motekey_status status = mix_ephemeral(responder, g_x, ephemeral, content);
    if (status != MOTEKEY_OK) {
        return status;
    }
    mk_edhoc before_mixing = responder->edhoc;
    const bool written = write_plaintext_2(responder, identity, g_x, c_r, &plaintext);
    memcpy(content + width, text, plaintext.length);
    mk_edhoc_crypt_2(&before_mixing, content + width, plaintext.length);
    mk_wipe(&before_mixing, sizeof before_mixing);
    if (!written) {
        return MOTEKEY_ERR_ENTROPY;
    }
    mk_edhoc_advance(&responder->edhoc, mk_written(&plaintext), identity->credential);
    mk_cbor_write_bytes(message_2, mk_span_of(content, width + plaintext.length));
    return message_2->failed ? MOTEKEY_ERR_ENTROPY : MOTEKEY_OK;
}

motekey_status gw_responder_begin(gw_responder *responder, const gw_identity *identity,
                                  mk_span message_1, mk_span c_r, mk_span ephemeral,
                                  mk_writer *message_2)
{
    mk_edhoc_message_1 offer;
    gw_public g_x = {0};
    motekey_status status = mk_edhoc_parse_message_1(message_1, &offer);
    if (status != MOTEKEY_OK) {
        return status;
    }
    if (offer.method != identity->method) {
        return MOTEKEY_ERR_ARGUMENT;
    }
    if (!gw_public_load(&g_x, &identity->suite, GW_EPHEMERAL, offer.g_x)) {
        return MOTEKEY_ERR_POINT;
    }
    responder->suite = &identity->suite;
    mk_edhoc_begin(&responder->edhoc, identity->method, message_1);
    status = write_message_2(responder, identity, &g_x, c_r, ephemeral, message_2);
    gw_public_free(&g_x);
    if (status != MOTEKEY_OK) {
        gw_responder_wipe(responder);
    } else if (gw_initiator_signs(identity->method)) {
        gw_private_free(&responder->ephemeral);
    }
    return status;
}

motekey_status gw_responder_open(const gw_responder *responder, mk_span message_3,
                                 gw_message_3 *opened)
{
    const gw_suite *suite = responder->suite;
    mk_span sealed;
    if (mk_edhoc_parse_envelope(message_3, &sealed) != MOTEKEY_OK ||
        sealed.length < suite->tag_bytes) {
        return MOTEKEY_ERR_AUTH;
    }
    opened->length = sealed.length - suite->tag_bytes;
    if (opened->length > GW_PLAINTEXT_MAX) {
        return MOTEKEY_ERR_TOO_LARGE;
    }
    memcpy(opened->text, sealed.data, sealed.length);
    if (gw_schedule_open(&responder->edhoc, MK_EDHOC_MESSAGE_3, opened->text, opened->length,
                         suite->tag_bytes) != MOTEKEY_OK) {
        return MOTEKEY_ERR_AUTH;
    }
    return gw_parse_plaintext_3(mk_span_of(opened->text, opened->length),
                                proof_bytes(suite, gw_initiator_signs(responder->edhoc.method)),
                                &opened->fields);
}

static bool signature_holds(const gw_responder *responder, const gw_public *initiator,
                            const gw_context *context, const uint8_t *signature)
{
    uint8_t bytes[GW_STATEMENT_MAX];
    mk_writer statement;
    mk_writer_init(&statement, bytes, sizeof bytes);
    return gw_schedule_statement(&responder->edhoc, MK_EDHOC_MESSAGE_3, context, &statement) &&
           gw_verify_message(responder->suite, initiator, mk_written(&statement), signature);
}

static bool mac_holds(gw_responder *responder, const gw_public *initiator,
                      const gw_context *context, const uint8_t *given)
{
    uint8_t mac[GW_TAG_MAX];
    const bool valid =
        static_mac(responder, MK_EDHOC_MESSAGE_3, &responder->ephemeral, initiator, context, mac) &&
        mk_equal(mac, given, responder->suite->tag_bytes);
    mk_wipe(mac, sizeof mac);
    return valid;
}

static motekey_status check_proof(gw_responder *responder, const gw_plaintext_3 *fields,
                                  mk_span credential, mk_span public_key)
{
    const bool signs = gw_initiator_signs(responder->edhoc.method);
    const gw_context context = {.id_cred = fields->id_cred,
                                .kid = fields->claim.value,
                                .credential = credential,
                                .ead = fields->ead};
    gw_public initiator = {0};
    if (!gw_public_load(&initiator, responder->suite, signs ? GW_SIGNING : GW_STATIC, public_key)) {
        return MOTEKEY_ERR_POINT;
    }
    const bool valid = signs ? signature_holds(responder, &initiator, &context, fields->proof.data)
                             : mac_holds(responder, &initiator, &context, fields->proof.data);
    gw_public_free(&initiator);
    return valid ? MOTEKEY_OK : MOTEKEY_ERR_AUTH;
}

motekey_status gw_responder_finish(gw_responder *responder, const gw_message_3 *opened,
                                   mk_span credential, mk_span public_key, mk_writer *message_4,
                                   uint8_t prk_exporter[MK_SHA256_BYTES])
{
    const motekey_status status = check_proof(responder, &opened->fields, credential, public_key);
    if (status == MOTEKEY_OK) {
        const size_t tag_bytes = responder->suite->tag_bytes;
        uint8_t tag[GW_TAG_MAX];
        mk_edhoc_advance(&responder->edhoc, mk_span_of(opened->text, opened->length), credential);
        gw_schedule_seal(&responder->edhoc, MK_EDHOC_MESSAGE_4, tag, 0, tag_bytes);
        mk_cbor_write_bytes(message_4, mk_span_of(tag, tag_bytes));
        mk_edhoc_finish(&responder->edhoc, prk_exporter);
    }
    gw_responder_wipe(responder);
    return status;
}

void gw_responder_wipe(gw_responder *responder)
{
    gw_private_free(&responder->ephemeral);
    mk_wipe(responder, sizeof *responder);
}
