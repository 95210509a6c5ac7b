/* The GF(2^m) unit as the field's engine, in place of src/field/engine.h. */
#ifndef MK_ISE_H
#define MK_ISE_H

#ifndef MK_FIELD_BINARY
#error "the GF(2^m) unit computes in binary fields only"
#endif

/* Products are so quick that the hashing and division in a slice set its budget. */
#undef MK_SLICE_BUDGET
#undef MK_DIVIDE_COST
#define MK_SLICE_BUDGET (MK_LIMB_BITS == 32 ? 500 : 100)
#define MK_DIVIDE_COST 4

/* Nor do they keep a table on the stack. */
#if MK_LIMB_BITS == 8
#undef MK_STACK_WIPE_BYTES
#define MK_STACK_WIPE_BYTES 512
#endif

/* Once after each reset, before any arithmetic. MOTEKEY_ERR_NO_UNIT or _WRONG_UNIT is final. */
motekey_status mk_ise_open(void);
#define mk_engine_open mk_ise_open

/* Clears every element that the unit holds. */
void mk_ise_wipe(void);
#define mk_engine_wipe mk_ise_wipe

/* In one go. The inverse of zero is zero. */
void mk_fe_invert(mk_fe *out, const mk_fe *a);

/* These stand in for the kernels of field.h. */
void mk_ise_fe_mul(mk_fe *out, const mk_fe *a, const mk_fe *b);
void mk_ise_fe_sqr_times(mk_fe *out, const mk_fe *a, uint_fast8_t times);

MK_INLINE void mk_ise_fe_sqr(mk_fe *out, const mk_fe *a)
{
    mk_ise_fe_sqr_times(out, a, 1);
}

#undef mk_fe_mul
#undef mk_fe_sqr
#undef mk_fe_sqr_times
#define mk_fe_mul mk_ise_fe_mul
#define mk_fe_sqr mk_ise_fe_sqr
#define mk_fe_sqr_times mk_ise_fe_sqr_times

#endif
