/*
 * Seam: what compresses the blocks of SHA-256. Here the CPU does, with its kernel if it has one;
 * the driver of a hardware core brings its own header. Include sha256.h.
 */
#ifndef MK_COMPRESSOR_H
#define MK_COMPRESSOR_H

#ifndef MK_KERNEL_SHA256_COMPRESS
#define mk_sha256_compress mk_sha256_compress_c
#endif

#endif
