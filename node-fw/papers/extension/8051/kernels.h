/*
 * The 8051, with 256 bytes of internal RAM, by SDCC. arch/portable/kernels.h explains the settings.
 *
 * C that is built for it must do without:
 * - recursion, `static` locals and initialised globals, constants apart;
 * - structures that are passed, returned or initialised from another (use MK_SPAN_DATA and
 *   MK_SPAN_LENGTH);
 * - division of a secret, or a right shift of a signed one, for which SDCC branches.
 */
#ifndef MK_KERNELS_H
#define MK_KERNELS_H

#include "curve.h"

#ifndef MK_CURVE_OEF134
#error "the 8051 has kernels for oef134 only"
#endif

#define MK_LIMB_BITS 8

/* A classic 8051 has no cache. The field kernels rely on that too: they index tables by secrets. */
#define MK_UNIFORM_MEMORY
#define MK_UNCACHED const __code

#define MK_KERNEL_FE_ADD
#define MK_KERNEL_FE_SUB
#define MK_KERNEL_FE_HALF
#define MK_KERNEL_FE_MUL
#define MK_KERNEL_FE_SQR
#define MK_KERNEL_FE_SCALE
#define MK_KERNEL_FE_FROBENIUS
#define MK_KERNEL_FE_CONSTANT_TERM
#define MK_KERNEL_FE_FROM_INT
#define MK_KERNEL_FE_TO_INT
#define MK_KERNEL_SUBFIELD_INVERT
#define MK_KERNEL_AFFINE_NEGATE_IF
#define MK_KERNEL_LIMBS_ARE_ZERO
#define MK_KERNEL_INT_MUL_ADD
#define MK_KERNEL_DIVIDE_STEPS
#define MK_KERNEL_DIVIDE_APPLY
#define MK_KERNEL_SHA256_COMPRESS

#define MK_BASE_TEETH 5
#define MK_BASE_TABLES 4
#define MK_PINNED_TEETH 5
#define MK_PINNED_TABLES 4

#define MK_SLICE_BUDGET 48

/* No MK_STACK_WIPE_BYTES, as only the linker knows where frames end: see wipe.S. */

#endif
