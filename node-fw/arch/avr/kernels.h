/* AVR with a hardware multiplier. ../portable/kernels.h explains these settings. */
#ifndef MK_KERNELS_H
#define MK_KERNELS_H

#ifndef __AVR_HAVE_MUL__
#error "MOTEKEY_CPU=avr needs an AVR with a multiplier, such as -mmcu=atmega1284p"
#endif

#include "curve.h"

#define MK_LIMB_BITS 8

/* There is no cache. */
#define MK_UNIFORM_MEMORY
#define MK_UNCACHED const __flash

#define MK_KERNEL_CRC32
#define MK_KERNEL_CRC32_ROM
#define MK_KERNEL_AES_ENCRYPT
#define MK_KERNEL_SHA256_COMPRESS
#define MK_KERNEL_INT_MUL_ADD
#define MK_KERNEL_DIVIDE_STEPS
#define MK_KERNEL_DIVIDE_APPLY

#if defined(MK_CURVE_P256) || defined(MK_CURVE_P160)
#define MK_KERNEL_FE_ADD
#define MK_KERNEL_FE_SUB
#define MK_KERNEL_FE_HALF
#define MK_KERNEL_FE_MUL
#define MK_KERNEL_FE_SQR
#define MK_KERNEL_POINT_DOUBLE
#define MK_KERNEL_POINT_ADD_CO_Z
#define MK_KERNEL_AFFINE_SCALE
#endif

#ifdef MK_CURVE_P256
#define MK_KERNEL_AFFINE_NEGATE_IF
#endif

#ifdef MK_FIELD_BINARY
#define MK_KERNEL_FE_ADD
#define MK_KERNEL_FE_MUL
#define MK_KERNEL_FE_SQR
#endif

/* Both tables must lie in the first 64 KB of flash. The pinned one is checked at boot, in a slice.
 */
#define MK_BASE_TEETH 8
#define MK_BASE_TABLES 2
#define MK_PINNED_TEETH 6
#define MK_PINNED_TABLES 2
#define MK_LARGE_BASE_TEETH 8
#define MK_LARGE_BASE_TABLES 3
#define MK_LARGE_PINNED_TEETH 7
#define MK_LARGE_PINNED_TABLES 2

#define MK_DIVIDE_COST 2
#ifdef MK_FIELD_BINARY
#define MK_SLICE_BUDGET (MK_FIELD_DEGREE < 200 ? 70 : 36)
#define MK_STACK_WIPE_BYTES 896
#else
#define MK_SLICE_BUDGET 100
#define MK_STACK_WIPE_BYTES 512
#endif

#endif
