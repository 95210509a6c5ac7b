/* Cortex-M4. ../portable/kernels.h explains these settings. */
#ifndef MK_KERNELS_H
#define MK_KERNELS_H

#if !defined(__thumb2__) || !defined(__ARM_FEATURE_DSP)
#error "MOTEKEY_CPU=cortex-m4 needs the compiler flags -mcpu=cortex-m4 -mthumb"
#endif

#include "common_kernels.h"

#define MK_KERNEL_INT_MUL_ADD

#define MK_BASE_TEETH 5
#define MK_BASE_TABLES 2
#define MK_PINNED_TEETH 5
#define MK_PINNED_TABLES 1
#define MK_LARGE_PINNED_TEETH 7
#define MK_LARGE_PINNED_TABLES 2
#ifdef MK_UNIFORM_MEMORY
#define MK_LARGE_BASE_TEETH 8
#define MK_LARGE_BASE_TABLES 4
#else /* scanning 128 entries would cost more than it saves */
#define MK_LARGE_BASE_TEETH 6
#define MK_LARGE_BASE_TABLES 11
#endif

#ifdef MK_FIELD_BINARY
#define MK_SLICE_BUDGET 700
#define MK_STACK_WIPE_BYTES 768
#else
#define MK_SLICE_BUDGET 1000
#define MK_STACK_WIPE_BYTES 512
#endif

#endif
