/* Exposes the layers below the node: symmetric primitives, wire formats and the session core. */
#include "base/crc32.h"
#include "line_program.h"
#include "motekey/stream.h"
#include "session/edhoc.h"
#include "session/exports.h"
#include "session/oscore.h"
#include "sha1/sha1.h"
#include "sym/hmac.h"
#include "sym/random.h"
#include "wire/cbor.h"
#include "wire/coap.h"
#include "wire/credential.h"

static mk_edhoc edhoc;
static mk_oscore oscore;
static const mk_span nothing = {NULL, 0};

static void sha1(void)
{
    const mk_span first = take_bytes();
    const mk_span second = take_bytes();
    uint8_t digest[MK_SHA1_BYTES];
    mk_sha1 hash;

    mk_sha1_init(&hash);
    mk_sha1_update(&hash, first.data, first.length);
    mk_sha1_update(&hash, second.data, second.length);
    mk_sha1_final(&hash, digest);
    give_bytes(digest, sizeof digest);
}

static void sha256(void)
{
    const mk_span parts[] = {take_bytes(), nothing};
    const mk_span second = take_bytes();
    uint8_t digest[MK_SHA256_BYTES];
    mk_sha256 hash;

    mk_sha256_init(&hash);
    mk_sha256_update_parts(&hash, parts, 2);
    mk_sha256_update(&hash, second.data, second.length);
    mk_sha256_final(&hash, digest);
    give_bytes(digest, sizeof digest);
}

static void hkdf(void)
{
    const mk_span salt = take_bytes();
    const mk_span key = take_bytes();
    const mk_span info = take_bytes();
    const size_t length = take_number();
    uint8_t *out = scratch(nothing, length);
    mk_hmac_key prk;

    mk_hkdf_extract(&prk, salt, key);
    mk_hkdf_expand(out, length, &prk, &info, 1);
    give_bytes(out, length);
}

static void crc32(void)
{
    const mk_span data = take_bytes();
    give_number(mk_crc32(data.data, data.length));
}

static void stream(void)
{
    const mk_span key = take_bytes();
    const uint32_t offset = take_number();
    const mk_span data = take_bytes();
    uint8_t *text = scratch(data, data.length);

    give_number(motekey_stream_crypt(key.data, key.length, offset, text, data.length));
    give_bytes(text, data.length);
}

static void generate(void)
{
    mk_random random;

    mk_random_start(&random, take_bytes().data);
    mk_random_ratchet(&random, take_bytes());
    for (int i = 0; i < 2; i++) {
        uint8_t out[40];
        mk_random_bytes(&random, out, sizeof out);
        give_bytes(out, sizeof out);
    }
}

/* Takes a flag and a text: a plaintext to seal, or a ciphertext to open. */
typedef struct {
    bool sealing;
    uint8_t *text;
    size_t length;
} aead_text;

static aead_text take_text(void)
{
    const bool sealing = take_number() != 0;
    const mk_span given = take_bytes();
    const size_t length = given.length - (sealing ? 0 : MK_CCM_TAG_BYTES);
    const aead_text text = {sealing, scratch(given, length + MK_CCM_TAG_BYTES), length};
    return text;
}

static void give_text(aead_text text, motekey_status status)
{
    give_number(status);
    give_bytes(text.text, text.length + (text.sealing ? MK_CCM_TAG_BYTES : 0));
}

static void ccm(void)
{
    const aead_text text = take_text();
    const uint8_t *key = take_bytes().data;
    const uint8_t *nonce = take_bytes().data;
    const mk_span aad = take_bytes();

    if (text.sealing) {
        mk_ccm_seal(key, nonce, aad, text.text, text.length);
    }
    give_text(text,
              text.sealing ? MOTEKEY_OK : mk_ccm_open(key, nonce, aad, text.text, text.length));
}

static void cbor_skip(void)
{
    mk_reader reader;

    mk_reader_init(&reader, take_bytes());
    mk_cbor_skip(&reader);
    give_number(!reader.failed);
    give_number((uint32_t)reader.left);
}

static void credential(void)
{
    mk_credential parsed;

    if (mk_credential_parse(take_bytes(), 32, &parsed)) {
        give_span(parsed.kid);
        give_span(parsed.x);
        give_span(parsed.y);
    }
}

static void coap(void)
{
    mk_coap_header header;
    mk_coap_body body;
    mk_reader reader;

    mk_reader_init(&reader, take_bytes());
    if (mk_coap_read_header(&reader, &header) && mk_coap_read_body(&reader, &body)) {
        give_span(header.token);
        give_span(body.oscore);
        give_span(body.echo);
        give_span(body.payload);
    }
}

/* Parses, and writes again. */
static void message_1(void)
{
    const mk_span bytes = take_bytes();
    mk_edhoc_message_1 message;
    mk_writer writer;
    const motekey_status status = mk_edhoc_parse_message_1(bytes, &message);

    give_number(status);
    if (status == MOTEKEY_OK) {
        mk_writer_init(&writer, scratch(nothing, bytes.length), bytes.length);
        mk_edhoc_write_message_1(&writer, &message);
        give_span(mk_written(&writer));
    }
}

static void envelope(void)
{
    mk_span content;
    give_number(mk_edhoc_parse_envelope(take_bytes(), &content));
    give_span(content);
}

static void begin(void)
{
    const uint8_t method = (uint8_t)take_number();
    mk_edhoc_begin(&edhoc, method, take_bytes());
}

