/* Copying and filling, by words where the addresses allow. r12: out, r13: in or value, r14: length. */
#include "function.inc"

/* The assembler lacks these forms of MOV @r13+, 0(r15). */
#define MOVE_WORD .word 0x4dbf, 0
#define MOVE_BYTE .word 0x4dff, 0

function memcpy
    mov r12, r15
    mov r12, r11
    bis r13, r11
    bis r14, r11
    add r12, r14
    bit #1, r11
    jz 2f
1:  cmp r14, r15
    jeq 3f
    MOVE_BYTE
    inc r15
    jmp 1b
4:  MOVE_WORD
    incd r15
2:  cmp r14, r15
    jne 4b
3:  ret

function memset
    mov r12, r15
    mov r12, r11
    bis r14, r11
    add r12, r14
    bit #1, r11
    jnz 2f
    mov.b r13, r13
    mov r13, r11
    swpb r11
    bis r11, r13
    jmp 4f
1:  mov.b r13, 0(r15)
    inc r15
2:  cmp r14, r15
    jne 1b
    ret
3:  mov r13, 0(r15)
    incd r15
4:  mov r14, r11
    sub r15, r11
    bit #6, r11
    jnz 3b
    jmp 6f
5:  mov r13, 0(r15)
    mov r13, 2(r15)
    mov r13, 4(r15)
    mov r13, 6(r15)
    add #8, r15
6:  cmp r14, r15
    jne 5b
    ret
