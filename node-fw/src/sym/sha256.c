#include "sym/sha256.h"

typedef mk_sha256 block_hash;
#define COMPRESS mk_sha256_compress
#include "sym/blocks.h"

static const MOTEKEY_ROM uint32_t initial[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

void mk_sha256_init(mk_sha256 *hash)
{
    mk_copy_rom(hash->state, (const MOTEKEY_ROM uint8_t *)initial, sizeof initial);
    hash->length = 0;
}

void mk_sha256_first_block(mk_sha256_midstate *out, const uint8_t block[MK_SHA256_BLOCK_BYTES])
{
    mk_copy_rom(out->state, (const MOTEKEY_ROM uint8_t *)initial, sizeof initial);
    mk_sha256_compress(out->state, block);
}

void mk_sha256_resume(mk_sha256 *hash, const mk_sha256_midstate *from)
{
    memcpy(hash->state, from->state, sizeof hash->state);
    hash->length = MK_SHA256_BLOCK_BYTES;
}

void mk_sha256_update(mk_sha256 *hash, const uint8_t *data, size_t length)
{
    absorb(hash, data, length);
}

void mk_sha256_final(mk_sha256 *hash, uint8_t digest[MK_SHA256_BYTES])
{
    pad_and_read(hash, digest);
}
