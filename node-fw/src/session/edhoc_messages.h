/* The formats of EDHOC (RFC 9528), strict about deterministic CBOR. Spans point into the input. */
#ifndef MK_EDHOC_MESSAGES_H
#define MK_EDHOC_MESSAGES_H

#include "wire/buffer.h"

#define MK_EDHOC_METHOD_SIGNATURE 0
#define MK_EDHOC_METHOD_INITIATOR_SIGNS 1 /* and the responder uses static DH */
#define MK_EDHOC_METHOD_STATIC_DH 3

/* The non-critical EAD_1 item whose value is the kid of the gateway key that a node trusts. */
#define MK_EDHOC_EAD_KEY_HINT 32768L

typedef struct {
    int32_t method;
    int32_t suite;            /* the selected one */
    uint16_t preferred_count; /* how many suites the initiator would rather have */
    mk_span preferred;        /* those, as CBOR integers; not read if there are none */
    mk_span g_x;
    mk_span c_i;
    mk_span key_hint; /* data is NULL when there is none */
} mk_edhoc_message_1;

/* PLAINTEXT_2, or PLAINTEXT_3, which has no c_r. Credentials are named by kid only. */
typedef struct {
    mk_span c_r;
    mk_span kid;
    mk_span signature_or_mac;
    mk_span ead; /* encoded */
} mk_edhoc_plaintext;

typedef enum {
    MK_EDHOC_MESSAGE_2 = 2,
    MK_EDHOC_MESSAGE_3 = 3,
    MK_EDHOC_MESSAGE_4 = 4
} mk_edhoc_stage;

/* Does the sender of message 2 or 3 sign? Otherwise it uses static DH. */
static inline bool mk_edhoc_signs(uint8_t method, mk_edhoc_stage stage)
{
    return (method & (stage == MK_EDHOC_MESSAGE_2 ? 1 : 2)) == 0;
}

/* A connection id or a kid: one byte that encodes a CBOR integer stands for itself. */
bool mk_edhoc_id_is_compact(mk_span id);
void mk_edhoc_write_id(mk_writer *writer, mk_span id);
mk_span mk_edhoc_read_id(mk_reader *reader);

/* The parsers give MOTEKEY_ERR_MALFORMED, or MOTEKEY_ERR_UNSUPPORTED for a critical EAD item. */
void mk_edhoc_write_message_1(mk_writer *writer, const mk_edhoc_message_1 *message);
motekey_status mk_edhoc_parse_message_1(mk_span bytes, mk_edhoc_message_1 *message);

/* Messages 2, 3 and 4 are each one byte string; this gives its content. */
motekey_status mk_edhoc_parse_envelope(mk_span bytes, mk_span *content);

void mk_edhoc_write_plaintext(mk_writer *writer, mk_edhoc_stage stage,
                              const mk_edhoc_plaintext *plaintext);

/* `proof_length` is the length that the method and suite require of signature_or_mac. */
motekey_status mk_edhoc_parse_plaintext(mk_span bytes, mk_edhoc_stage stage, size_t proof_length,
                                        mk_edhoc_plaintext *plaintext);

/* Checks encoded EAD items, such as PLAINTEXT_4. `key_hint` may be NULL. */
motekey_status mk_edhoc_parse_ead(mk_span bytes, mk_span *key_hint);

#endif
