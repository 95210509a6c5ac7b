#include "conversation.h"

#include <pb_decode.h>

#include "base/crc32.h"
#include "curve_memo.h"
#include "motekey.pb.h"
#include "node/payload.h"
#include "wire/cbor.h"

#define CHANGED 0x44
#define HEAD_BYTES 8 /* of the node's requests: the header and the token */
#define TEXT_MAX 128 /* of message 2 or 4, as the node limits it */
#define SEEN(type) (1u << MOTEKEY_EVENT_##type)
#define TRUSTING_EVENTS                                                                            \
    (SEEN(ESTABLISHED) | SEEN(ACKNOWLEDGED) | SEEN(REJECTED) | SEEN(COMMAND) | SEEN(GATEWAY_KEY))

extern const mk_span identities, gateway_key, gateway_credential;

conversation talk;

static const mk_span nothing = {NULL, 0};

static const mk_session *session_in_use(void)
{
    return node.state.handshake.phase == MK_HANDSHAKE_CONFIRMING
               ? &node.state.handshake.work.outcome.session
               : &node.state.session;
}

static mk_oscore gateways_context(void)
{
    mk_oscore context = session_in_use()->oscore;

    context.sender = context.recipient;
    context.recipient = session_in_use()->oscore.sender;
    return context;
}

/* False unless the last request is under OSCORE. */
static bool split_request(mk_oscore_option *option, mk_span *ciphertext)
{
    mk_reader reader;

    mk_reader_init(&reader,
                   mk_span_of(talk.request + HEAD_BYTES, talk.request_length - HEAD_BYTES));
    const uint8_t head = mk_read_byte(&reader);
    if (head >> 4 != MK_COAP_OPTION_OSCORE) {
        return false;
    }
    assert(mk_oscore_parse_option(mk_read(&reader, head & 15), option) == MOTEKEY_OK);
    const bool combined = reader.next[0] == (MK_COAP_OPTION_EDHOC - MK_COAP_OPTION_OSCORE) << 4;
    mk_coap_body rest;
    mk_read(&reader, combined);
    while (reader.next[0] != MK_COAP_PAYLOAD_MARKER) { /* an Echo, which has a long delta */
        const uint8_t length = mk_read(&reader, 2).data[0] & 15;
        mk_read(&reader, length + (length == 13 ? mk_read_byte(&reader) : 0));
    }
    assert(mk_coap_read_body(&reader, &rest));
    mk_reader_init(&reader, rest.payload);
    if (combined) {
        mk_cbor_read_bytes(&reader);
    }
    *ciphertext = mk_read(&reader, reader.left);
    assert(ciphertext->length > MK_CCM_TAG_BYTES);
    return true;
}

/* A protected request must open, and its nonce must have sealed nothing else. */
static void check_request(void)
{
    const size_t capacity = sizeof talk.sealed / sizeof *talk.sealed;
    const mk_oscore context = gateways_context();
    mk_oscore_option option;
    mk_span ciphertext;

    if (!split_request(&option, &ciphertext)) {
        return;
    }
    uint8_t *name = exact_copy(option.partial_iv, MK_CCM_KEY_BYTES);
    memcpy(name + option.partial_iv.length, context.recipient.key, MK_CCM_KEY_BYTES);
    const uint32_t nonce = mk_crc32(name, option.partial_iv.length + MK_CCM_KEY_BYTES);
    const uint32_t text = mk_crc32(ciphertext.data, ciphertext.length);
    for (size_t i = 0; i < talk.sealed_count && i < capacity; i++) {
        if (talk.sealed[i].nonce == nonce) {
            assert(talk.sealed[i].text == text);
            return;
        }
    }
    talk.sealed[talk.sealed_count % capacity].nonce = nonce;
    talk.sealed[talk.sealed_count++ % capacity].text = text;
    assert(mk_oscore_open_request(&context, option.partial_iv, exact_copy(ciphertext, 0),
                                  ciphertext.length - MK_CCM_TAG_BYTES) == MOTEKEY_OK);
}

