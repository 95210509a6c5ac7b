#include "driver/kind.h"
#include "sym/sha256.h"

#define STATE_LIMBS (MK_SHA256_BYTES / sizeof(mk_limb))
#define BLOCK_LIMBS (MK_SHA256_BLOCK_BYTES / sizeof(mk_limb))

/* Both arrays are aligned for uint32_t, and pass as they lie in memory. */
typedef mk_limb __attribute__((may_alias)) piece;

void mk_ise_sha256_compress(uint32_t state[8], const uint8_t block[MK_SHA256_BLOCK_BYTES])
{
    const piece *from = (const piece *)(state + 8);
    piece *to = (piece *)(state + 8);

    MK_ISE_PORT[MK_ISE_COMMAND] = MK_ISE_HASH;
    MK_ISE_TRANSFER(STATE_LIMBS, MK_ISE_PORT[MK_ISE_DATA] = *--from);
    from = (const piece *)block;
    MK_ISE_TRANSFER(BLOCK_LIMBS, MK_ISE_PORT[MK_ISE_DATA] = *from++);
    mk_ise_wait();
    MK_ISE_TRANSFER(STATE_LIMBS, *--to = MK_ISE_PORT[MK_ISE_DATA]);
}

/* The digest of the empty message begins e3b0c442. */
bool mk_ise_hashes(void)
{
    uint8_t digest[MK_SHA256_BYTES];
    mk_sha256 hash;

    if (!(MK_ISE_PORT[MK_ISE_STATUS] & MK_ISE_HAS_SHA)) {
        return false;
    }
    mk_sha256_init(&hash);
    mk_sha256_final(&hash, digest);
    return mk_load_be32(digest) == 0xe3b0c442U;
}
