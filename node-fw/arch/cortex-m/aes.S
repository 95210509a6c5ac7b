/* Kernel mk_aes_encrypt. A register holds a column, with its first row in the lowest byte. */
#include "thumb.inc"

#ifdef MK_KERNEL_AES_ENCRYPT

#define ROUNDS_OFFSET (13 * 16)

/* SubBytes and ShiftRows: row i of `out` comes from the i-th column named. r0 is the S-box. */
.macro substitute out, first, second, third, fourth
    uxtb r1, \first
    ubfx r2, \second, #8, #8
    ubfx r3, \third, #16, #8
    lsr \out, \fourth, #24
    ldrb r1, [r0, r1]
    ldrb r2, [r0, r2]
    ldrb r3, [r0, r3]
    ldrb \out, [r0, \out]
    orr \out, r1, \out, lsl #24
    orr \out, \out, r2, lsl #8
    orr \out, \out, r3, lsl #16
.endm

/* Adds MixColumns of `column` to the round key in `out`. r3 is 0x1b. */
.macro mix out, column
    eor r1, \column, \column, ror #8
    eor \out, \out, \column, ror #8
    eor \out, \out, r1, ror #16
    and r2, r1, #0x80808080
    eors r1, r2
    eor \out, \out, r1, lsl #1
    lsrs r2, #7
    muls r2, r3, r2
    eors \out, r2
.endm

/* The state is r4-r7, and between the two halves of a round r8-r11. lr walks the round keys. */
function mk_aes_encrypt
    push {r1, r4-r11, lr}
    ldr r12, [r0, #ROUNDS_OFFSET]
    mov lr, r0
    ldr r0, =mk_aes_sbox
    ldr r8, [r1]
    ldr r9, [r1, #4]
    ldr r10, [r1, #8]
    ldr r11, [r1, #12]
    ldm lr!, {r4-r7}
    eor r4, r8
    eor r5, r9
    eor r6, r10
    eor r7, r11
    b 2f
1:  movs r3, #0x1b
    mix r4, r8
    mix r5, r9
    mix r6, r10
    mix r7, r11
2:  substitute r8, r4, r5, r6, r7
    substitute r9, r5, r6, r7, r4
    substitute r10, r6, r7, r4, r5
    substitute r11, r7, r4, r5, r6
    ldm lr!, {r4-r7}
    subs r12, #1
    bne 1b
    eor r4, r8
    eor r5, r9
    eor r6, r10
    eor r7, r11
    pop {r1}
    str r4, [r1]
    str r5, [r1, #4]
    str r6, [r1, #8]
    str r7, [r1, #12]
    pop {r4-r11, pc}
end_function mk_aes_encrypt

#endif
