#include "node/delivery.h"

#include <string.h>

#include "node/errand.h"
#include "node/log.h"
#include "node/payload.h"
#include "node/schedule.h"
#include "node/shorthand.h"
#include "wire/cbor.h"

/* Far inside what one AES-CCM key may protect. */
#define REKEY_AT_SEQUENCE (UINT32_C(1) << 20)
#define ECHOES_MAX 2

static bool confirming(const mk_node *node)
{
    return node->handshake.phase == MK_HANDSHAKE_CONFIRMING;
}

static MK_OUT_OF_LINE mk_session *session_in_use(mk_node *node)
{
    return confirming(node) ? &node->handshake.work.outcome.session : &node->session;
}

/* Writes as many readings as fit and as follow one another. */
static void write_uplink(mk_node *node, mk_writer *text)
{
    mk_delivery *delivery = &node->delivery;
    mk_uplink uplink = {{delivery->epoch, MK_EPOCH_BYTES},
                        node->queue.first_sequence,
                        0,
                        {NULL, 0},
                        mk_tally_lost(&node->tally)};
    uint16_t position = 0;
    mk_item item;

    if (delivery->check_in != 0) {
        delivery->check_in = MK_CHECK_IN_SENT;
    }
    if (!delivery->has_epoch) {
        mk_export_epoch(&session_in_use(node)->prk_exporter, delivery->epoch);
        delivery->has_epoch = true;
    }
    if (delivery->confirm_command) {
        uplink.confirmed_command = delivery->command_id;
    }
    if (delivery->confirm_gateway_key) {
        uplink.stored_gateway_kid = mk_trust_gateway_kid(&node->endpoint.trust);
    }
    if (MK_HOOKED(mk_logger) && mk_logger->write(node, text, &uplink)) {
        return;
    }
    mk_uplink_begin(node, text, &uplink);
    while (mk_queue_next(&node->queue, &position, &item) && item.kind == MK_ITEM_READING &&
           mk_uplink_add(node, text, item.bytes, node->schedule.uptime_s - item.queued_at_s)) {
        delivery->items++;
    }
}

static void write_plaintext(mk_node *node, mk_writer *text)
{
    const uint8_t paths[] = {'d', 'a', 't', 'a', 'r'};
    mk_delivery *delivery = &node->delivery;
    uint16_t position = 0;
    mk_item item;

    delivery->posting_data =
        mk_queue_next(&node->queue, &position, &item) && item.kind == MK_ITEM_DATA;
    delivery->items = delivery->posting_data;
    mk_write_byte(text, MK_COAP_POST);
    mk_coap_write_option(text, MK_COAP_OPTION_URI_PATH,
                         delivery->posting_data ? mk_span_of(paths, 4) : mk_span_of(paths + 4, 1));
    if (delivery->echo_length > 0 && !confirming(node)) {
        mk_coap_write_option(text, MK_COAP_OPTION_ECHO - MK_COAP_OPTION_URI_PATH,
                             mk_span_of(delivery->echo, delivery->echo_length));
    }
    mk_write_byte(text, MK_COAP_PAYLOAD_MARKER);
    if (delivery->posting_data) {
        mk_write(text, item.bytes);
    } else {
        write_uplink(node, text);
    }
}

