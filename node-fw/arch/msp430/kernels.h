/* MSP430 with the 16-bit hardware multiplier. ../portable/kernels.h explains these settings. */
#ifndef MK_KERNELS_H
#define MK_KERNELS_H

#ifndef __MSP430__
#error "MOTEKEY_CPU=msp430 needs a compiler for the MSP430"
#endif

#include "curve.h"

#define MK_LIMB_BITS 16

/* There is no cache. */
#define MK_UNIFORM_MEMORY
#define MK_UNCACHED const

#ifndef MK_CURVE_P160
#define MK_BASE_TEETH 6
#define MK_BASE_TABLES 1
#else
/* Its shorter kernels leave room for more tables. */
#define MK_BASE_TEETH 5
#define MK_BASE_TABLES 4
#endif
#define MK_PINNED_TEETH 6
#define MK_PINNED_TABLES 1
#define MK_PINNED_BYTES_MAX 2048
#define MK_LARGE_BASE_TEETH 6
#define MK_LARGE_BASE_TABLES 2

/* Firmware with every method has no room for these. */
#define MK_NO_SHARED_ROOT
#define MK_SHARED_DOUBLINGS_IF_ALONE

#ifdef MK_FIELD_BINARY
#define MK_SLICE_BUDGET (MK_FIELD_DEGREE < 200 ? 40 : 12)
#define MK_STACK_WIPE_BYTES (MK_FIELD_DEGREE < 200 ? 832 : 1152)
#else
#define MK_SLICE_BUDGET (MK_CURVE_BYTES > 20 ? 130 : 260)
#define MK_STACK_WIPE_BYTES 640
#endif

#define MK_KERNEL_SHA256_COMPRESS
#define MK_KERNEL_AES_ENCRYPT
#define MK_KERNEL_INT_MUL_ADD
#define MK_KERNEL_DIVIDE_STEPS
#define MK_KERNEL_DIVIDE_APPLY

#if defined(MK_CURVE_P256) || defined(MK_CURVE_P160)
#define MK_KERNEL_FE_ADD
#define MK_KERNEL_FE_SUB
#define MK_KERNEL_FE_HALF
#define MK_KERNEL_FE_MUL
#endif

#ifdef MK_CURVE_P256
#define MK_KERNEL_FE_SQR
#endif

#endif
