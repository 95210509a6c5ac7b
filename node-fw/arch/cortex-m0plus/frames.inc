/* Included by every Cortex-M0+ assembly file. */
#include "../cortex-m/thumb.inc"

/* PUSH and POP reach only the low registers, so r8-r11 pass through r4-r7. */
.macro save_registers
    push {r4-r7, lr}
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    push {r4-r7}
.endm

.macro restore_and_return
    pop {r4-r7}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    pop {r4-r7, pc}
.endm
