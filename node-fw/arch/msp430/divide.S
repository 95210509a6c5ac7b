/* The inner loops of division; field/divide.h has the contracts. */
#include "curve.h"
#include "multiplier.inc"

#define DIGIT_BITS 14
#define DIGITS ((8 * MK_CURVE_BYTES + 2 + DIGIT_BITS - 1) / DIGIT_BITS)
.set NUMBER_BYTES, 2 * DIGITS

#define F_OF_X r4
#define F_OF_Y r5
#define G_OF_X r6
#define G_OF_Y r7
#define STEPS_LEFT r8
#define EVEN r9 /* a mask: g is even */
#define KEEP r10 /* a mask: f and g do not swap */
#define TERM r11
#define ROWS r12
#define BALANCE r13
#define F r14
#define G r15

/* An odd g gains f, or on a swap loses it; f + (g - f) is then the old g. */
.macro mix f, g
    mov \f, TERM
    bic EVEN, TERM
    xor KEEP, TERM
    sub KEEP, TERM
    sub TERM, \g
    mov \g, TERM
    bic KEEP, TERM
    add TERM, \f
.endm

function mk_divide_steps
    save_registers
    mov #1, F_OF_X
    clr F_OF_Y
    clr G_OF_X
    mov #1, G_OF_Y
    mov #DIGIT_BITS, STEPS_LEFT
1:  bit #1, G
    subc EVEN, EVEN
    cmp #0x8000, BALANCE
    subc KEEP, KEEP
    bis EVEN, KEEP
    mix F, G
    mix F_OF_X, G_OF_X
    mix F_OF_Y, G_OF_Y
    rla F_OF_X
    rla F_OF_Y
    rra G
    /* (balance ^ ~KEEP) - 1 */
    xor KEEP, BALANCE
    inc BALANCE
    inv BALANCE
    dec STEPS_LEFT
    jnz 1b
    mov F_OF_X, 0(ROWS)
    mov F_OF_Y, 2(ROWS)
    mov G_OF_X, 6(ROWS)
    mov G_OF_Y, 8(ROWS)
    mov BALANCE, r12
    restore_registers
    ret

/* r4 to r9 hold the two rows. */
#define X_LOW r10
#define X_HIGH r11
#define PAIR r12
#define Y_LOW r13
#define MODULUS r14
#define Y_HIGH r15

.macro accumulate coefficient, low, high
    mov \coefficient, &OP2
    add &RESLO, \low
    addc &RESHI, \high
.endm

/* Adds one digit's six products to the two sums. */
.macro next_digit
    push r2
    dint
    nop
    mov NUMBER_BYTES(PAIR), &MPYS
    accumulate r5, X_LOW, X_HIGH
    accumulate r8, Y_LOW, Y_HIGH
    feed PAIR, MPYS
    accumulate r4, X_LOW, X_HIGH
    accumulate r7, Y_LOW, Y_HIGH
    tst MODULUS
    jz 3f
    feed MODULUS, MPYS
    accumulate r6, X_LOW, X_HIGH
    accumulate r9, Y_LOW, Y_HIGH
3:  pop r2
.endm

/* Shifts a digit out. The sum is below 2^30 in size, so its top two bits are both its sign. */
.macro drop_digit low, high
    .rept 16 - DIGIT_BITS
    rla \low
    rlc \high
    .endr
    mov \high, \low
    subc \high, \high
    inv \high
.endm

.macro store_digit low, offset
    mov \low, \offset(PAIR)
    and #(1 << DIGIT_BITS) - 1, \offset(PAIR)
.endm

function mk_divide_apply
    save_registers
    .irp coefficient, r4, r5, r6, r7, r8, r9
    mov @r13+, \coefficient
    .endr
    cmp PAIR, MODULUS
    jne 1f
    clr MODULUS
1:  push PAIR
    add #NUMBER_BYTES, 0(r1)
    .irp sum, X_LOW, X_HIGH, Y_LOW, Y_HIGH
    clr \sum
    .endr
    next_digit
    jmp 2f
1:  next_digit
    store_digit X_LOW, -4
    store_digit Y_LOW, NUMBER_BYTES-4
2:  drop_digit X_LOW, X_HIGH
    drop_digit Y_LOW, Y_HIGH
    cmp @r1, PAIR
    jne 1b
    mov X_LOW, -2(PAIR)
    mov Y_LOW, NUMBER_BYTES-2(PAIR)
    incd r1
    restore_registers
    ret
