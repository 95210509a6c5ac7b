/* The field and point kernels, as programs for the accumulator machine. */
#include "accumulator.inc"

#ifdef MK_CURVE_P256

.macro field_kernel name, operation:vararg
    formula \name, 0
    load ARG1
    \operation
    store ARG0
    end_formula \name
.endm

    field_kernel mk_fe_add, plus ARG2
    field_kernel mk_fe_sub, minus ARG2
    field_kernel mk_fe_mul, times ARG2
    field_kernel mk_fe_sqr, square
    field_kernel mk_fe_half, halve

formula mk_fe_sqr_times, 0
    load ARG1
1:  square
    mov r8, r7
    ldr r7, [sp, #8]
    subs r7, #1
    str r7, [sp, #8]
    mov r7, r8
    bne 1b
    store ARG0
end_formula mk_fe_sqr_times

#include "../cortex-m/point_formulas.inc"

#endif
