#include "motekey/stream.h"

#include "sym/aes.h"

motekey_status motekey_stream_crypt(const uint8_t *key, size_t key_length, uint32_t offset,
                                    uint8_t *data, size_t length)
{
    const size_t skipped = (size_t)(offset % MK_AES_BLOCK_BYTES);
    const size_t room = MK_AES_BLOCK_BYTES - skipped;
    const size_t head = length < room ? length : room;
    uint8_t counter[MK_AES_BLOCK_BYTES] = {0};
    uint8_t first_block[MK_AES_BLOCK_BYTES] = {0};
    mk_aes aes;

    if (key_length != 16 && key_length != 24) {
        return MOTEKEY_ERR_ARGUMENT;
    }
    if (length == 0) {
        return MOTEKEY_OK;
    }
    mk_aes_init(&aes, key, key_length);
    mk_store_be32(counter + MK_AES_BLOCK_BYTES - 4, offset / MK_AES_BLOCK_BYTES);
    mk_aes_ctr(&aes, counter, first_block, sizeof first_block);
    mk_xor(data, first_block + skipped, head);
    mk_aes_ctr(&aes, counter, data + head, length - head);
    mk_wipe(first_block, sizeof first_block);
    mk_wipe(&aes, sizeof aes);
    return MOTEKEY_OK;
}

void motekey_wipe(void *memory, size_t length)
{
    mk_wipe(memory, length);
}
