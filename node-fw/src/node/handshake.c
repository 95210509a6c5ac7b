#include "node/handshake.h"

#include <string.h>

#include "pk/methods.h"
#include "wire/cbor.h"

#define ERR_UNSPECIFIED 1
#define ERR_WRONG_SUITE 2
#define ERR_UNKNOWN_CREDENTIAL 3

/* Bounds the hashing in one slice, and leaves room for some EAD. */
#define RESPONSE_TEXT_MAX 128

/*
 * The initiator's steps of RFC 9528, section 5, by the names that it gives their results. None
 * hashes more than about twenty blocks; a curve job may follow each.
 */
enum {
    GENERATE_G_X = 0,
    HOLD_G_X,
    SEND_MESSAGE_1,
    COMPUTE_G_XY,
    DERIVE_PRK_2E,
    DECRYPT_CIPHERTEXT_2,
    VERIFY_SIGNATURE_OR_MAC_2,
    START_SIGNATURE_OR_MAC_3,
    COMPUTE_CIPHERTEXT_3,
    VERIFY_MESSAGE_4,
    DERIVE_PRK_EXPORTER,
    DERIVE_OSCORE_CONTEXT
};

/* What follows each stage, unless the stage names another. */
static const MOTEKEY_ROM uint8_t stage_after[] = {
    [GENERATE_G_X] = HOLD_G_X,
    [HOLD_G_X] = SEND_MESSAGE_1,
    [SEND_MESSAGE_1] = COMPUTE_G_XY,
    [COMPUTE_G_XY] = DERIVE_PRK_2E,
    [DERIVE_PRK_2E] = DECRYPT_CIPHERTEXT_2,
    [DECRYPT_CIPHERTEXT_2] = VERIFY_SIGNATURE_OR_MAC_2,
    [VERIFY_SIGNATURE_OR_MAC_2] = START_SIGNATURE_OR_MAC_3,
    [START_SIGNATURE_OR_MAC_3] = COMPUTE_CIPHERTEXT_3,
    [COMPUTE_CIPHERTEXT_3] = DERIVE_PRK_EXPORTER,
    [VERIFY_MESSAGE_4] = DERIVE_PRK_EXPORTER,
    [DERIVE_PRK_EXPORTER] = DERIVE_OSCORE_CONTEXT,
    [DERIVE_OSCORE_CONTEXT] = DERIVE_OSCORE_CONTEXT,
};

/* The exchange's datagram, from the arrival of a response until the next request. */
typedef struct {
    union {
        uint8_t received[RESPONSE_TEXT_MAX];
        uint8_t cred_i[MK_CREDENTIAL_MAX];
    } text;
    union {
        uint8_t g_y[MK_CURVE_BYTES];
        uint8_t g_r[MK_POINT_BYTES]; /* method 0, which has no use for G_Y after PRK_2e */
    } point;
} scratch;

typedef char datagram_holds_scratch[sizeof(scratch) <= MOTEKEY_DATAGRAM_MAX ? 1 : -1];

static scratch *scratch_of(mk_endpoint *endpoint)
{
    return (scratch *)endpoint->exchange.datagram;
}

static bool node_signs(const mk_endpoint *endpoint)
{
    return mk_edhoc_signs(mk_trust_method(&endpoint->trust), MK_EDHOC_MESSAGE_3);
}

static bool gateway_signs(const mk_endpoint *endpoint)
{
    return mk_edhoc_signs(mk_trust_method(&endpoint->trust), MK_EDHOC_MESSAGE_2);
}

/* Is G_Y's comb kept for G_IY? Without the pinned table, G_RX needs that memory in between. */
#ifdef MK_SHARES_DOUBLINGS
#define KEEPS_COMB(endpoint) (!node_signs(endpoint) && (endpoint)->trust.pinned)
#else
#define KEEPS_COMB(endpoint) false
#endif

static size_t proof_length(bool is_signature)
{
    return is_signature ? MK_SIGNATURE_BYTES : MK_EDHOC_MAC_BYTES;
}

static mk_span coordinate(const uint8_t *bytes)
{
    return mk_span_of(bytes, MK_CURVE_BYTES);
}

static mk_span c_r_of(const mk_handshake *handshake)
{
    return mk_span_of(handshake->c_r, handshake->c_r_length);
}

