/*
 * The field kernels form a small accumulator machine, so that a formula saves registers once and
 * most values never visit memory. The accumulator is r0-r7. A routine mk_acc_NAME combines it with
 * the element that r8 points at, and may change r8-r12, lr and the flags. Both are fully reduced.
 *
 * A formula's frame holds its temporaries, and above them its three arguments.
 */
#include "operations.inc"
#include "thumb.inc"

.macro formula name, temporaries
    function \name
    .set temporary_bytes, \temporaries * FE_BYTES
    push {r0-r2, r4-r11, lr}
    .if temporary_bytes
    sub sp, #temporary_bytes
    .endif
.endm

.macro end_formula name
    add sp, #temporary_bytes + 12
    pop {r4-r11, pc}
    end_function \name
.endm

.macro point_at operand
    .if \operand < ARG0
    add r8, sp, #\operand
    .else
    ldr r8, [sp, #temporary_bytes + 4 * ((\operand) / ARG0 - 1)]
    .if (\operand) % ARG0
    add r8, #(\operand) % ARG0
    .endif
    .endif
.endm

.macro transfer instruction, operand
    .if \operand == 0
    \instruction sp, {r0-r7}
    .else
    point_at \operand
    \instruction r8, {r0-r7}
    .endif
.endm

.macro load operand
    transfer ldm, \operand
.endm

.macro store operand
    transfer stm, \operand
.endm

.macro jump label
    b \label
.endm
