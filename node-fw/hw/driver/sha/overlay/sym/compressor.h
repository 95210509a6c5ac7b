/* The unit's SHA-256 core as the kernel, in place of src/sym/compressor.h. */
#ifndef MK_ISE_COMPRESSOR_H
#define MK_ISE_COMPRESSOR_H

/* Only after mk_engine_open has found the core. It keeps nothing between calls. */
void mk_ise_sha256_compress(uint32_t state[8], const uint8_t block[MK_SHA256_BLOCK_BYTES]);
#define mk_sha256_compress mk_ise_sha256_compress

#endif
