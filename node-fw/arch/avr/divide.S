/* The two kernels of src/field/divide.h. Registers go by number: a 16-bit value is n and n + 1. */
#include "kernel.inc"

    .set DIGIT_BITS, 14
    .set DIGITS, (8 * MK_CURVE_BYTES + 2 + DIGIT_BITS - 1) / DIGIT_BITS

/* mk_divide_row */
    .set OF_X, 0
    .set OF_Y, 2
    .set OF_MODULUS, 4
    .set ROW_BYTES, 6

    .set F_OF_X, 2
    .set F_OF_Y, 4
    .set G_OF_X, 6
    .set G_OF_Y, 8
    .set ODD, 16
    .set SWAP, 17
    .set G, 18
    .set F, 20
    .set BALANCE, 22
    .set HELD, 24
    .set STEPS_LEFT, 26

/* An odd g gains f, or on a swap loses it; f + (g - f) is then the old g. */
.macro mix f, g
    movw HELD, \f
    and HELD, ODD
    and HELD + 1, ODD
    eor HELD, SWAP
    eor HELD + 1, SWAP
    cp r1, SWAP
    adc \g, HELD
    adc \g + 1, HELD + 1
    movw HELD, \g
    and HELD, SWAP
    and HELD + 1, SWAP
    add \f, HELD
    adc \f + 1, HELD + 1
.endm

.macro store_digit offset, value
    std Z + \offset, \value
    std Z + \offset + 1, \value + 1
.endm

function mk_divide_steps
    .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17
    push r\n
    .endr
    movw r30, r24
    ldi HELD, 0
    ldi HELD + 1, 0
    movw F_OF_Y, HELD
    movw G_OF_X, HELD
    ldi HELD, 1
    movw F_OF_X, HELD
    movw G_OF_Y, HELD
    ldi STEPS_LEFT, DIGIT_BITS
1:  mov ODD, G
    lsr ODD
    sbc ODD, ODD
    mov SWAP, BALANCE + 1
    lsl SWAP
    sbc SWAP, SWAP
    and SWAP, ODD
    mix F, G
    mix F_OF_X, G_OF_X
    mix F_OF_Y, G_OF_Y
    lsr G + 1
    ror G
    lsl F_OF_X
    rol F_OF_X + 1
    lsl F_OF_Y
    rol F_OF_Y + 1
    eor BALANCE, SWAP
    eor BALANCE + 1, SWAP
    advance BALANCE, (BALANCE + 1), -1
    dec STEPS_LEFT
    brne 1b
    store_digit OF_X, F_OF_X
    store_digit OF_Y, F_OF_Y
    store_digit (ROW_BYTES + OF_X), G_OF_X
    store_digit (ROW_BYTES + OF_Y), G_OF_Y
    movw r24, BALANCE
    .irp n, 17, 16, 9, 8, 7, 6, 5, 4, 3, 2
    pop r\n
    .endr
    ret
end mk_divide_steps

/* Coefficient k of the six has its low byte in LOW + k. MULSU needs r16-r23 for the high byte. */
    .set LOW, 2
    .set HIGH, 16
    .set X_SUM, 8
    .set Y_SUM, 12
    .set DIGIT, 22
    .set ZERO, 28
    .set DIGITS_LEFT, 29

/* Z trails the digit being read by one, as each sum is stored a digit lower. */
    .set X_BELOW, 0
    .set Y_BELOW, 2 * DIGITS

/* sum += coefficient k * DIGIT, which is read as unsigned */
.macro accumulate sum, k
    mulsu HIGH + \k, DIGIT + 1
    movw HELD, r0
    mul LOW + \k, DIGIT
    add \sum, r0
    adc \sum + 1, r1
    adc \sum + 2, HELD
    adc \sum + 3, HELD + 1
    mul LOW + \k, DIGIT + 1
    add \sum + 1, r0
    adc \sum + 2, r1
    adc \sum + 3, ZERO
    mulsu HIGH + \k, DIGIT
    sbc \sum + 3, ZERO
    add \sum + 1, r0
    adc \sum + 2, r1
    adc \sum + 3, ZERO
.endm

.macro accumulate_both k
    accumulate X_SUM, \k
    accumulate Y_SUM, (\k + 3)
.endm

.macro store_lowest_digit offset, sum
    movw HELD, \sum
    andi HELD + 1, (1 << (DIGIT_BITS - 8)) - 1
    store_digit \offset, HELD
.endm

/* The sum is within 2^30 of zero, so the last bit shifted out is its sign. */
.macro drop_lowest_digit sum
    .rept 16 - DIGIT_BITS
    lsl \sum + 1
    rol \sum + 2
    rol \sum + 3
    .endr
    movw \sum, \sum + 2
    sbc \sum + 2, \sum + 2
    sbc \sum + 3, \sum + 3
.endm

.macro load_sign mask, offset
    ldd \mask, Z + \offset + 1
    lsl \mask
    sbc \mask, \mask
.endm

/* A negative top digit was read as 2^16 too large. DIGIT holds the two sign masks. */
.macro store_top_digit offset, sum, k
    and LOW + \k, DIGIT
    and HIGH + \k, DIGIT
    and LOW + \k + 1, DIGIT + 1
    and HIGH + \k + 1, DIGIT + 1
    add LOW + \k, LOW + \k + 1
    adc HIGH + \k, HIGH + \k + 1
    .rept 16 - DIGIT_BITS
    lsl LOW + \k
    rol HIGH + \k
    .endr
    sub \sum, LOW + \k
    sbc \sum + 1, HIGH + \k
    store_digit \offset, \sum
.endm

function mk_divide_apply
    save_registers
    push r28
    push r29
    movw r26, r20
    cp r20, r24
    cpc r21, r25
    brne 1f
    sub r26, r20 /* zero, for no modulus */
    sub r27, r21
1:  movw r30, r22
    .irp k, 0, 1, 2, 3, 4, 5
    ld LOW + \k, Z+
    ld HIGH + \k, Z+
    .endr
    movw r30, r24
    sbiw r30, 2
    clr ZERO
    clr X_SUM
    clr X_SUM + 1
    movw X_SUM + 2, X_SUM
    movw Y_SUM, X_SUM
    movw Y_SUM + 2, X_SUM
    ldi DIGITS_LEFT, DIGITS
    set /* the lowest digit of each sum is not stored */
1:  ldd DIGIT, Z + X_BELOW + 2
    ldd DIGIT + 1, Z + X_BELOW + 3
    accumulate_both 0
    ldd DIGIT, Z + Y_BELOW + 2
    ldd DIGIT + 1, Z + Y_BELOW + 3
    accumulate_both 1
    sbiw r26, 0
    breq 4f
    ld DIGIT, X+
    ld DIGIT + 1, X+
    cp DIGIT, ZERO /* the modulus is public, and a third of P-256's digits are zero */
    cpc DIGIT + 1, ZERO
    breq 4f
    accumulate_both 2
4:  brts 2f
    store_lowest_digit X_BELOW, X_SUM
    store_lowest_digit Y_BELOW, Y_SUM
2:  clt
    drop_lowest_digit X_SUM
    drop_lowest_digit Y_SUM
    adiw r30, 2
    dec DIGITS_LEFT
    breq 3f
    rjmp 1b
3:  load_sign DIGIT, X_BELOW
    load_sign (DIGIT + 1), Y_BELOW
    store_top_digit X_BELOW, X_SUM, 0
    store_top_digit Y_BELOW, Y_SUM, 3
    clr r1
    pop r29
    pop r28
    restore_registers
    ret
end mk_divide_apply
