/*
 * The accumulator machine's operations that do not multiply, for P-256. From the lowest word up,
 * p is -1, -1, -1, 0, 0, 0, 1, -1. MOV, MULS and a MOVS of a constant leave the carry alone.
 */
#include "frames.inc"

#ifdef MK_CURVE_P256

.macro combine instruction, word, operand, reversed
    .if \reversed
    \instruction \operand, \operand, \word
    mov \word, \operand
    .else
    \instruction \word, \word, \operand
    .endif
.endm

/* Leaves the lowest two words in r11 and r12, so that r0 and r1 are free. */
.macro carry_chain first, rest, reversed=0
    mov r9, r5
    mov r10, r6
    ldm r7!, {r5, r6}
    combine \first, r0, r5, \reversed
    combine \rest, r1, r6, \reversed
    mov r11, r0
    mov r12, r1
    ldm r7!, {r0, r1, r5}
    combine \rest, r2, r0, \reversed
    combine \rest, r3, r1, \reversed
    combine \rest, r4, r5, \reversed
    mov r5, r9
    mov r6, r10
    ldm r7!, {r0, r1}
    combine \rest, r5, r0, \reversed
    combine \rest, r6, r1, \reversed
    ldr r0, [r7]
    mov r7, r8
    combine \rest, r7, r0, \reversed
.endm

/* Adds p if r0 is all ones, brings r11 and r12 back, and leaves the carry out in the flag. */
.macro add_p
    mov r1, r11
    adds r1, r0
    mov r11, r1
    mov r1, r12
    adcs r1, r0
    mov r12, r1
    adcs r2, r0
    movs r1, #0
    adcs r3, r1
    adcs r4, r1
    adcs r5, r1
    mov r1, r0
    muls r1, r0
    adcs r6, r1
    adcs r7, r0
    mov r0, r11
    mov r1, r12
.endm

.macro subtraction name, reversed
    function \name
    carry_chain subs, sbcs, \reversed
    sbcs r0, r0
    add_p
    bx lr
    end_function \name
.endm

    subtraction mk_acc_sub, 0
    subtraction mk_acc_sub_from, 1

function mk_acc_add
    carry_chain adds, adcs
    sbcs r0, r0
    mov r8, r0 /* the ninth word, less one */
    /* Adds -p, which is 1, 0, 0, -1, -1, -1, -2, 0. SBCS adds its operand's complement. */
    movs r0, #0
    mov r1, r11
    adds r1, #1
    mov r11, r1
    mov r1, r12
    adcs r1, r0
    mov r12, r1
    adcs r2, r0
    sbcs r3, r0
    sbcs r4, r0
    sbcs r5, r0
    movs r1, #1
    sbcs r6, r1
    adcs r7, r0
    mov r1, r8
    adcs r0, r1 /* all ones if the sum was below p, and else zero */
    add_p
    bx lr
end_function mk_acc_add

.macro shift_down word, above, scratch
    lsrs \word, #1
    lsls \scratch, \above, #31
    orrs \word, \scratch
.endm

function mk_acc_half
    mov r11, r0
    mov r12, r1
    lsls r0, #31
    asrs r0, #31
    add_p
    mov r8, r7
    movs r7, #0
    adcs r7, r7
    mov r9, r7
    shift_down r0, r1, r7
    mov r11, r0
    mov r7, r8
    shift_down r1, r2, r0
    shift_down r2, r3, r0
    shift_down r3, r4, r0
    shift_down r4, r5, r0
    shift_down r5, r6, r0
    shift_down r6, r7, r0
    mov r0, r9
    shift_down r7, r0, r0
    mov r0, r11
    bx lr
end_function mk_acc_half

#endif
