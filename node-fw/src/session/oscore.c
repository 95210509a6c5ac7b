#include "session/oscore.h"

#include <string.h>

#include "session/encrypt0.h"
#include "sym/hmac.h"
#include "wire/cbor.h"

#define VERSION 1
#define ALGORITHM_AES_CCM_16_64_128 10

#define FLAG_PIV_LENGTH 0x07
#define FLAG_KID 0x08
#define FLAG_KID_CONTEXT 0x10
#define FLAGS_RESERVED 0xe0

#define EXTERNAL_AAD_MAX (7 + MK_OSCORE_ID_MAX + MK_OSCORE_PIV_MAX)

static mk_span id_of(const mk_oscore_party *party)
{
    return mk_span_of(party->id, party->id_length);
}

/* The length tells a key from the common IV. */
static void expand(uint8_t *out, uint8_t length, const mk_hmac_key *prk, mk_span id,
                   mk_span id_context)
{
    static const MOTEKEY_ROM uint8_t key_type[] = {MK_CBOR_TEXT | 3, 'K', 'e', 'y'};
    static const MOTEKEY_ROM uint8_t iv_type[] = {MK_CBOR_TEXT | 2, 'I', 'V'};
    uint8_t storage[9 + MK_OSCORE_ID_MAX + MK_OSCORE_ID_CONTEXT_MAX];
    mk_writer writer;

    mk_writer_init(&writer, storage, sizeof storage);
    mk_write_byte(&writer, MK_CBOR_ARRAY | 5);
    mk_cbor_write_bytes(&writer, id);
    if (id_context.data == NULL) {
        mk_write_byte(&writer, MK_CBOR_NULL);
    } else {
        mk_cbor_write_bytes(&writer, id_context);
    }
    mk_write_byte(&writer, ALGORITHM_AES_CCM_16_64_128);
    if (length == MK_CCM_KEY_BYTES) {
        mk_write_rom(&writer, key_type, sizeof key_type);
    } else {
        mk_write_rom(&writer, iv_type, sizeof iv_type);
    }
    mk_write_byte(&writer, length);

    const mk_span info = mk_written(&writer);
    mk_hkdf_expand(out, length, prk, &info, 1);
}

static MK_OUT_OF_LINE void derive_party(mk_oscore_party *party, const mk_hmac_key *prk, mk_span id,
                                        mk_span id_context)
{
    mk_xor(party->id, id.data, id.length);
    party->id_length = (uint8_t)id.length;
    expand(party->key, MK_CCM_KEY_BYTES, prk, id, id_context);
}

motekey_status mk_oscore_derive(mk_oscore *context, mk_span master_secret, mk_span master_salt,
                                mk_span id_context, mk_span sender_id, mk_span recipient_id)
{
    mk_hmac_key prk;

    memset(context, 0, sizeof *context);
    /* Equal ids would give both directions one key and one set of nonces. */
    if (sender_id.length > MK_OSCORE_ID_MAX || recipient_id.length > MK_OSCORE_ID_MAX ||
        id_context.length > MK_OSCORE_ID_CONTEXT_MAX ||
        master_salt.length > MK_SHA256_BLOCK_BYTES || mk_span_equal_var(sender_id, recipient_id)) {
        return MOTEKEY_ERR_MALFORMED;
    }
    mk_hkdf_extract(&prk, master_salt, master_secret);
    derive_party(&context->sender, &prk, sender_id, id_context);
    derive_party(&context->recipient, &prk, recipient_id, id_context);
    expand(context->common_iv, MK_CCM_NONCE_BYTES, &prk, mk_span_of(NULL, 0), id_context);
    mk_wipe(&prk, sizeof prk);
    return MOTEKEY_OK;
}

mk_span mk_oscore_partial_iv(uint8_t buffer[4], uint32_t sequence)
{
    size_t zeros = 0;

    mk_store_be32(buffer, sequence);
    while (zeros < 3 && buffer[zeros] == 0) {
        zeros++;
    }
    return mk_span_of(buffer + zeros, 4 - zeros);
}

void mk_oscore_write_option(mk_writer *writer, const mk_oscore_option *option)
{
    const uint8_t flags =
        (uint8_t)(option->partial_iv.length | (option->kid.data != NULL ? FLAG_KID : 0) |
                  (option->kid_context.data != NULL ? FLAG_KID_CONTEXT : 0));

    if (flags != 0) {
        mk_write_byte(writer, flags);
    }
    mk_write(writer, option->partial_iv);
    if (flags & FLAG_KID_CONTEXT) {
        mk_write_byte(writer, (uint8_t)option->kid_context.length);
        mk_write(writer, option->kid_context);
    }
    mk_write(writer, option->kid);
}

