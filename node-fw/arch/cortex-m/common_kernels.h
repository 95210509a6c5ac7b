/* What Cortex-M3 and Cortex-M4 have in common. Assembly reads this too. */
#ifndef MK_COMMON_KERNELS_H
#define MK_COMMON_KERNELS_H

#include "curve.h"

#define MK_LIMB_BITS 32

/*
 * Many chips put a cache in front of flash, so by default tables are scanned and the S-box is kept
 * in RAM. Define MOTEKEY_NO_DATA_CACHE only for a chip that caches no data, such as the nRF52840.
 */
#ifdef MOTEKEY_NO_DATA_CACHE
#define MK_UNIFORM_MEMORY
#define MK_UNCACHED const
#else
#define MK_UNCACHED
#endif

/* Method 3's comb takes 700 bytes, and these CPUs are quick without it. */
#define MK_SHARED_DOUBLINGS_IF_ALONE

#define MK_KERNEL_AES_ENCRYPT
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
#define MK_KERNEL_AFFINE_NEGATE_IF
#ifndef MK_UNIFORM_MEMORY
#define MK_KERNEL_AFFINE_SCAN
#endif
#endif

#endif
