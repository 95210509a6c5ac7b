/* The kernels of src/field/division.h, for digits of 14 bits. */
#include "frames.inc"

#define DIGIT_BITS 14
#define DIGITS ((8 * MK_CURVE_BYTES + 2 + DIGIT_BITS - 1) / DIGIT_BITS)

balance .req r1
f .req r2
g .req r3
f_pair .req r4
g_pair .req r5
swap .req r6
gain .req r7

/* Each side's coefficients x and y share a register as x + y * 2^16. */
.macro divstep
    movs gain, #1
    ands gain, g
    asrs swap, balance, #31
    muls swap, gain
    orrs gain, swap /* how many times g gains f: 0, 1 or -1 */
    mov r0, f
    muls r0, gain
    adds g, r0
    muls gain, f_pair
    adds g_pair, gain
    eors balance, swap
    subs balance, #1
    mov r0, g
    ands r0, swap
    adds f, r0
    ands swap, g_pair
    adds f_pair, swap
    lsls f_pair, #1
    lsrs g, #1
.endm

.macro store_row pair, offset
    strh \pair, [r0, #\offset]
    sxth r2, \pair
    subs \pair, r2
    asrs \pair, #16
    strh \pair, [r0, #\offset + 2]
.endm

function mk_divide_steps
    push {r0, r4-r7, lr}
    movs f_pair, #1
    lsls g_pair, f_pair, #16
    movs r0, #DIGIT_BITS / 2
1:  mov r12, r0
    divstep
    divstep
    mov r0, r12
    subs r0, #1
    bne 1b
    pop {r0}
    store_row f_pair, 0
    store_row g_pair, 6
    mov r0, balance
    pop {r4-r7, pc}
end_function mk_divide_steps

/* The rows are r8-r10 and r11, r12, lr. Their sums are r4 and r5. */
.macro accumulate pointer, offset, first_factor, second_factor, signed
    ldrh r1, [\pointer, #\offset]
    .if \signed
    sxth r1, r1
    .endif
    mov r3, \first_factor
    muls r3, r1
    adds r4, r3
    mov r3, \second_factor
    muls r3, r1
    adds r5, r3
.endm

.macro column offset, signed=0
    accumulate r0, \offset, r8, r11, \signed
    accumulate r0, 2*DIGITS+\offset, r9, r12, \signed
    accumulate r2, \offset, r10, lr, \signed
.endm

.macro store_digit sum, offset
    mov r3, \sum
    ands r3, r6
    strh r3, [r0, #\offset]
    asrs \sum, #DIGIT_BITS
.endm

function mk_divide_apply
    save_registers
    .set offset, 0
    .irp factor, r8, r9, r10, r11, r12, lr
    ldrh r3, [r1, #offset]
    sxth r3, r3
    mov \factor, r3
    .set offset, offset + 2
    .endr
    movs r4, #0
    movs r5, #0
    mvns r6, r4
    lsrs r6, #32 - DIGIT_BITS
    movs r7, #2 * (DIGITS - 2)
    adds r7, r0

    column 0
    asrs r4, #DIGIT_BITS
    asrs r5, #DIGIT_BITS
1:  column 2
    store_digit r4, 0
    store_digit r5, 2*DIGITS
    adds r0, #2
    adds r2, #2
    cmp r0, r7
    bne 1b
    column 2, 1
    store_digit r4, 0
    store_digit r5, 2*DIGITS
    strh r4, [r0, #2]
    strh r5, [r0, #2 * DIGITS + 2]
    restore_and_return
end_function mk_divide_apply
