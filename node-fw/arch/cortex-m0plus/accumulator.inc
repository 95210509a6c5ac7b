/*
 * The accumulator machine of ../cortex-m/accumulator.inc, for ARMv6-M. Only a low register can be a
 * pointer, so a routine mk_acc_NAME that has an operand gets its address in r7, and the
 * accumulator's top word in r8. Every routine returns with the accumulator in r0-r7.
 */
#include "../cortex-m/operations.inc"
#include "frames.inc"

.macro formula name, temporaries
    function \name
    .set temporary_bytes, \temporaries * FE_BYTES
    save_registers
    push {r0-r2}
    .if temporary_bytes
    sub sp, #temporary_bytes
    .endif
.endm

.macro end_formula name
    add sp, #temporary_bytes + 12
    restore_and_return
    end_function \name
.endm

.macro address_in_r7 operand
    .if \operand < ARG0
    add r7, sp, #\operand
    .else
    ldr r7, [sp, #temporary_bytes + 4 * ((\operand) / ARG0 - 1)]
    .if (\operand) % ARG0
    adds r7, #(\operand) % ARG0
    .endif
    .endif
.endm

.macro point_at operand
    mov r8, r7
    address_in_r7 \operand
.endm

.macro load operand
    address_in_r7 \operand
    ldm r7, {r0-r7}
.endm

.macro store operand
    .if \operand == 0
    add sp, #FE_BYTES
    push {r0-r7}
    .else
    point_at \operand
    stm r7!, {r0-r6}
    mov r9, r0
    mov r0, r8
    str r0, [r7]
    mov r7, r0
    mov r0, r9
    .endif
.endm

/* B reaches only 2 KB, and two sections may lie further apart. A formula has saved lr. */
.macro jump label
    bl \label
.endm
