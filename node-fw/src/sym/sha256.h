/* SHA-256 (FIPS 180-4) for messages under 4 GiB. */
#ifndef MK_SHA256_H
#define MK_SHA256_H

#include "base/bytes.h"
#include "kernels.h"

#define MK_SHA256_BYTES 32
#define MK_SHA256_BLOCK_BYTES 64

/* With MK_KERNEL_SHA256, kernels.h defines the type, and the platform the three functions. */
#ifndef MK_KERNEL_SHA256
typedef struct {
    uint32_t state[8];
    uint8_t block[MK_SHA256_BLOCK_BYTES];
    uint32_t length;
} mk_sha256;

/* Kernel MK_KERNEL_SHA256_COMPRESS. `block` is aligned for uint32_t. */
void mk_sha256_compress(uint32_t state[8], const uint8_t block[MK_SHA256_BLOCK_BYTES]);
void mk_sha256_compress_c(uint32_t state[8], const uint8_t block[MK_SHA256_BLOCK_BYTES]);

extern const MOTEKEY_ROM uint32_t mk_sha256_round_constants[64];

#include "sym/compressor.h"
#endif

void mk_sha256_init(mk_sha256 *hash);
void mk_sha256_update(mk_sha256 *hash, const uint8_t *data, size_t length);

/* A hash after one block, from which many can go on. `block` is aligned for uint32_t. */
#ifndef MK_KERNEL_SHA256
typedef struct {
    uint32_t state[8];
} mk_sha256_midstate;

void mk_sha256_first_block(mk_sha256_midstate *out, const uint8_t block[MK_SHA256_BLOCK_BYTES]);
void mk_sha256_resume(mk_sha256 *hash, const mk_sha256_midstate *from);
#else
typedef mk_sha256 mk_sha256_midstate;

static inline void mk_sha256_first_block(mk_sha256_midstate *out,
                                         const uint8_t block[MK_SHA256_BLOCK_BYTES])
{
    mk_sha256_init(out);
    mk_sha256_update(out, block, MK_SHA256_BLOCK_BYTES);
}

static inline void mk_sha256_resume(mk_sha256 *hash, const mk_sha256_midstate *from)
{
    *hash = *from;
}
#endif

static inline void mk_sha256_update_parts(mk_sha256 *hash, const mk_span *parts, size_t count)
{
    for (; count > 0; count--, parts++) {
        mk_sha256_update(hash, MK_SPAN_DATA(*parts), MK_SPAN_LENGTH(*parts));
    }
}

/* Wipes `hash`. */
void mk_sha256_final(mk_sha256 *hash, uint8_t digest[MK_SHA256_BYTES]);

#endif
