/* Cortex-M0+ and Cortex-M0. ../portable/kernels.h explains these settings. */
#ifndef MK_KERNELS_H
#define MK_KERNELS_H

#ifndef __ARM_ARCH_6M__
#error "MOTEKEY_CPU=cortex-m0plus needs the compiler flags -mcpu=cortex-m0plus -mthumb"
#endif

#include "curve.h"

#define MK_LIMB_BITS 32

/* There is no long multiply, and the compiler's helper for it branches. */
#define MK_LEAKY_LONG_MULTIPLY

/* Many chips cache flash, so by default tables are scanned and the S-box is kept in RAM. */
#ifdef MOTEKEY_NO_DATA_CACHE
#define MK_UNIFORM_MEMORY
#define MK_UNCACHED const
#else
#define MK_UNCACHED
#endif

#define MK_BASE_TEETH 5
#define MK_BASE_TABLES 4
#define MK_PINNED_TEETH 5
#define MK_PINNED_TABLES 2
#define MK_LARGE_BASE_TEETH 6
#define MK_LARGE_BASE_TABLES 11
#define MK_LARGE_PINNED_TEETH 6
#define MK_LARGE_PINNED_TABLES 4

#ifdef MK_FIELD_BINARY
#define MK_SLICE_BUDGET 60
#define MK_STACK_WIPE_BYTES 896
#else
#define MK_SLICE_BUDGET 350
#define MK_STACK_WIPE_BYTES 768
#endif

#define MK_KERNEL_SHA256_COMPRESS
#define MK_KERNEL_DIVIDE_STEPS
#define MK_KERNEL_DIVIDE_APPLY

#ifdef MK_CURVE_P256
#define MK_KERNEL_FE_ADD
#define MK_KERNEL_FE_SUB
#define MK_KERNEL_FE_HALF
#define MK_KERNEL_FE_MUL
#define MK_KERNEL_FE_SQR
#define MK_KERNEL_FE_SQR_TIMES
#define MK_KERNEL_POINT_DOUBLE
#define MK_KERNEL_POINT_ADD_CO_Z
#define MK_KERNEL_POINT_ADD_DISTINCT
#define MK_KERNEL_AFFINE_SCALE
#ifndef MK_UNIFORM_MEMORY
#define MK_KERNEL_AFFINE_SCAN
#endif
#endif

#endif