void mk_delivery_send(mk_node *node)
{
    const mk_handshake_outcome *outcome = &node->handshake.work.outcome;
    const bool combined = confirming(node) && outcome->ciphertext_3_length > 0;
    mk_exchange *exchange = &node->endpoint.exchange;
    mk_session *session = session_in_use(node);
    uint8_t storage[1 + MK_OSCORE_PIV_MAX + MK_OSCORE_ID_MAX];
    uint8_t sequence[4];
    mk_oscore_option option;
    mk_writer writer;

    option.partial_iv = mk_oscore_partial_iv(sequence, session->next_sequence++);
    option.kid_context = mk_span_of(NULL, 0);
    option.kid = mk_span_of(session->oscore.sender.id, session->oscore.sender.id_length);
    mk_writer_init(&writer, storage, sizeof storage);
    mk_oscore_write_option(&writer, &option);
    mk_exchange_begin(exchange);
    mk_coap_write_option(&exchange->writer, MK_COAP_OPTION_OSCORE, mk_written(&writer));
    if (combined) {
        mk_coap_write_option(&exchange->writer, MK_COAP_OPTION_EDHOC - MK_COAP_OPTION_OSCORE,
                             mk_span_of(NULL, 0));
    }
    mk_writer *payload =
        mk_exchange_payload(exchange, combined ? MK_COAP_OPTION_EDHOC : MK_COAP_OPTION_OSCORE);
    if (combined) {
        mk_cbor_write_bytes(payload,
                            mk_span_of(outcome->ciphertext_3, outcome->ciphertext_3_length));
    }
    mk_writer_init(&writer, payload->data + payload->length,
                   payload->capacity - payload->length - MK_CCM_TAG_BYTES);
    if (!MK_HOOKED(mk_errands) || !mk_errands->write(node, &writer)) {
        write_plaintext(node, &writer);
    }
    mk_oscore_seal_request(&session->oscore, option.partial_iv, writer.data, writer.length);
    mk_reserve(payload, writer.length + MK_CCM_TAG_BYTES);
    mk_exchange_send(exchange, &node->endpoint.pool, MK_EXCHANGE_SENDING);

    if (session->next_sequence >= REKEY_AT_SEQUENCE) {
        node->schedule.rekey = true;
    }
    if (session->next_sequence == UINT32_MAX) {
        node->established = false;
    }
}

static void take_command(mk_node *node, const mk_downlink *downlink)
{
    mk_delivery *delivery = &node->delivery;

    delivery->confirm_command = true;
    if (downlink->command_id != delivery->command_id) {
        delivery->command_id = downlink->command_id;
        delivery->command_length = (uint8_t)downlink->command.length;
        memset(delivery->command, 0, sizeof delivery->command);
        mk_xor(delivery->command, downlink->command.data, downlink->command.length);
        delivery->check_in = MK_CHECK_IN_WANTED;
        mk_notify(node, MOTEKEY_EVENT_COMMAND, MOTEKEY_OK, downlink->command_id);
    }
}

static void take_gateway_key(mk_node *node, mk_span credential)
{
    mk_endpoint *endpoint = &node->endpoint;
    motekey_status status = MOTEKEY_OK;

    if (!mk_span_equal_var(credential, mk_trust_gateway_credential(&endpoint->trust))) {
        status = mk_trust_rotate(&endpoint->trust, &endpoint->port, &endpoint->pool.generator,
                                 credential);
        if (status == MOTEKEY_OK) {
            node->delivery.check_in = MK_CHECK_IN_WANTED;
        }
        mk_notify(node, MOTEKEY_EVENT_GATEWAY_KEY, status, 0);
    }
    node->delivery.confirm_gateway_key = status == MOTEKEY_OK;
}

static void take_downlink(mk_node *node, mk_span payload)
{
    mk_downlink downlink;

    if (!mk_payload_parse_downlink(payload, &downlink)) {
        node->last_error = MOTEKEY_ERR_MALFORMED;
        return;
    }
    if (downlink.next_gateway_credential.length > 0) {
        take_gateway_key(node, downlink.next_gateway_credential);
    }
    if (downlink.command_id != 0) {
        take_command(node, &downlink);
    }
    node->schedule.rekey |= downlink.rekey;
}