static MK_OUT_OF_LINE mk_pk_job *new_job(mk_handshake *handshake)
{
    handshake->job_running = true;
    return &handshake->work.job;
}

/* A POST to /.well-known/edhoc, whose payload starts with C_R, or `true` before there is one. */
static mk_writer *begin_request(const mk_handshake *handshake, mk_exchange *exchange)
{
    /* Two of Uri-Path, then Content-Format 65. Each starts with its delta and its length. */
    static const MOTEKEY_ROM uint8_t options[] = "\xbb.well-known"
                                                 "\x05"
                                                 "edhoc"
                                                 "\x11\x41";

    mk_exchange_begin(exchange);
    mk_write_rom(&exchange->writer, options, sizeof options - 1);
    mk_writer *payload = mk_exchange_payload(exchange, MK_COAP_OPTION_CONTENT_FORMAT);
    if (handshake->c_r_known) {
        mk_edhoc_write_id(payload, c_r_of(handshake));
    } else {
        mk_write_byte(payload, MK_CBOR_TRUE);
    }
    return payload;
}

static void send_and_wait(mk_handshake *handshake, mk_endpoint *endpoint)
{
    mk_exchange_send(&endpoint->exchange, &endpoint->pool, MK_EXCHANGE_SENDING);
    handshake->phase = MK_HANDSHAKE_WAITING;
}

static void generate_g_x(mk_handshake *handshake, mk_endpoint *endpoint)
{
    mk_random *random = &endpoint->pool.generator;

    mk_trust_reseed(&endpoint->port, random);
    mk_random_bytes(random, handshake->x, MK_CURVE_BYTES);
    if (!mk_pk_accept_scalar(handshake->x)) {
        handshake->stage = GENERATE_G_X;
        return;
    }
    /* From here on, the generator's state no longer gives the key away. */
    mk_random_ratchet(random, mk_span_of(NULL, 0));
    mk_pk_start_keygen(new_job(handshake), handshake->x);
}

static void send_message_1(mk_handshake *handshake, mk_endpoint *endpoint)
{
    mk_writer *payload = begin_request(handshake, &endpoint->exchange);
    const size_t start = payload->length;
    mk_edhoc_message_1 message;

    /* Any byte in 0..15 takes one byte on the air. */
    handshake->c_i = mk_public_random_byte(&endpoint->pool) & 15;
    if (handshake->c_i == endpoint->live_c_i) {
        handshake->c_i ^= 1; /* RFC 9668, 4.1.1: never a current Recipient ID */
    }
    message.method = mk_trust_method(&endpoint->trust);
    message.suite = MK_CURVE_SUITE;
    message.preferred_count = 0;
    message.g_x = coordinate(handshake->value.g_x);
    message.c_i = mk_span_of(&handshake->c_i, 1);
    message.key_hint = mk_trust_gateway_kid(&endpoint->trust);
    if (endpoint->options & MOTEKEY_OPTION_NO_KEY_HINT) {
        message.key_hint.data = NULL;
    }
    mk_edhoc_write_message_1(payload, &message);
    mk_edhoc_begin(&handshake->edhoc, (uint8_t)message.method,
                   mk_span_of(payload->data + start, payload->length - start));
    send_and_wait(handshake, endpoint);
}

