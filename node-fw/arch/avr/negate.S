/* Kernel mk_affine_negate_if for P-256: p - y is the complement of y, plus p, plus one. */
#include "kernel.inc"

#ifdef MK_KERNEL_AFFINE_NEGATE_IF

/* The next byte of y. r22 is the mask, and `of_p` holds p's byte under it. */
.macro next_byte of_p
    ld r0, X
    eor r0, r22
    adc r0, \of_p
    st X+, r0
.endm

.macro next_bytes count, of_p
    ldi r18, \count / 3
1:
    .rept 3
    next_byte \of_p
    .endr
    dec r18
    brne 1b
.endm

function mk_affine_negate_if
    movw r26, r24
    adiw r26, INT_BYTES
    mov r19, r22
    neg r19 /* the mask's lowest bit, here and in the carry */
    next_bytes 12, r22
    next_bytes 12, r1
    next_byte r19
    next_bytes 3, r1
    next_bytes 3, r22
    next_byte r22
    ret
end mk_affine_negate_if

#endif
