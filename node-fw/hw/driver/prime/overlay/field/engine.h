/*
 * The P-256 ALU as the field's engine, in place of src/field/engine.h. It takes over kernels and no
 * stage, so the library's own code chooses every addition and handles the exceptional ones.
 */
#ifndef MK_ISE_PRIME_H
#define MK_ISE_PRIME_H

#ifndef MK_CURVE_P256
#error "the prime-field ALU computes on P-256 only"
#endif

/* For the slower ALU, in a slice that also hashes a signing nonce on the CPU. */
#undef MK_SLICE_BUDGET
#define MK_SLICE_BUDGET (MK_LIMB_BITS == 32 ? 2000 : 600)

/* Once after each reset, before any arithmetic. MOTEKEY_ERR_NO_UNIT or _WRONG_UNIT is final. */
motekey_status mk_ise_open(void);
#define mk_engine_open mk_ise_open

/* Clears every element that the unit holds. */
void mk_ise_wipe(void);
#define mk_engine_wipe mk_ise_wipe

#define mk_fe_invert mk_fe_invert_in_steps

/* These stand in for the kernels of field.h. Sums are quicker on the CPU than through DATA. */
void mk_ise_fe_mul(mk_fe *out, const mk_fe *a, const mk_fe *b);
void mk_ise_fe_sqr_times(mk_fe *out, const mk_fe *a, uint_fast8_t times);
void mk_ise_fe_sqr(mk_fe *out, const mk_fe *a);
#undef mk_fe_mul
#undef mk_fe_sqr
#undef mk_fe_sqr_times
#define mk_fe_mul mk_ise_fe_mul
#define mk_fe_sqr mk_ise_fe_sqr
#define mk_fe_sqr_times mk_ise_fe_sqr_times

/* And these for integer.h and divide.h. `m` is mk_prime or mk_order. A division is one batch. */
void mk_ise_mod_mul(mk_int *out, const mk_int *a, const mk_int *b, const MOTEKEY_ROM mk_modulus *m);
void mk_ise_divide(mk_division *division, const MOTEKEY_ROM mk_int *numerator,
                   const mk_int *denominator, const MOTEKEY_ROM mk_modulus *m);
void mk_ise_divide_finish(const mk_division *division, mk_int *quotient);
#define mk_mod_mul mk_ise_mod_mul
#define mk_divide_start mk_ise_divide
#define mk_divide_batch(division) ((void)(division))
#define mk_divide_finish mk_ise_divide_finish
#undef MK_DIVIDE_BATCHES
#undef MK_DIVIDE_COST
#define MK_DIVIDE_BATCHES 1
#define MK_DIVIDE_COST 320

/* ec/group.h and ec/jacobian.h then declare their kernels under these names. */
#define MK_KERNEL_POINT_DOUBLE
#define MK_KERNEL_POINT_ADD_DISTINCT
#define MK_KERNEL_POINT_ADD_CO_Z
#define MK_KERNEL_AFFINE_SCALE
#define mk_point_double mk_ise_point_double
#define mk_point_add_distinct mk_ise_point_add_distinct
#define mk_point_add_co_z mk_ise_point_add_co_z
#define mk_affine_scale mk_ise_affine_scale

#endif