static motekey_status decrypt_ciphertext_2(mk_handshake *handshake, mk_endpoint *endpoint)
{
    const mk_edhoc_plaintext *fields = &handshake->plaintext;

    mk_edhoc_crypt_2(&handshake->edhoc, scratch_of(endpoint)->text.received,
                     handshake->text.received.length);
    const motekey_status status =
        mk_edhoc_parse_plaintext(handshake->text.received, MK_EDHOC_MESSAGE_2,
                                 proof_length(gateway_signs(endpoint)), &handshake->plaintext);
    if (status == MOTEKEY_ERR_MALFORMED || fields->c_r.length > MK_OSCORE_ID_MAX) {
        return MOTEKEY_ERR_MALFORMED;
    }
    memcpy(handshake->c_r, fields->c_r.data, fields->c_r.length);
    handshake->c_r_length = (uint8_t)fields->c_r.length;
    handshake->c_r_known = true;
    if (mk_span_equal_var(fields->c_r, mk_span_of(&handshake->c_i, 1))) {
        return MOTEKEY_ERR_MALFORMED;
    }
    if (!mk_span_equal_var(fields->kid, mk_trust_gateway_kid(&endpoint->trust))) {
        return MOTEKEY_ERR_UNKNOWN_PEER;
    }
    if (status == MOTEKEY_OK && !gateway_signs(endpoint)) {
        if (endpoint->trust.pinned) {
            mk_pk_start_ecdh_pinned(new_job(handshake), handshake->x,
                                    endpoint->trust.identity.table);
            if (KEEPS_COMB(endpoint)) {
                mk_pk_keep_comb(&handshake->work.job);
            }
        } else {
            mk_trust_gateway_point(&endpoint->trust, handshake->value.g_r);
            mk_pk_start_ecdh_x(new_job(handshake), handshake->x, handshake->value.g_r);
        }
    }
    mk_wipe(handshake->x, sizeof handshake->x);
    return status;
}

static void compute_mac_or_digest(mk_handshake *handshake, bool is_signed, mk_edhoc_stage stage,
                                  mk_span credential)
{
    if (!is_signed) {
        mk_edhoc_mix_static(&handshake->edhoc, stage, coordinate(handshake->value.g_rx_or_g_iy));
    }
    mk_edhoc_authenticate(&handshake->edhoc, stage, &handshake->plaintext, credential,
                          handshake->value.mac_or_digest);
}

static motekey_status verify_signature_or_mac_2(mk_handshake *handshake, mk_endpoint *endpoint)
{
    const mk_trust *trust = &endpoint->trust;
    const uint8_t *proof = handshake->plaintext.signature_or_mac.data;
    const mk_span digest = {handshake->value.mac_or_digest, MK_SHA256_BYTES};

    compute_mac_or_digest(handshake, gateway_signs(endpoint), MK_EDHOC_MESSAGE_2,
                          mk_trust_gateway_credential(trust));
    if (!gateway_signs(endpoint)) {
        return mk_equal(digest.data, proof, MK_EDHOC_MAC_BYTES) ? MOTEKEY_OK : MOTEKEY_ERR_AUTH;
    }
    if (trust->pinned) {
        mk_pk_start_verify_pinned(new_job(handshake), trust->identity.table, digest, proof);
    } else {
        uint8_t *g_r = scratch_of(endpoint)->point.g_r;
        mk_trust_gateway_point(trust, g_r);
        mk_pk_start_verify(new_job(handshake), g_r, digest, proof);
    }
    return MOTEKEY_OK;
}

/* Starts the job that uses the node's private key: G_IY, or the signature of the digest. */
static void use_private_key(mk_handshake *handshake, mk_endpoint *endpoint)
{
    uint8_t key[MK_CURVE_BYTES];
    uint8_t hedge[MK_HEDGE_BYTES];

    if (MK_IS_TEMPLATE(&endpoint->trust.identity)) {
        mk_own_private_key(key);
    } else {
        mk_copy_rom(key, endpoint->trust.identity.private_key, sizeof key);
    }
    if (node_signs(endpoint)) {
        mk_random_bytes(&endpoint->pool.generator, hedge, sizeof hedge);
        mk_pk_start_sign(new_job(handshake), key,
                         mk_span_of(handshake->value.mac_or_digest, MK_SHA256_BYTES), hedge);
    } else if (KEEPS_COMB(endpoint)) {
        mk_pk_start_ecdh_kept(new_job(handshake), key);
    } else {
        mk_pk_start_ecdh_x(new_job(handshake), key, scratch_of(endpoint)->point.g_y);
    }
    mk_wipe(key, sizeof key);
    mk_wipe(hedge, sizeof hedge);
}

static void start_signature_or_mac_3(mk_handshake *handshake, mk_endpoint *endpoint)
{
    mk_edhoc_advance(&handshake->edhoc, handshake->text.received,
                     mk_trust_gateway_credential(&endpoint->trust));
    memset(&handshake->plaintext, 0, sizeof handshake->plaintext);
    handshake->text.cred_i = mk_trust_own_credential(
        &endpoint->trust, scratch_of(endpoint)->text.cred_i, &handshake->plaintext.kid);
    if (node_signs(endpoint)) {
        compute_mac_or_digest(handshake, true, MK_EDHOC_MESSAGE_3, handshake->text.cred_i);
    }
    use_private_key(handshake, endpoint);
}

