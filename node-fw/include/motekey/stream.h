/*
 * AES-CTR for an application's bulk data, as `openssl enc -aes-128-ctr -iv 0` computes it.
 *
 * One key serves one stream: never put different bytes at the same offset. There is no integrity.
 */
#ifndef MOTEKEY_STREAM_H
#define MOTEKEY_STREAM_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Encrypts or decrypts, in place, the bytes at `offset` of the stream. The key is 16 or 24 bytes.
 */
motekey_status motekey_stream_crypt(const uint8_t *key, size_t key_length, uint32_t offset,
                                    uint8_t *data, size_t length);

/* Zeroes a key that has served. The compiler may leave out a memset there, but not this. */
void motekey_wipe(void *memory, size_t length);

#ifdef __cplusplus
}
#endif

#endif