static void mix_ephemeral(void)
{
    const mk_span g_y = take_bytes();
    mk_edhoc_mix_ephemeral(&edhoc, g_y, take_bytes());
}

static void mix_static(void)
{
    const mk_edhoc_stage stage = (mk_edhoc_stage)take_number();
    mk_edhoc_mix_static(&edhoc, stage, take_bytes());
}

/* Parses a plaintext; gives its proof, what that should prove, and the plaintext written again. */
static void authenticate(void)
{
    const mk_edhoc_stage stage = (mk_edhoc_stage)take_number();
    const mk_span bytes = take_bytes();
    const size_t proof_length = take_number();
    uint8_t expected[MK_SHA256_BYTES];
    mk_edhoc_plaintext fields;
    mk_writer writer;
    const motekey_status status = mk_edhoc_parse_plaintext(bytes, stage, proof_length, &fields);

    give_number(status);
    if (status == MOTEKEY_OK) {
        mk_edhoc_authenticate(&edhoc, stage, &fields, take_bytes(), expected);
        mk_writer_init(&writer, scratch(nothing, bytes.length), bytes.length);
        mk_edhoc_write_plaintext(&writer, stage, &fields);
        give_span(fields.signature_or_mac);
        give_bytes(expected, sizeof expected);
        give_span(mk_written(&writer));
    }
}

static void crypt_2(void)
{
    const mk_span given = take_bytes();
    uint8_t *text = scratch(given, given.length);

    mk_edhoc_crypt_2(&edhoc, text, given.length);
    give_bytes(text, given.length);
}

static void edhoc_aead(void)
{
    const aead_text text = take_text();
    const mk_edhoc_stage stage = (mk_edhoc_stage)take_number();

    if (text.sealing) {
        mk_edhoc_seal(&edhoc, stage, text.text, text.length);
    }
    give_text(text,
              text.sealing ? MOTEKEY_OK : mk_edhoc_open(&edhoc, stage, text.text, text.length));
}

static void advance(void)
{
    const mk_span plaintext = take_bytes();
    mk_edhoc_advance(&edhoc, plaintext, take_bytes());
}

static void finish(void)
{
    uint8_t prk_exporter[MK_SHA256_BYTES];
    uint8_t secret[MK_MASTER_SECRET_BYTES];
    uint8_t salt[MK_MASTER_SALT_BYTES];
    mk_hmac_key exporter;

    mk_edhoc_finish(&edhoc, prk_exporter);
    mk_hmac_prepare(&exporter, prk_exporter, sizeof prk_exporter);
    mk_export_oscore_master(&exporter, secret, salt);
    give_bytes(secret, sizeof secret);
    give_bytes(salt, sizeof salt);
    give_bytes((const uint8_t *)&edhoc, sizeof edhoc);
}

static void oscore_derive(void)
{
    mk_span in[5];

    for (size_t i = 0; i < 5; i++) {
        in[i] = take_bytes();
    }
    give_number(mk_oscore_derive(&oscore, in[0], in[1], in[2], in[3], in[4]));
    give_bytes(oscore.sender.key, MK_CCM_KEY_BYTES);
    give_bytes(oscore.recipient.key, MK_CCM_KEY_BYTES);
    give_bytes(oscore.common_iv, MK_CCM_NONCE_BYTES);
}

/* An absent response_piv makes it a request. */
static void oscore_aead(void)
{
    const aead_text text = take_text();
    const mk_span request_piv = take_bytes();
    const mk_span response_piv = take_bytes();
    motekey_status status = MOTEKEY_OK;

    if (text.sealing && response_piv.data == NULL) {
        mk_oscore_seal_request(&oscore, request_piv, text.text, text.length);
    } else if (text.sealing) {
        mk_oscore_seal_response(&oscore, request_piv, response_piv, text.text, text.length);
    } else if (response_piv.data == NULL) {
        status = mk_oscore_open_request(&oscore, request_piv, text.text, text.length);
    } else {
        status =
            mk_oscore_open_response(&oscore, request_piv, response_piv, text.text, text.length);
    }
    give_text(text, status);
}

/* Parses, and writes again. */
static void oscore_option(void)
{
    const mk_span value = take_bytes();
    mk_oscore_option option;
    mk_writer writer;

    if (mk_oscore_parse_option(value, &option) == MOTEKEY_OK) {
        mk_writer_init(&writer, scratch(nothing, value.length), value.length);
        mk_oscore_write_option(&writer, &option);
        give_span(option.partial_iv);
        give_span(option.kid_context);
        give_span(option.kid);
        give_span(mk_written(&writer));
    }
}

const line_command line_commands[] = {
    COMMAND(sha1),          COMMAND(sha256),        COMMAND(hkdf),          COMMAND(crc32),
    COMMAND(stream),        COMMAND(generate),      COMMAND(ccm),           COMMAND(cbor_skip),
    COMMAND(credential),    COMMAND(coap),          COMMAND(message_1),     COMMAND(envelope),
    COMMAND(begin),         COMMAND(mix_ephemeral), COMMAND(mix_static),    COMMAND(authenticate),
    COMMAND(crypt_2),       COMMAND(edhoc_aead),    COMMAND(advance),       COMMAND(finish),
    COMMAND(oscore_derive), COMMAND(oscore_aead),   COMMAND(oscore_option), {NULL, NULL},
};
