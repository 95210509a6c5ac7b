#include "schedule.h"

#include "plaintext_3.h"
#include "symmetric.h"
#include "wire/cbor.h"

/* The labels of EDHOC_KDF. */
enum {
    MAC_2 = 2,
    MAC_3 = 6
};

/* context_2 or context_3, and the two parts of it that the Sig_structure repeats. */
typedef struct {
    uint8_t bytes[GW_STATEMENT_MAX];
    mk_span id_cred;
    mk_span external;
} laid_out;

static bool derive_mac(const mk_edhoc *edhoc, mk_edhoc_stage stage, const gw_context *context,
                       laid_out *parts, uint8_t *mac, size_t mac_bytes)
{
    mk_writer writer;
    mk_writer_init(&writer, parts->bytes, sizeof parts->bytes);
    mk_write(&writer, context->c_r);
    const size_t id_cred_at = writer.length;
    if (context->id_cred.data != NULL) {
        mk_write(&writer, context->id_cred);
    } else {
        mk_cbor_write_head(&writer, MK_CBOR_MAP, 1);
        mk_cbor_write_int(&writer, GW_HEADER_KID);
        mk_cbor_write_bytes(&writer, context->kid);
    }
    const size_t external_at = writer.length;
    mk_cbor_write_bytes(&writer, mk_span_of(edhoc->th, sizeof edhoc->th));
    mk_write(&writer, context->credential);
    mk_write(&writer, context->ead);
    if (writer.failed) {
        return false;
    }
    parts->id_cred = mk_span_of(parts->bytes + id_cred_at, external_at - id_cred_at);
    parts->external = mk_span_of(parts->bytes + external_at, writer.length - external_at);
    mk_edhoc_kdf(&edhoc->prk, stage == MK_EDHOC_MESSAGE_2 ? MAC_2 : MAC_3, mk_written(&writer), mac,
                 mac_bytes);
    return true;
}

bool gw_schedule_mac(const mk_edhoc *edhoc, mk_edhoc_stage stage, const gw_context *context,
                     uint8_t *mac, size_t mac_bytes)
{
    laid_out parts;
    return derive_mac(edhoc, stage, context, &parts, mac, mac_bytes);
}

bool gw_schedule_statement(const mk_edhoc *edhoc, mk_edhoc_stage stage, const gw_context *context,
                           mk_writer *statement)
{
    static const uint8_t kind[] = "Signature1";
    laid_out parts;
    uint8_t mac[MK_SHA256_BYTES];
    if (!derive_mac(edhoc, stage, context, &parts, mac, sizeof mac)) {
        return false;
    }
    mk_cbor_write_head(statement, MK_CBOR_ARRAY, 4);
    mk_cbor_write_head(statement, MK_CBOR_TEXT, sizeof kind - 1);
    mk_write(statement, mk_span_of(kind, sizeof kind - 1));
    mk_cbor_write_bytes(statement, parts.id_cred);
    mk_cbor_write_bytes(statement, parts.external);
    mk_cbor_write_bytes(statement, mk_span_of(mac, sizeof mac));
    mk_wipe(mac, sizeof mac);
    return !statement->failed;
}

void gw_schedule_seal(const mk_edhoc *edhoc, mk_edhoc_stage stage, uint8_t *text, size_t length,
                      size_t tag_bytes)
{
    mk_edhoc_cipher inputs;
    const mk_span aad = mk_edhoc_prepare_cipher(edhoc, stage, &inputs);
    gw_ccm_seal(inputs.key, inputs.nonce, aad, text, length, tag_bytes);
    mk_wipe(&inputs, sizeof inputs);
}

motekey_status gw_schedule_open(const mk_edhoc *edhoc, mk_edhoc_stage stage, uint8_t *text,
                                size_t length, size_t tag_bytes)
{
    mk_edhoc_cipher inputs;
    const mk_span aad = mk_edhoc_prepare_cipher(edhoc, stage, &inputs);
    const motekey_status status =
        gw_ccm_open(inputs.key, inputs.nonce, aad, text, length, tag_bytes);
    mk_wipe(&inputs, sizeof inputs);
    return status;
}
