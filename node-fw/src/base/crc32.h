/* The CRC-32 that zlib computes. The bytes may be secret: the time depends on `length` only. */
#ifndef MK_CRC32_H
#define MK_CRC32_H

#include "base/bytes.h"
#include "kernels.h"

/* Kernel. */
uint32_t mk_crc32(const uint8_t *bytes, size_t length);
uint32_t mk_crc32_c(const uint8_t *bytes, size_t length);
#ifndef MK_KERNEL_CRC32
#define mk_crc32 mk_crc32_c
#endif

/* Kernel. */
uint32_t mk_crc32_rom(const MOTEKEY_ROM uint8_t *bytes, size_t length);
#ifdef MK_ONE_ADDRESS_SPACE
#define mk_crc32_rom_c mk_crc32_c
#else
uint32_t mk_crc32_rom_c(const MOTEKEY_ROM uint8_t *bytes, size_t length);
#endif
#ifndef MK_KERNEL_CRC32_ROM
#define mk_crc32_rom mk_crc32_rom_c
#endif

#endif
