/* The kernels of src/field/divide.h. */
#include "thumb.inc"

#ifdef MK_LEAKY_LONG_MULTIPLY
#define DIGIT_BITS 14
#define DIGIT_BYTES 2
#define LOAD_DIGIT ldrsh
#define STORE_DIGIT strh
#else
#define DIGIT_BITS 30
#define DIGIT_BYTES 4
#define LOAD_DIGIT ldr
#define STORE_DIGIT str
#endif

#define DIGITS ((8 * MK_CURVE_BYTES + 2 + DIGIT_BITS - 1) / DIGIT_BITS)

balance .req r1
f .req r2
g .req r3
f_pair .req r4
g_pair .req r5
swap .req r6
gain .req r7

/*
 * Up to 15 divsteps. Each side's coefficients x and y share a register as x + y * 2^16, which
 * every step treats as one number.
 */
.macro short_batch steps, unrolled
    movs f_pair, #1
    mov g_pair, #0x10000
    mov r12, #\steps / \unrolled
1:
    .rept \unrolled
    and gain, g, #1
    and swap, gain, balance, lsr #31
    sub gain, gain, swap, lsl #1 /* how many times g gains f: 0, 1 or -1 */
    mla g, f, gain, g
    mla g_pair, f_pair, gain, g_pair
    mla f, g, swap, f
    mla f_pair, g_pair, swap, f_pair
    lsls f_pair, #1
    lsrs g, #1
    eor balance, balance, gain, asr #1
    subs balance, #1
    .endr
    subs r12, #1
    bne 1b
.endm

/* A coefficient lies in (-2^15, 2^15]. Adding 2^15 - 1 to each makes both halves unsigned. */
.macro unpack x, y, pair, bias
    add \y, \pair, \bias
    uxth \x, \y
    sub \x, \x, \bias, lsr #16
    lsr \y, #16
    sub \y, \y, \bias, lsr #16
.endm

#define BIAS 0x7fff7fff

#if DIGIT_BITS == 14

function mk_divide_steps
    push {r4-r7, lr}
    short_batch 14, 2
    ldr r12, =BIAS
    unpack r2, r3, f_pair, r12
    unpack r6, r7, g_pair, r12
    strh r2, [r0]
    strh r3, [r0, #2]
    strh r6, [r0, #6]
    strh r7, [r0, #8]
    mov r0, balance
    pop {r4-r7, pc}
end_function mk_divide_steps

#else

/* Two short batches. The rows so far are (r8, r9) and (r10, r11), and the second multiplies them. */
.macro store_row pair, offset
    unpack r2, r3, \pair, r12
    mul r6, r2, r8
    mla r6, r3, r10, r6
    mul r7, r2, r9
    mla r7, r3, r11, r7
    str r6, [r0, #\offset]
    str r7, [r0, #\offset + 4]
.endm

function mk_divide_steps
    push {r4-r11, lr}
    bl .Lfifteen_steps
    unpack r8, r9, f_pair, r12
    unpack r10, r11, g_pair, r12
    bl .Lfifteen_steps
    store_row f_pair, 0
    store_row g_pair, 12
    mov r0, balance
    pop {r4-r11, pc}
.Lfifteen_steps:
    short_batch 15, 3
    ldr r12, =BIAS
    bx lr
end_function mk_divide_steps

#endif

/* The rows are r3-r5 and r6-r8. The sums are r9 and r11, with r10 and r12 above them if needed. */
.macro accumulate digit, first_factor, second_factor
#if DIGIT_BITS == 14
    mla r9, \digit, \first_factor, r9
    mla r11, \digit, \second_factor, r11
#else
    smlal r9, r10, \digit, \first_factor
    smlal r11, r12, \digit, \second_factor
#endif
.endm

.macro shift_down low, high
#if DIGIT_BITS == 14
    asr \low, #DIGIT_BITS
#else
    lsr \low, #DIGIT_BITS
    orr \low, \low, \high, lsl #32 - DIGIT_BITS
    asr \high, #DIGIT_BITS
#endif
.endm

.macro column index, with_modulus
    LOAD_DIGIT r1, [r0, #DIGIT_BYTES * (\index)]
    LOAD_DIGIT lr, [r0, #DIGIT_BYTES * (DIGITS + \index)]
    accumulate r1, r3, r6
    accumulate lr, r4, r7
    .if \with_modulus
    LOAD_DIGIT r1, [r2, #DIGIT_BYTES * (\index)]
    accumulate r1, r5, r8
    .endif
    .if \index
    ubfx r1, r9, #0, #DIGIT_BITS
    STORE_DIGIT r1, [r0, #DIGIT_BYTES * (\index - 1)]
    ubfx r1, r11, #0, #DIGIT_BITS
    STORE_DIGIT r1, [r0, #DIGIT_BYTES * (DIGITS + \index - 1)]
    .endif
    shift_down r9, r10
    shift_down r11, r12
.endm

function mk_divide_apply
    push {r4-r11, lr}
#if DIGIT_BITS == 14
    .set offset, 0
    .irp factor, r3, r4, r5, r6, r7, r8
    ldrsh \factor, [r1, #offset]
    .set offset, offset + 2
    .endr
#else
    ldm r1, {r3-r8}
    mov r10, #0
    mov r12, #0
#endif
    mov r9, #0
    mov r11, #0

    /* One or two columns, then the rest in pairs. No register is left to count them. */
    .set lead, 2 - DIGITS % 2
    column 0, 1
    .if lead == 2
    column 1, 1
    .endif
#if DIGIT_BITS == 14
    /* With no modulus, r2 is free to mark the end. */
    cmp r0, r2
    bne 2f
    add r2, #DIGIT_BYTES * (DIGITS - lead)
1:  column lead, 0
    column lead+1, 0
    adds r0, #2 * DIGIT_BYTES
    cmp r0, r2
    bne 1b
    b 3f
#endif
2:  add r1, r0, #DIGIT_BYTES * (DIGITS - lead)
    push {r1}
1:  column lead, 1
    column lead+1, 1
    adds r0, #2 * DIGIT_BYTES
    adds r2, #2 * DIGIT_BYTES
    ldr r1, [sp]
    cmp r0, r1
    bne 1b
    add sp, #4
3:  STORE_DIGIT r9, [r0, #DIGIT_BYTES * (lead - 1)]
    STORE_DIGIT r11, [r0, #DIGIT_BYTES * (DIGITS + lead - 1)]
    pop {r4-r11, pc}
end_function mk_divide_apply