static void compute_ciphertext_3(mk_handshake *handshake, mk_endpoint *endpoint)
{
    mk_handshake_outcome *outcome = &handshake->work.outcome;
    mk_writer text;

    mk_wipe(outcome, sizeof *outcome);
    /* Message 3's key comes from before the PRK and the transcript move on. */
    outcome->for_sealing = handshake->edhoc;
    if (!node_signs(endpoint)) {
        compute_mac_or_digest(handshake, false, MK_EDHOC_MESSAGE_3, handshake->text.cred_i);
    }
    handshake->plaintext.signature_or_mac =
        mk_span_of(handshake->value.signature_or_mac_3, proof_length(node_signs(endpoint)));
    mk_writer_init(&text, outcome->ciphertext_3, MK_PLAINTEXT_3_MAX);
    mk_edhoc_write_plaintext(&text, MK_EDHOC_MESSAGE_3, &handshake->plaintext);
    mk_edhoc_advance(&handshake->edhoc, mk_written(&text), handshake->text.cred_i);
    mk_edhoc_seal(&outcome->for_sealing, MK_EDHOC_MESSAGE_3, text.data, text.length);
    mk_wipe(&outcome->for_sealing, sizeof outcome->for_sealing);
    text.length += MK_CCM_TAG_BYTES;

    if (endpoint->options & MOTEKEY_OPTION_SEQUENTIAL) {
        mk_cbor_write_bytes(begin_request(handshake, &endpoint->exchange), mk_written(&text));
        send_and_wait(handshake, endpoint);
        handshake->stage = VERIFY_MESSAGE_4;
    } else {
        outcome->ciphertext_3_length = (uint8_t)text.length;
    }
}

static motekey_status verify_message_4(const mk_handshake *handshake, mk_endpoint *endpoint)
{
    uint8_t *text = scratch_of(endpoint)->text.received;
    const size_t length = handshake->text.received.length - MK_CCM_TAG_BYTES;
    const motekey_status status =
        mk_edhoc_open(&handshake->edhoc, MK_EDHOC_MESSAGE_4, text, length);

    return status == MOTEKEY_OK ? mk_edhoc_parse_ead(mk_span_of(text, length), NULL) : status;
}

static void derive_prk_exporter(mk_handshake *handshake)
{
    mk_hmac_key *prk_exporter = &handshake->work.outcome.session.prk_exporter;

    mk_edhoc_finish(&handshake->edhoc, handshake->value.prk_exporter);
    mk_hmac_prepare(prk_exporter, handshake->value.prk_exporter, MK_SHA256_BYTES);
    mk_export_oscore_master(prk_exporter, handshake->value.oscore_master.secret,
                            handshake->value.oscore_master.salt);
}

static motekey_status derive_oscore_context(mk_handshake *handshake)
{
    handshake->phase = MK_HANDSHAKE_CONFIRMING;
    return mk_oscore_derive(
        &handshake->work.outcome.session.oscore,
        mk_span_of(handshake->value.oscore_master.secret, MK_MASTER_SECRET_BYTES),
        mk_span_of(handshake->value.oscore_master.salt, MK_MASTER_SALT_BYTES), mk_span_of(NULL, 0),
        c_r_of(handshake), mk_span_of(&handshake->c_i, 1));
}

