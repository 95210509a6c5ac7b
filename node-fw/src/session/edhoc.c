#include "session/edhoc.h"

#include "session/encrypt0.h"
#include "wire/cbor.h"

/* The labels of EDHOC_KDF. Each IV's label follows its key's. */
enum {
    KEYSTREAM_2 = 0,
    SALT_3E2M = 1,
    MAC_2 = 2,
    K_3 = 3,
    SALT_4E3M = 5,
    MAC_3 = 6,
    PRK_OUT = 7,
    K_4 = 8,
    PRK_EXPORTER = 10
};

#define COSE_HEADER_KID 4

/* The parts of context_2 or context_3. The Sig_structure repeats those from ID_CRED on. */
enum {
    PART_C_R_HEAD,
    PART_C_R,
    PART_ID_CRED_HEAD,
    PART_KID,
    PART_TH_HEAD,
    PART_TH,
    PART_CREDENTIAL,
    PART_EAD,
    CONTEXT_PARTS
};

static mk_span hash_span(const uint8_t *hash)
{
    return mk_span_of(hash, MK_SHA256_BYTES);
}

static uint16_t total_length(const mk_span *parts, size_t count)
{
    size_t length = 0;
    while (count--) {
        length += parts[count].length;
    }
    return (uint16_t)length;
}

/* Appends a head to `heads`, and returns everything written there since `start`. */
static mk_span head_since(mk_writer *heads, size_t start, uint8_t major, size_t argument)
{
    mk_cbor_write_head(heads, major, (uint16_t)argument);
    return mk_span_of(heads->data + start, heads->length - start);
}

/* EDHOC_KDF, XORed into `data`. The context is info[1..count]; info has a spare part at each end.
 */
static void kdf_xor(uint8_t *data, size_t length, const mk_hmac_key *prk, uint16_t label,
                    mk_span *info, size_t count)
{
    uint8_t storage[3 * MK_CBOR_HEAD_MAX];
    mk_writer heads;

    mk_writer_init(&heads, storage, sizeof storage);
    mk_cbor_write_head(&heads, MK_CBOR_UNSIGNED, label);
    info[0] = head_since(&heads, 0, MK_CBOR_BYTES, total_length(info + 1, count));
    info[count + 1] = head_since(&heads, heads.length, MK_CBOR_UNSIGNED, length);
    mk_hkdf_expand_xor(data, length, prk, info, count + 2);
}

void mk_edhoc_kdf(const mk_hmac_key *prk, uint16_t label, mk_span context, uint8_t *out,
                  size_t length)
{
    mk_span info[3];

    info[1] = context;
    mk_wipe(out, length);
    kdf_xor(out, length, prk, label, info, 1);
}

static void derive_from_transcript(const mk_edhoc *edhoc, uint16_t label, uint8_t *out,
                                   size_t length)
{
    mk_edhoc_kdf(&edhoc->prk, label, hash_span(edhoc->th), out, length);
}

/* Hashes `count` parts as one CBOR byte string. */
static void hash_byte_string(mk_sha256 *hash, const mk_span *parts, size_t count)
{
    uint8_t storage[MK_CBOR_HEAD_MAX];
    mk_writer head;

    mk_writer_init(&head, storage, sizeof storage);
    mk_cbor_write_head(&head, MK_CBOR_BYTES, total_length(parts, count));
    mk_sha256_update(hash, storage, head.length);
    mk_sha256_update_parts(hash, parts, count);
}

/* The next TH: the hash of `count` parts, of which the first `strings` go in as byte strings. */
static void hash_transcript(mk_edhoc *edhoc, const mk_span *parts, uint8_t count, uint8_t strings)
{
    mk_sha256 hash;

    mk_sha256_init(&hash);
    for (uint8_t i = 0; i < count; i++, parts++) {
        if (i < strings) {
            hash_byte_string(&hash, parts, 1);
        } else {
            mk_sha256_update(&hash, parts->data, parts->length);
        }
    }
    mk_sha256_final(&hash, edhoc->th);
}

void mk_edhoc_begin(mk_edhoc *edhoc, uint8_t method, mk_span message_1)
{
    mk_wipe(edhoc, sizeof *edhoc);
    edhoc->method = method;
    hash_transcript(edhoc, &message_1, 1, 0);
}

void mk_edhoc_mix_ephemeral(mk_edhoc *edhoc, mk_span g_y, mk_span g_xy)
{
    const mk_span parts[] = {g_y, hash_span(edhoc->th)};

    hash_transcript(edhoc, parts, 2, 2);
    mk_hkdf_extract(&edhoc->prk, hash_span(edhoc->th), g_xy);
}

void mk_edhoc_mix_static(mk_edhoc *edhoc, mk_edhoc_stage stage, mk_span shared)
{
    uint8_t salt[MK_SHA256_BYTES];

    derive_from_transcript(edhoc, stage == MK_EDHOC_MESSAGE_2 ? SALT_3E2M : SALT_4E3M, salt,
                           sizeof salt);
    mk_hkdf_extract(&edhoc->prk, hash_span(salt), shared);
    mk_wipe(salt, sizeof salt);
}

