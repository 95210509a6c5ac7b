/* Kernel mk_affine_scan for 32-byte coordinates: one pass over the table for x, and one for y. */
#include "frames.inc"

#ifdef MK_KERNEL_AFFINE_SCAN

/* r0 borrows only at the wanted entry. The sums are r8-r12, lr, r6 and r7. */
.macro scan_entry
    subs r0, #1
    sbcs r2, r2
    ldm r1!, {r3-r5}
    .irp word, r3, r4, r5
    ands \word, r2
    .endr
    add r8, r3
    add r9, r4
    add r10, r5
    ldm r1!, {r3-r5}
    .irp word, r3, r4, r5
    ands \word, r2
    .endr
    add r11, r3
    add r12, r4
    add lr, r5
    ldm r1!, {r3, r4}
    ands r3, r2
    ands r4, r2
    add r6, r3
    add r7, r4
    adds r1, #32
.endm

/* The frame holds the output, where the pass starts, where the table ends, and the index. */
function mk_affine_scan
    save_registers
    lsls r2, #6
    adds r2, r1
    push {r0-r3}
    bl .Lpass
    bl .Lpass
    add sp, #16
    restore_and_return

.Lpass:
    push {lr}
    ldr r1, [sp, #8]
    ldr r0, [sp, #16]
    movs r6, #0
    .irp sum, r7, r8, r9, r10, r11, r12, lr
    mov \sum, r6
    .endr
1:  scan_entry
    scan_entry
    ldr r2, [sp, #12]
    cmp r1, r2
    blo 1b
    ldr r0, [sp, #4]
    mov r1, r8
    mov r2, r9
    mov r3, r10
    stm r0!, {r1-r3}
    mov r3, r11
    mov r4, r12
    mov r5, lr
    stm r0!, {r3-r7}
    str r0, [sp, #4]
    ldr r1, [sp, #8]
    adds r1, #32
    str r1, [sp, #8]
    pop {pc}
end_function mk_affine_scan

#endif