/* The gateway has given its last word on the request: stored, or never to be. */
static void settle(mk_node *node, bool stored, mk_span payload)
{
    mk_delivery *delivery = &node->delivery;

    mk_queue_drop(&node->queue, delivery->items);
    node->schedule.delivery_failures = 0;
    node->schedule.delivery_wait_ms = 0;
    mk_delivery_announce(node, stored, delivery->items);
    if (!delivery->posting_data) {
        delivery->check_in &= MK_CHECK_IN_WANTED;
        delivery->confirm_command = false;
        delivery->confirm_gateway_key = false;
        if (MK_HOOKED(mk_logger)) {
            mk_logger->settle(node, stored, payload);
        }
        if (stored && MK_HOOKED(mk_shortener)) {
            mk_shortener->take(node, payload);
        }
        if (stored) {
            take_downlink(node, payload);
        }
    }
}

static MK_OUT_OF_LINE void take_authentic(mk_node *node, mk_span plaintext)
{
    mk_delivery *delivery = &node->delivery;
    mk_coap_body body;
    mk_reader reader;

    mk_exchange_end(&node->endpoint.exchange);
    if (confirming(node)) {
        mk_schedule_established(node);
    }
    node->schedule.session_doubted = false;
    delivery->echo_length = 0;
    if (MK_HOOKED(mk_errands) && mk_errands->take(node, plaintext)) {
        return;
    }

    mk_reader_init(&reader, plaintext);
    const uint8_t code = mk_read_byte(&reader);
    const bool well_formed = mk_coap_read_body(&reader, &body);
    if (well_formed && code == MK_COAP_UNAUTHORIZED && body.echo.data != NULL &&
        delivery->echoes++ < ECHOES_MAX) {
        memcpy(delivery->echo, body.echo.data, body.echo.length);
        delivery->echo_length = (uint8_t)body.echo.length;
        if (!delivery->posting_data) {
            delivery->check_in = MK_CHECK_IN_WANTED;
        }
        return;
    }
    delivery->echoes = 0;
    const bool stored = MK_COAP_CLASS(code) == MK_COAP_SUCCESS;
    const bool rejected = MK_COAP_CLASS(code) == MK_COAP_CLIENT_ERROR &&
                          code != MK_COAP_UNAUTHORIZED && code != MK_COAP_TOO_MANY_REQUESTS;
    if (well_formed && (stored || rejected)) {
        settle(node, stored, body.payload);
    } else {
        node->schedule.session_doubted = code == MK_COAP_UNAUTHORIZED;
        mk_schedule_failed(node, well_formed ? MOTEKEY_ERR_REFUSED : MOTEKEY_ERR_MALFORMED);
        node->schedule.delivery_wait_ms += body.max_age_s * UINT32_C(1000); /* RFC 8516, 4 */
    }
}

/* Out of line, so that its buffer is not on the stack of a caller that also polls. */
MK_OUT_OF_LINE void mk_delivery_receive(mk_node *node, const mk_response *response)
{
    const mk_session *session = session_in_use(node);
    const mk_span ciphertext = response->body.payload;
    uint8_t text[MOTEKEY_DATAGRAM_MAX];
    uint8_t sequence[4];
    mk_oscore_option option;

    if (response->body.oscore.data == NULL) {
        /* Anyone could have sent this, so it can delay a reading but never acknowledge one. */
        if (MK_COAP_CLASS(response->code) >= MK_COAP_CLIENT_ERROR) {
            node->schedule.session_doubted |= MK_COAP_CLASS(response->code) == MK_COAP_CLIENT_ERROR;
            mk_schedule_failed(node, MOTEKEY_ERR_REFUSED);
        }
        return;
    }
    if (ciphertext.length <= MK_CCM_TAG_BYTES ||
        mk_oscore_parse_option(response->body.oscore, &option) != MOTEKEY_OK) {
        return;
    }
    const size_t length = ciphertext.length - MK_CCM_TAG_BYTES;
    memcpy(text, ciphertext.data, ciphertext.length);
    if (mk_oscore_open_response(&session->oscore,
                                mk_oscore_partial_iv(sequence, session->next_sequence - 1),
                                option.partial_iv, text, length) == MOTEKEY_OK) {
        take_authentic(node, mk_span_of(text, length));
        mk_wipe(text, length);
    }
}