/* Polls until the node is idle. Gives a bit for each type of event. */
static unsigned run_node(void)
{
    char line[MOTEKEY_DESCRIPTION_MAX];
    motekey_event event;
    unsigned seen = 0;

    for (unsigned polls = 0; !(seen & SEEN(IDLE)); polls++) {
        assert(polls < 100);
        motekey_poll(&node.storage, talk.now_ms, &event);
        motekey_describe(&event, line);
        seen |= 1u << event.type;
        if (event.type == MOTEKEY_EVENT_TRANSMIT && event.length > MK_COAP_HEADER_BYTES) {
            assert(event.length <= MOTEKEY_DATAGRAM_MAX);
            memcpy(talk.request, event.data, event.length);
            talk.request_length = event.length;
            check_request();
        } else if (event.type == MOTEKEY_EVENT_ACKNOWLEDGED ||
                   event.type == MOTEKEY_EVENT_REJECTED) {
            talk.unsettled -= event.number;
        } else if (event.type == MOTEKEY_EVENT_COMMAND) {
            assert(event.length <= MOTEKEY_PAYLOAD_MAX && event.number != 0);
        }
    }
    assert(event.wait_ms > 0 && node.state.queue.count == talk.unsettled);
    return seen;
}

static unsigned deliver(mk_span datagram)
{
    motekey_receive(&node.storage, exact_copy(datagram, 0), datagram.length, talk.now_ms);
    return run_node();
}

static mk_writer begin_response(uint8_t type, uint8_t code, size_t room)
{
    mk_writer response;

    room += HEAD_BYTES + 64;
    mk_writer_init(&response, exact_copy(nothing, room), room);
    mk_write(&response, mk_span_of(talk.request, code == 0 ? MK_COAP_HEADER_BYTES : HEAD_BYTES));
    response.data[0] = (uint8_t)(0x40 | type << 4 | (response.length - MK_COAP_HEADER_BYTES));
    response.data[1] = code;
    return response;
}

static unsigned respond(uint8_t type, mk_span bytes)
{
    mk_reader reader;

    mk_reader_init(&reader, bytes);
    mk_writer response = begin_response(type, mk_read_byte(&reader), bytes.length);
    mk_write(&response, mk_read(&reader, reader.left));
    return deliver(mk_written(&response));
}

static unsigned respond_with_edhoc(mk_span g_y, mk_span ciphertext)
{
    mk_writer response = begin_response(MK_COAP_ACK, CHANGED, ciphertext.length);

    mk_write_byte(&response, MK_COAP_PAYLOAD_MARKER);
    mk_cbor_write_head(&response, MK_CBOR_BYTES, (uint16_t)(g_y.length + ciphertext.length));
    mk_write(&response, g_y);
    mk_write(&response, ciphertext);
    return deliver(mk_written(&response));
}

/* Writes over `fields->signature_or_mac`. True if the proof is then right. */
static bool prove(mk_edhoc edhoc, const mk_edhoc_plaintext *fields)
{
    const bool signs = mk_edhoc_signs(edhoc.method, MK_EDHOC_MESSAGE_2);
    static const uint8_t zeros[MK_SIGNATURE_BYTES];
    const mk_span given = fields->signature_or_mac;
    const bool right = memcmp(given.data, zeros, given.length) == 0;
    uint8_t proof[MK_SIGNATURE_BYTES];
    mk_pk_job job = {0};

    if (!signs) {
        mk_pk_start_ecdh(&job, gateway_key.data, node.state.handshake.value.g_x);
        assert(finish_job(&job, proof) == MOTEKEY_OK);
        mk_edhoc_mix_static(&edhoc, MK_EDHOC_MESSAGE_2, mk_span_of(proof, MK_CURVE_BYTES));
    }
    mk_edhoc_authenticate(&edhoc, MK_EDHOC_MESSAGE_2, fields, gateway_credential, proof);
    if (signs) {
        mk_pk_start_sign(&job, gateway_key.data, mk_span_of(proof, MK_SHA256_BYTES), NULL);
        assert(finish_job(&job, proof) == MOTEKEY_OK);
    }
    mk_xor((uint8_t *)given.data, proof, given.length);
    return right;
}

