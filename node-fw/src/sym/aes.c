#include "sym/aes.h"

#include <string.h>

#include "base/ct.h"

static inline uint8_t times_two(uint8_t byte)
{
    return (uint8_t)(byte << 1 ^ (0x1b & mk_mask(byte >> 7)));
}

/* A word is one column of a key or of the state, with its first row in the lowest byte. */

static inline uint32_t rotate(uint32_t column, unsigned rows)
{
    return column >> 8 * rows | column << (32 - 8 * rows);
}

void mk_aes_init(mk_aes *aes, const uint8_t *key, size_t key_length)
{
    const size_t columns = key_length / 4;
    const uint32_t *const end = aes->round_keys + 4 * (columns + 7);
    const uint32_t *earlier = aes->round_keys;
    uint8_t round_constant = 1;
    size_t left_in_key = 0;

    aes->rounds = (uint32_t)(columns + 6);
    memcpy(aes->round_keys, key, key_length);
    for (uint32_t *word = aes->round_keys + columns; word < end; word++, left_in_key--) {
        *word = word[-1];
        if (left_in_key == 0) {
            *word = rotate(*word, 1);
            mk_aes_substitute((uint8_t *)word, 4);
            *(uint8_t *)word ^= round_constant;
            round_constant = times_two(round_constant);
            left_in_key = columns;
        }
        *word ^= *earlier++;
    }
}

static inline uint32_t mix_column(uint32_t column)
{
    const uint32_t next = rotate(column, 1);
    const uint32_t pairs = column ^ next;
    const uint32_t tops = pairs & UINT32_C(0x80808080);
    const uint32_t doubled = (pairs ^ tops) << 1 ^ ((tops - (tops >> 7)) & UINT32_C(0x1b1b1b1b));

    return doubled ^ next ^ rotate(pairs, 2);
}

/* SubBytes and ShiftRows for the column at `top`, which the next three follow. */
static inline uint32_t substitute_diagonal(const uint8_t *top)
{
#ifdef MK_UNCACHED
    return mk_aes_sbox[top[0]] | (uint32_t)mk_aes_sbox[top[5]] << 8 |
           (uint32_t)mk_aes_sbox[top[10]] << 16 | (uint32_t)mk_aes_sbox[top[15]] << 24;
#else
    /* NOLINTBEGIN(clang-analyzer-core.Undef*): the analyser cannot read a stored word's bytes */
    uint32_t column =
        top[0] | (uint32_t)top[5] << 8 | (uint32_t)top[10] << 16 | (uint32_t)top[15] << 24;
    /* NOLINTEND(clang-analyzer-core.Undef*) */
    mk_aes_substitute((uint8_t *)&column, sizeof column);
    return column;
#endif
}

void mk_aes_encrypt_c(const mk_aes *aes, uint8_t block[MK_AES_BLOCK_BYTES])
{
    const uint32_t *key = aes->round_keys;
    struct {
        uint32_t twice[7]; /* the columns, and three of them again, so that no diagonal wraps */
        uint32_t unkeyed[4];
    } state;

    memcpy(state.unkeyed, block, MK_AES_BLOCK_BYTES);
    for (uint_fast8_t left = (uint_fast8_t)aes->rounds;; left--, key += 4) {
        state.twice[0] = state.twice[4] = state.unkeyed[0] ^ key[0];
        state.twice[1] = state.twice[5] = state.unkeyed[1] ^ key[1];
        state.twice[2] = state.twice[6] = state.unkeyed[2] ^ key[2];
        state.twice[3] = state.unkeyed[3] ^ key[3];
        if (left == 0) {
            break;
        }
        for (uint_fast8_t i = 0; i < 4; i++) {
            const uint32_t column = substitute_diagonal((const uint8_t *)&state.twice[i]);
            state.unkeyed[i] = left > 1 ? mix_column(column) : column;
        }
    }
    memcpy(block, state.twice, MK_AES_BLOCK_BYTES);
    mk_wipe(&state, sizeof state);
}

void mk_aes_ctr(const mk_aes *aes, uint8_t counter[MK_AES_BLOCK_BYTES], uint8_t *data,
                size_t length)
{
    uint32_t words[MK_AES_BLOCK_BYTES / 4]; /* a kernel may load the block by words */
    uint8_t *const stream = (uint8_t *)words;

    while (length > 0) {
        const size_t taken = length < sizeof words ? length : sizeof words;
        unsigned carry = 1;

        memcpy(stream, counter, sizeof words);
        mk_aes_encrypt(aes, stream);
        mk_xor(data, stream, taken);
        data += taken;
        length -= taken;
        for (size_t i = MK_AES_BLOCK_BYTES; i-- > 0;) {
            carry += counter[i];
            counter[i] = (uint8_t)carry;
            carry >>= 8;
        }
    }
    mk_wipe(stream, sizeof words);
}