static motekey_status run_stage(mk_handshake *handshake, mk_endpoint *endpoint, uint8_t stage)
{
    mk_handshake_value *value = &handshake->value;
    uint8_t *g_y = scratch_of(endpoint)->point.g_y;

    switch (stage) {
    case GENERATE_G_X:
        generate_g_x(handshake, endpoint);
        break;
    case HOLD_G_X:
        handshake->phase = MK_HANDSHAKE_READY;
        break;
    case SEND_MESSAGE_1:
        send_message_1(handshake, endpoint);
        break;
    case COMPUTE_G_XY:
        if (KEEPS_COMB(endpoint)) {
            mk_pk_start_ecdh_keeping(new_job(handshake), handshake->x, g_y);
        } else {
            mk_pk_start_ecdh_x(new_job(handshake), handshake->x, g_y);
        }
        break;
    case DERIVE_PRK_2E:
        mk_edhoc_mix_ephemeral(&handshake->edhoc, coordinate(g_y), coordinate(value->g_xy));
        mk_wipe(value, sizeof *value);
        break;
    case DECRYPT_CIPHERTEXT_2:
        return decrypt_ciphertext_2(handshake, endpoint);
    case VERIFY_SIGNATURE_OR_MAC_2:
        return verify_signature_or_mac_2(handshake, endpoint);
    case START_SIGNATURE_OR_MAC_3:
        start_signature_or_mac_3(handshake, endpoint);
        break;
    case COMPUTE_CIPHERTEXT_3:
        compute_ciphertext_3(handshake, endpoint);
        break;
    case VERIFY_MESSAGE_4:
        return verify_message_4(handshake, endpoint);
    case DERIVE_PRK_EXPORTER:
        derive_prk_exporter(handshake);
        break;
    default:
        return derive_oscore_context(handshake);
    }
    return MOTEKEY_OK;
}

MK_OUT_OF_LINE motekey_status mk_handshake_step(mk_handshake *handshake, mk_endpoint *endpoint)
{
    const uint8_t stage = handshake->stage;

    handshake->phase = MK_HANDSHAKE_WORKING;
    if (handshake->job_running) {
        const motekey_status status = mk_pk_step(&handshake->work.job, handshake->value.of_job);
        handshake->job_running = status == MOTEKEY_AGAIN;
        return handshake->job_running ? MOTEKEY_OK : status;
    }
    handshake->stage = stage_after[stage];
    return run_stage(handshake, endpoint, stage);
}

motekey_status mk_handshake_receive(mk_handshake *handshake, mk_endpoint *endpoint,
                                    const mk_response *response)
{
    const mk_span payload = response->body.payload;
    mk_span content;
    mk_reader reader;

    mk_exchange_end(&endpoint->exchange);
    if (MK_COAP_CLASS(response->code) != MK_COAP_SUCCESS) {
        /* An error is never answered with another. */
        handshake->c_r_known = false;
        return payload.length > 0 && payload.data[0] == ERR_WRONG_SUITE ? MOTEKEY_ERR_UNSUPPORTED
                                                                        : MOTEKEY_ERR_REFUSED;
    }
    const motekey_status status = mk_edhoc_parse_envelope(payload, &content);
    mk_reader_init(&reader, content);
    const mk_span g_y = mk_read(&reader, handshake->stage == COMPUTE_G_XY ? MK_CURVE_BYTES : 0);
    /* Both messages hold at least a MAC or a tag. */
    if (status != MOTEKEY_OK || reader.left < MK_CCM_TAG_BYTES) {
        return MOTEKEY_ERR_MALFORMED;
    }
    if (reader.left > RESPONSE_TEXT_MAX) {
        return MOTEKEY_ERR_TOO_LARGE;
    }
    scratch *kept = scratch_of(endpoint);
    memcpy(kept->point.g_y, g_y.data, g_y.length);
    memcpy(kept->text.received, reader.next, reader.left);
    handshake->text.received = mk_span_of(kept->text.received, reader.left);
    handshake->phase = MK_HANDSHAKE_WORKING;
    return MOTEKEY_OK;
}

void mk_handshake_abort(mk_handshake *handshake, mk_endpoint *endpoint, motekey_status reason)
{
    const bool unanswered = reason == MOTEKEY_ERR_TIMEOUT || reason == MOTEKEY_ERR_REFUSED;

    mk_exchange_end(&endpoint->exchange);
    if (handshake->c_r_known && !unanswered) {
        const bool unknown = reason == MOTEKEY_ERR_UNKNOWN_PEER;
        mk_writer *payload = begin_request(handshake, &endpoint->exchange);

        mk_write_byte(payload, unknown ? ERR_UNKNOWN_CREDENTIAL : ERR_UNSPECIFIED);
        mk_write_byte(payload, unknown ? MK_CBOR_TRUE : MK_CBOR_TEXT);
        mk_exchange_send(&endpoint->exchange, &endpoint->pool, MK_EXCHANGE_UNCONFIRMED);
    }
    mk_wipe(handshake, sizeof *handshake);
}