/* The node goes on if, and only if, the message is well formed and from the key that it trusts. */
static unsigned send_message_2(mk_span plaintext)
{
    static const uint8_t y[MK_CURVE_BYTES] = {0x11, 0x22, 0x33};
    const mk_trust *trust = &node.state.endpoint.trust;
    uint8_t *text = exact_copy(plaintext, 0);
    mk_edhoc edhoc = node.state.handshake.edhoc;
    uint8_t g_y[MK_POINT_BYTES];
    uint8_t g_xy[MK_CURVE_BYTES];
    mk_edhoc_plaintext fields;
    mk_pk_job job = {0};

    mk_pk_start_keygen(&job, y);
    assert(finish_job(&job, g_y) == MOTEKEY_OK);
    mk_pk_start_ecdh(&job, y, node.state.handshake.value.g_x);
    assert(finish_job(&job, g_xy) == MOTEKEY_OK);
    mk_edhoc_mix_ephemeral(&edhoc, mk_span_of(g_y, MK_CURVE_BYTES), mk_span_of(g_xy, sizeof g_xy));

    const motekey_status status = mk_edhoc_parse_plaintext(
        mk_span_of(text, plaintext.length), MK_EDHOC_MESSAGE_2,
        mk_edhoc_signs(edhoc.method, MK_EDHOC_MESSAGE_2) ? MK_SIGNATURE_BYTES : MK_EDHOC_MAC_BYTES,
        &fields);
    const bool good = status != MOTEKEY_ERR_MALFORMED && prove(edhoc, &fields) &&
                      status == MOTEKEY_OK && plaintext.length <= TEXT_MAX &&
                      mk_span_equal_var(mk_trust_gateway_credential(trust), gateway_credential) &&
                      mk_span_equal_var(fields.kid, mk_trust_gateway_kid(trust)) &&
                      fields.c_r.length <= MK_OSCORE_ID_MAX &&
                      !mk_span_equal_var(fields.c_r, mk_span_of(&node.state.handshake.c_i, 1));
    mk_edhoc_crypt_2(&edhoc, text, plaintext.length);
    const unsigned seen =
        respond_with_edhoc(mk_span_of(g_y, MK_CURVE_BYTES), mk_span_of(text, plaintext.length));
    assert(good == node.state.handshake.c_r_known);
    return seen;
}

static unsigned send_message_4(const step *next)
{
    uint8_t *text = exact_copy(next->bytes, MK_CCM_TAG_BYTES);
    const size_t length = next->bytes.length + MK_CCM_TAG_BYTES;

    mk_edhoc_seal(&node.state.handshake.edhoc, MK_EDHOC_MESSAGE_4, text, next->bytes.length);
    const bool good = !tamper(text, length, next->flags) && length <= TEXT_MAX &&
                      mk_edhoc_parse_ead(next->bytes, NULL) == MOTEKEY_OK;
    const unsigned seen = respond_with_edhoc(nothing, mk_span_of(text, length));
    assert(good == (node.state.handshake.phase == MK_HANDSHAKE_CONFIRMING));
    return seen;
}

/* Where nanopb's table-driven decoder takes a downlink, the node's own must read the same. */
static void check_downlink(mk_span payload)
{
    motekey_wire_Downlink theirs = motekey_wire_Downlink_init_zero;
    pb_istream_t stream = pb_istream_from_buffer(payload.data, payload.length);
    mk_downlink ours;
    const bool parsed = mk_payload_parse_downlink(payload, &ours);

    assert(!parsed ||
           (is_within(ours.command, payload) && is_within(ours.next_gateway_credential, payload)));
    if (pb_decode(&stream, motekey_wire_Downlink_fields, &theirs)) {
        assert(parsed && ours.rekey == theirs.rekey && ours.command_id == theirs.command.id);
        assert(mk_span_equal_var(
            ours.command, mk_span_of(theirs.command.payload.bytes, theirs.command.payload.size)));
        assert(mk_span_equal_var(
            ours.next_gateway_credential,
            mk_span_of(theirs.next_gateway_credential.bytes, theirs.next_gateway_credential.size)));
    }
}

/* Items are acknowledged if, and only if, an authentic response says so. */
static void send_protected(const step *next, mk_span request_piv)
{
    static const uint8_t own_piv[MK_OSCORE_PIV_MAX] = {1, 2, 3, 4, 5};
    const mk_oscore_option option = {.partial_iv = {own_piv, (next->flags & 7) % 6}};
    const mk_oscore context = gateways_context();
    const size_t length = next->bytes.length + MK_CCM_TAG_BYTES;
    const bool carries_items = node.state.delivery.items > 0;
    uint8_t *text = exact_copy(next->bytes, MK_CCM_TAG_BYTES);
    uint8_t storage[1 + MK_OSCORE_PIV_MAX];
    mk_coap_body body;
    mk_reader reader;
    mk_writer value;

    mk_reader_init(&reader, next->bytes);
    const bool success = MK_COAP_CLASS(mk_read_byte(&reader)) == MK_COAP_SUCCESS &&
                         mk_coap_read_body(&reader, &body);
    if (success) {
        check_downlink(exact(body.payload));
    }
    mk_oscore_seal_response(&context, request_piv, option.partial_iv, text, next->bytes.length);
    const bool tampered = tamper(text, length, next->flags);
    mk_writer_init(&value, storage, sizeof storage);
    mk_oscore_write_option(&value, &option);
    mk_writer response = begin_response(MK_COAP_ACK, CHANGED, length);
    mk_coap_write_option(&response, MK_COAP_OPTION_OSCORE, mk_written(&value));
    mk_write_byte(&response, MK_COAP_PAYLOAD_MARKER);
    mk_write(&response, mk_span_of(text, length));

    const bool usable = !tampered && response.length <= MOTEKEY_DATAGRAM_MAX;
    const unsigned seen = deliver(mk_written(&response));
    assert(usable || seen == SEEN(IDLE));
    assert((usable && success && carries_items) == !!(seen & SEEN(ACKNOWLEDGED)));
}

