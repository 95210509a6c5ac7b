/* The AES block cipher (FIPS 197), forward direction, with 128- and 192-bit keys. */
#ifndef MK_AES_H
#define MK_AES_H

#include "base/bytes.h"
#include "kernels.h"

#define MK_AES_BLOCK_BYTES 16
#define MK_AES_MAX_ROUNDS 12

/* Secret: wipe after use. */
typedef struct {
    uint32_t round_keys[(MK_AES_MAX_ROUNDS + 1) * MK_AES_BLOCK_BYTES / 4]; /* in byte order */
    uint32_t rounds;
} mk_aes;

/* `key_length` is 16 or 24. */
void mk_aes_init(mk_aes *aes, const uint8_t *key, size_t key_length);

/* Kernel MK_KERNEL_AES_ENCRYPT. Works in place. */
void mk_aes_encrypt(const mk_aes *aes, uint8_t block[MK_AES_BLOCK_BYTES]);
void mk_aes_encrypt_c(const mk_aes *aes, uint8_t block[MK_AES_BLOCK_BYTES]);

#ifndef MK_KERNEL_AES_ENCRYPT
#define mk_aes_encrypt mk_aes_encrypt_c
#endif

/*
 * A CPU's kernels.h defines MK_UNCACHED as the qualifiers that put a table where no cache sees it.
 * Without such memory there is no table, and the S-box is computed.
 */
#ifdef MK_UNCACHED
extern MK_UNCACHED uint8_t mk_aes_sbox[256];
#endif

/* Applies the S-box in place; `length` is a multiple of 4. */
void mk_aes_substitute(uint8_t *bytes, size_t length);

/* XORs key stream into `data`, and advances the big-endian `counter` by each block begun. */
void mk_aes_ctr(const mk_aes *aes, uint8_t counter[MK_AES_BLOCK_BYTES], uint8_t *data,
                size_t length);

#endif