/* Replaces `mac` with the digest of ["Signature1", <<ID_CRED>>, <<TH, CRED, ? EAD>>, mac]. */
static void digest_for_signature(const mk_span context[CONTEXT_PARTS], uint8_t *mac)
{
    static const MOTEKEY_ROM uint8_t start[] = {
        MK_CBOR_ARRAY | 4, MK_CBOR_TEXT | 10, 'S', 'i', 'g', 'n', 'a', 't', 'u', 'r', 'e', '1',
    };
    const mk_span payload = hash_span(mac);
    uint8_t copy[sizeof start];
    mk_sha256 hash;

    mk_copy_rom(copy, start, sizeof start);
    mk_sha256_init(&hash);
    mk_sha256_update(&hash, copy, sizeof copy);
    hash_byte_string(&hash, context + PART_ID_CRED_HEAD, PART_TH_HEAD - PART_ID_CRED_HEAD);
    hash_byte_string(&hash, context + PART_TH_HEAD, CONTEXT_PARTS - PART_TH_HEAD);
    hash_byte_string(&hash, &payload, 1);
    mk_sha256_final(&hash, mac);
}

void mk_edhoc_authenticate(const mk_edhoc *edhoc, mk_edhoc_stage stage,
                           const mk_edhoc_plaintext *plaintext, mk_span credential,
                           uint8_t out[MK_SHA256_BYTES])
{
    const bool signed_mac = mk_edhoc_signs(edhoc->method, stage);
    uint8_t storage[3 * MK_CBOR_HEAD_MAX + 2];
    mk_span info[CONTEXT_PARTS + 2] = {{NULL, 0}};
    mk_span *context = info + 1;
    mk_writer heads;

    mk_writer_init(&heads, storage, sizeof storage);
    if (stage == MK_EDHOC_MESSAGE_2) {
        context[PART_C_R] = plaintext->c_r;
        if (!mk_edhoc_id_is_compact(plaintext->c_r)) {
            context[PART_C_R_HEAD] = head_since(&heads, 0, MK_CBOR_BYTES, plaintext->c_r.length);
        }
    }
    const size_t id_cred_start = heads.length;
    mk_write_byte(&heads, MK_CBOR_MAP | 1);
    mk_write_byte(&heads, COSE_HEADER_KID);
    context[PART_ID_CRED_HEAD] =
        head_since(&heads, id_cred_start, MK_CBOR_BYTES, plaintext->kid.length);
    context[PART_KID] = plaintext->kid;
    context[PART_TH_HEAD] = head_since(&heads, heads.length, MK_CBOR_BYTES, MK_SHA256_BYTES);
    context[PART_TH] = hash_span(edhoc->th);
    context[PART_CREDENTIAL] = credential;
    context[PART_EAD] = plaintext->ead;

    mk_wipe(out, MK_SHA256_BYTES);
    kdf_xor(out, signed_mac ? MK_SHA256_BYTES : MK_EDHOC_MAC_BYTES, &edhoc->prk,
            stage == MK_EDHOC_MESSAGE_2 ? MAC_2 : MAC_3, info, CONTEXT_PARTS);
    if (signed_mac) {
        digest_for_signature(context, out);
    }
}

void mk_edhoc_crypt_2(const mk_edhoc *edhoc, uint8_t *text, size_t length)
{
    mk_span info[3];

    info[1] = hash_span(edhoc->th);
    kdf_xor(text, length, &edhoc->prk, KEYSTREAM_2, info, 1);
}

mk_span mk_edhoc_prepare_cipher(const mk_edhoc *edhoc, mk_edhoc_stage stage,
                                mk_edhoc_cipher *inputs)
{
    const uint16_t key_label = stage == MK_EDHOC_MESSAGE_3 ? K_3 : K_4;
    mk_writer aad;

    derive_from_transcript(edhoc, key_label, inputs->key, sizeof inputs->key);
    derive_from_transcript(edhoc, key_label + 1, inputs->nonce, sizeof inputs->nonce);
    mk_writer_init(&aad, inputs->aad, sizeof inputs->aad);
    mk_encrypt0_write_aad(&aad, hash_span(edhoc->th));
    return mk_written(&aad);
}

void mk_edhoc_seal(const mk_edhoc *edhoc, mk_edhoc_stage stage, uint8_t *text, size_t length)
{
    mk_edhoc_cipher inputs;
    const mk_span aad = mk_edhoc_prepare_cipher(edhoc, stage, &inputs);

    mk_ccm_seal(inputs.key, inputs.nonce, aad, text, length);
    mk_wipe(&inputs, sizeof inputs);
}

motekey_status mk_edhoc_open(const mk_edhoc *edhoc, mk_edhoc_stage stage, uint8_t *text,
                             size_t length)
{
    mk_edhoc_cipher inputs;
    const mk_span aad = mk_edhoc_prepare_cipher(edhoc, stage, &inputs);
    const motekey_status status = mk_ccm_open(inputs.key, inputs.nonce, aad, text, length);

    mk_wipe(&inputs, sizeof inputs);
    return status;
}

void mk_edhoc_advance(mk_edhoc *edhoc, mk_span plaintext, mk_span credential)
{
    const mk_span parts[] = {hash_span(edhoc->th), plaintext, credential};

    hash_transcript(edhoc, parts, 3, 1);
}

void mk_edhoc_finish(mk_edhoc *edhoc, uint8_t prk_exporter[MK_SHA256_BYTES])
{
    uint8_t *prk_out = prk_exporter;

    derive_from_transcript(edhoc, PRK_OUT, prk_out, MK_SHA256_BYTES);
    mk_hmac_prepare(&edhoc->prk, prk_out, MK_SHA256_BYTES);
    mk_edhoc_kdf(&edhoc->prk, PRK_EXPORTER, mk_span_of(NULL, 0), prk_exporter, MK_SHA256_BYTES);
    mk_wipe(edhoc, sizeof *edhoc);
}