motekey_status mk_oscore_parse_option(mk_span value, mk_oscore_option *option)
{
    mk_reader reader;

    memset(option, 0, sizeof *option);
    if (value.length == 0) {
        return MOTEKEY_OK;
    }
    mk_reader_init(&reader, value);
    const uint8_t flags = mk_read_byte(&reader);
    if (flags & FLAG_PIV_LENGTH) {
        option->partial_iv = mk_read(&reader, flags & FLAG_PIV_LENGTH);
    }
    if (flags & FLAG_KID_CONTEXT) {
        option->kid_context = mk_read(&reader, mk_read_byte(&reader));
    }
    if (flags & FLAG_KID) {
        option->kid = mk_read(&reader, reader.left);
    }
    if (flags == 0 || flags & FLAGS_RESERVED || reader.failed || reader.left > 0 ||
        option->partial_iv.length > MK_OSCORE_PIV_MAX) {
        return MOTEKEY_ERR_MALFORMED;
    }
    return MOTEKEY_OK;
}

typedef struct {
    uint8_t nonce[MK_CCM_NONCE_BYTES];
    uint8_t aad[MK_ENCRYPT0_OVERHEAD + EXTERNAL_AAD_MAX];
} cipher_inputs;

/* Returns the additional data. With no `response_piv`, the nonce is the request's. */
static mk_span prepare_cipher(cipher_inputs *inputs, const mk_oscore *context,
                              const mk_oscore_party *client, mk_span request_piv,
                              mk_span response_piv)
{
    static const MOTEKEY_ROM uint8_t start[] = {
        MK_CBOR_ARRAY | 5,
        VERSION,
        MK_CBOR_ARRAY | 1,
        ALGORITHM_AES_CCM_16_64_128,
    };
    const mk_oscore_party *server =
        client == &context->sender ? &context->recipient : &context->sender;
    const mk_oscore_party *owner = response_piv.length > 0 ? server : client;
    const mk_span piv = response_piv.length > 0 ? response_piv : request_piv;
    uint8_t storage[EXTERNAL_AAD_MAX];
    mk_writer external;
    mk_writer aad;

    memcpy(inputs->nonce, context->common_iv, MK_CCM_NONCE_BYTES);
    inputs->nonce[0] ^= owner->id_length;
    mk_xor(inputs->nonce + 1 + MK_OSCORE_ID_MAX - owner->id_length, owner->id, owner->id_length);
    mk_xor(inputs->nonce + MK_CCM_NONCE_BYTES - piv.length, piv.data, piv.length);

    mk_writer_init(&external, storage, sizeof storage);
    mk_write_rom(&external, start, sizeof start);
    mk_cbor_write_bytes(&external, id_of(client));
    mk_cbor_write_bytes(&external, request_piv);
    mk_write_byte(&external, MK_CBOR_BYTES); /* no class I options */
    mk_writer_init(&aad, inputs->aad, sizeof inputs->aad);
    mk_encrypt0_write_aad(&aad, mk_written(&external));
    return mk_written(&aad);
}

static void seal(const mk_oscore *context, const mk_oscore_party *client, mk_span request_piv,
                 mk_span response_piv, uint8_t *text, size_t length)
{
    cipher_inputs inputs;
    const mk_span aad = prepare_cipher(&inputs, context, client, request_piv, response_piv);

    mk_ccm_seal(context->sender.key, inputs.nonce, aad, text, length);
}

static motekey_status unseal(const mk_oscore *context, const mk_oscore_party *client,
                             mk_span request_piv, mk_span response_piv, uint8_t *text,
                             size_t length)
{
    cipher_inputs inputs;
    const mk_span aad = prepare_cipher(&inputs, context, client, request_piv, response_piv);

    return mk_ccm_open(context->recipient.key, inputs.nonce, aad, text, length);
}

void mk_oscore_seal_request(const mk_oscore *context, mk_span request_piv, uint8_t *text,
                            size_t length)
{
    seal(context, &context->sender, request_piv, mk_span_of(NULL, 0), text, length);
}

motekey_status mk_oscore_open_request(const mk_oscore *context, mk_span request_piv, uint8_t *text,
                                      size_t length)
{
    return unseal(context, &context->recipient, request_piv, mk_span_of(NULL, 0), text, length);
}

void mk_oscore_seal_response(const mk_oscore *context, mk_span request_piv, mk_span response_piv,
                             uint8_t *text, size_t length)
{
    seal(context, &context->recipient, request_piv, response_piv, text, length);
}

motekey_status mk_oscore_open_response(const mk_oscore *context, mk_span request_piv,
                                       mk_span response_piv, uint8_t *text, size_t length)
{
    return unseal(context, &context->sender, request_piv, response_piv, text, length);
}