static void queue(const step *next)
{
    const motekey_value value = {"n", next->flags - 128, -1};
    const mk_span bytes = next->bytes;

    if (next->flags % 4 == 0) {
        talk.unsettled += motekey_send_reading(&node.storage, &value, 1, bytes.data, bytes.length,
                                               talk.now_ms) == MOTEKEY_OK;
    } else if (next->flags % 4 == 1) {
        talk.unsettled += motekey_send_data(&node.storage, bytes.data, bytes.length) == MOTEKEY_OK;
    } else if (next->flags % 4 == 2) {
        motekey_check_in(&node.storage);
    } else {
        motekey_rekey(&node.storage);
    }
}

void take_step(const step *next, uint8_t actions)
{
    const bool waiting = node.state.handshake.phase == MK_HANDSHAKE_WAITING;
    const uint8_t action = next->action % actions;
    const mk_oscore before = node.state.session.oscore;
    mk_oscore_option option;
    mk_span ciphertext;
    unsigned seen = 0;

    if (action == DATAGRAM) {
        seen = deliver(next->bytes);
    } else if (action == RESPONSE) {
        seen = respond(next->flags & 3, next->bytes);
    } else if (action == PROTECTED && node.state.endpoint.exchange.state != MK_EXCHANGE_IDLE &&
               split_request(&option, &ciphertext)) {
        send_protected(next, exact(option.partial_iv));
        return;
    } else if (action == WAIT) {
        talk.now_ms += (uint32_t)next->flags * next->flags * next->flags;
        seen = run_node();
    } else if (action == QUEUE) {
        queue(next);
        seen = run_node();
    } else if (action == MESSAGE_2 && waiting && !node.state.handshake.c_r_known) {
        seen = send_message_2(next->bytes);
    } else if (action == MESSAGE_4 && waiting && node.state.handshake.c_r_known) {
        seen = send_message_4(next);
    }
    /* Only a protected response can change the session, or be believed. */
    assert(!(seen & TRUSTING_EVENTS) &&
           memcmp(&before, &node.state.session.oscore, sizeof before) == 0);
}

void begin_conversation(uint8_t setup)
{
    mk_reader reader;

    /* Pairs of an image and its first record: each method, with a table and without. */
    memset(&talk, 0, sizeof talk);
    flash = (fake_flash){0};
    mk_reader_init(&reader, identities);
    for (unsigned i = 0; i <= (setup & 7u) % 6; i++) {
        talk.identity = mk_cbor_read_bytes(&reader);
        memcpy(flash.banks[0], mk_cbor_read_bytes(&reader).data, MOTEKEY_BANK_BYTES);
    }
    static _Alignas(4) uint8_t aligned[8192];
    assert(talk.identity.length <= sizeof aligned);
    talk.identity.data = memcpy(aligned, talk.identity.data, talk.identity.length);
    assert(boot(talk.identity, (setup >> 3 & 3) * MOTEKEY_OPTION_SEQUENTIAL) == MOTEKEY_OK);
    talk.now_ms = 2000;
    assert(run_node() & SEEN(TRANSMIT));
}

void end_conversation(void)
{
    const mk_span trusted = exact(mk_trust_gateway_credential(&node.state.endpoint.trust));
    uint8_t point[MK_POINT_BYTES] = {0};

    if (!mk_span_equal_var(trusted, gateway_credential)) {
        mk_trust_gateway_point(&node.state.endpoint.trust, point);
        assert(mk_pk_point_valid(point) && boot(talk.identity, 0) == MOTEKEY_OK);
        assert(mk_span_equal_var(trusted, mk_trust_gateway_credential(&node.state.endpoint.trust)));
    }
}
