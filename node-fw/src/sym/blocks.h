/*
 * The buffering and padding that SHA-1 and SHA-256 share (FIPS 180-4, 5.1.1). A source file names
 * its hash's type `block_hash` and its compression function COMPRESS, and then includes this.
 */
#ifndef MK_BLOCKS_H
#define MK_BLOCKS_H

#include <string.h>

#define BLOCK_BYTES 64
#define LENGTH_OFFSET (BLOCK_BYTES - 8)

static inline void absorb(block_hash *hash, const uint8_t *data, size_t length)
{
    while (length > 0) {
        const size_t used = (size_t)(hash->length % BLOCK_BYTES);
        const size_t room = BLOCK_BYTES - used;
        const size_t taken = length < room ? length : room;

        memcpy(hash->block + used, data, taken);
        hash->length += (uint32_t)taken;
        data += taken;
        length -= taken;
        if (taken == room) {
            COMPRESS(hash->state, hash->block);
        }
    }
}

static inline void pad_and_read(block_hash *hash, uint8_t *digest)
{
    const size_t used = (size_t)(hash->length % BLOCK_BYTES);

    mk_wipe(hash->block + used, BLOCK_BYTES - used);
    hash->block[used] = 0x80;
    if (used >= LENGTH_OFFSET) {
        COMPRESS(hash->state, hash->block);
        mk_wipe(hash->block, BLOCK_BYTES);
    }
    hash->block[LENGTH_OFFSET + 3] = (uint8_t)(hash->length >> 29);
    mk_store_be32(hash->block + LENGTH_OFFSET + 4, hash->length << 3);
    COMPRESS(hash->state, hash->block);
    for (size_t i = 0; i < sizeof hash->state / 4; i++) {
        mk_store_be32(digest + 4 * i, hash->state[i]);
    }
    mk_wipe(hash, sizeof *hash);
}

#endif
