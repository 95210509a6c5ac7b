/*
 * The key schedule of EDHOC (RFC 9528) with SHA-256 and AES-CCM-16-64-128, for both roles.
 *
 * It knows no curve: the caller brings shared secrets, and signs or verifies digests.
 * Each side calls, in this order:
 *
 *   begin, mix_ephemeral,
 *   crypt_2, [mix_static(2)], authenticate(2), advance,
 *   seal(3) or open(3), [mix_static(3)], authenticate(3), advance,
 *   [seal(4) or open(4)], finish.
 *
 * A sender has its plaintext only after it has authenticated, so it encrypts last, with a copy of
 * the state from before it mixed.
 */
#ifndef MK_EDHOC_H
#define MK_EDHOC_H

#include "session/edhoc_messages.h"
#include "session/encrypt0.h"
#include "sym/ccm.h"
#include "sym/hmac.h"

#define MK_EDHOC_MAC_BYTES 8 /* with static DH */

/* Secret, and plain data: it may be copied, and is wiped by mk_edhoc_finish. */
typedef struct {
    uint8_t th[MK_SHA256_BYTES];
    mk_hmac_key prk; /* PRK_2e, then PRK_3e2m, then PRK_4e3m */
    uint8_t method;
} mk_edhoc;

void mk_edhoc_begin(mk_edhoc *edhoc, uint8_t method, mk_span message_1);

/* TH_2 and PRK_2e. */
void mk_edhoc_mix_ephemeral(mk_edhoc *edhoc, mk_span g_y, mk_span g_xy);

/* If the sender uses static DH: G_RX for message 2, G_IY for message 3. */
void mk_edhoc_mix_static(mk_edhoc *edhoc, mk_edhoc_stage stage, mk_span shared);

/*
 * With static DH, the first MK_EDHOC_MAC_BYTES of `out` are MAC_2 or MAC_3.
 * With a signature, `out` is the digest of the COSE Sig_structure.
 * `plaintext->signature_or_mac` is not read; `credential` is the sender's.
 */
void mk_edhoc_authenticate(const mk_edhoc *edhoc, mk_edhoc_stage stage,
                           const mk_edhoc_plaintext *plaintext, mk_span credential,
                           uint8_t out[MK_SHA256_BYTES]);

/* Turns PLAINTEXT_2 into CIPHERTEXT_2, or back, in place. At most 8,160 bytes. */
void mk_edhoc_crypt_2(const mk_edhoc *edhoc, uint8_t *text, size_t length);

typedef struct {
    uint8_t key[MK_CCM_KEY_BYTES];
    uint8_t nonce[MK_CCM_NONCE_BYTES];
    uint8_t aad[MK_ENCRYPT0_OVERHEAD + MK_SHA256_BYTES];
} mk_edhoc_cipher;

/* What protects message 3 or 4. Returns the additional data; the caller wipes `inputs`. */
mk_span mk_edhoc_prepare_cipher(const mk_edhoc *edhoc, mk_edhoc_stage stage,
                                mk_edhoc_cipher *inputs);

/* Message 3 or 4, in place; the tag follows the `length` bytes of text. */
void mk_edhoc_seal(const mk_edhoc *edhoc, mk_edhoc_stage stage, uint8_t *text, size_t length);
motekey_status mk_edhoc_open(const mk_edhoc *edhoc, mk_edhoc_stage stage, uint8_t *text,
                             size_t length);

/* TH_3 or TH_4, from the message's plaintext and its sender's credential. */
void mk_edhoc_advance(mk_edhoc *edhoc, mk_span plaintext, mk_span credential);

void mk_edhoc_finish(mk_edhoc *edhoc, uint8_t prk_exporter[MK_SHA256_BYTES]);

/* EDHOC_KDF, which under PRK_exporter is EDHOC_Exporter. */
void mk_edhoc_kdf(const mk_hmac_key *prk, uint16_t label, mk_span context, uint8_t *out,
                  size_t length);

#endif
