/* The field and point kernels, as programs for the accumulator machine. */
#include "accumulator.inc"

#ifdef MK_CURVE_P256

.macro binary_operation name, operation
    formula \name, 0
    mov r8, r2
    ldm r1, {r0-r7}
    bl \operation
    store ARG0
    end_formula \name
.endm

    binary_operation mk_fe_add, mk_acc_add
    binary_operation mk_fe_sub, mk_acc_sub
    binary_operation mk_fe_mul, mk_acc_mul

.macro unary_operation name, operation
    formula \name, 0
    ldm r1, {r0-r7}
    bl \operation
    store ARG0
    end_formula \name
.endm

    unary_operation mk_fe_sqr, mk_acc_sqr
    unary_operation mk_fe_half, mk_acc_half

formula mk_fe_sqr_times, 0
    lsls r2, #31
    ldm r1, {r0-r7}
    bne 2f /* two squarings a turn, so an odd count enters half-way */
1:  square
2:  square
    ldr r8, [sp, #8]
    subs r8, #2
    str r8, [sp, #8]
    bgt 1b
    store ARG0
end_formula mk_fe_sqr_times

#include "point_formulas.inc"

#endif
