/*
 * Any CPU without kernels of its own: it runs every C twin, scans every table and computes the
 * S-box. Tests choose other widths and budgets. Any CPU's kernels.h may set these:
 *
 * MK_LIMB_BITS: 8, 16 or 32.
 * MK_BASE_TEETH, MK_BASE_TABLES: the generator's comb, which takes about 256 / teeth additions and
 *     256 / (teeth * tables) doublings. Write plain numbers, and run `make generate`.
 * MK_PINNED_TEETH, MK_PINNED_TABLES: the comb that enrolment makes. It loses teeth until it fits
 *     MK_PINNED_BYTES_MAX, if that is set.
 * MK_LARGE_BASE_TEETH and so on: those four for `--tables large`.
 * MK_NO_SHARED_ROOT: leaves out ec/from_x.c.
 * MK_SHARED_DOUBLINGS_IF_ALONE: has ec/kept_comb.c only in a build for method 3 alone.
 * MK_UNIFORM_MEMORY: tables may be indexed by a secret.
 * MK_LEAKY_LONG_MULTIPLY: C builds 64-bit products from 16-bit halves.
 * MK_LEAKY_MULTIPLY: C builds every secret product from masks and additions.
 * MK_SLICE_BUDGET, MK_DIVIDE_COST: a slice and a batch of divsteps, in field multiplications.
 * MK_STACK_WIPE_BYTES: the stack that is cleared. Without it, assembly provides mk_wipe_stack.
 * MK_KERNEL_NAME: assembly provides mk_name.
 */
#ifndef MK_KERNELS_H
#define MK_KERNELS_H

#ifdef __AVR__
#error "scanning cannot read an AVR's flash; set MOTEKEY_CPU=avr"
#endif

#include "curve.h"

#if defined(__x86_64__) || defined(__aarch64__)

#ifndef MK_LIMB_BITS
#define MK_LIMB_BITS 32
#endif
#ifndef MK_SLICE_BUDGET
#define MK_SLICE_BUDGET 400
#endif
#define MK_STACK_WIPE_BYTES 2048

#else

/*
 * With these limbs no secret is wider than 32 bits. Compilers build wider products, shifts and
 * carries from helpers and branches, as in __aeabi_lmul.
 */
#ifndef MK_LIMB_BITS
#define MK_LIMB_BITS 16
#endif

/* Elsewhere even a 32-bit product may be a helper's loop, or finish early on small operands. */
#if !defined(MOTEKEY_CONSTANT_TIME_MULTIPLY) && !defined(__i386__) &&                              \
    !(defined(__ARM_ARCH_PROFILE) && __ARM_ARCH >= 6) &&                                           \
    !(defined(__riscv_mul) && defined(__riscv_zkt))
#define MK_LEAKY_MULTIPLY
#endif

#ifndef MK_SLICE_BUDGET
#if defined(MK_LEAKY_MULTIPLY)
#define MK_SLICE_BUDGET 1
#elif defined(MK_FIELD_BINARY)
#define MK_SLICE_BUDGET 70
#else
#define MK_SLICE_BUDGET 280
#endif
#endif
#define MK_STACK_WIPE_BYTES (sizeof(void *) > 4 ? 2048 : 1024)

#endif

#define MK_BASE_TEETH 5
#define MK_BASE_TABLES 4
#define MK_PINNED_TEETH 5
#define MK_PINNED_TABLES 2
#define MK_LARGE_BASE_TEETH 6
#define MK_LARGE_BASE_TABLES 11
#define MK_LARGE_PINNED_TEETH 6
#define MK_LARGE_PINNED_TABLES 4

#endif
