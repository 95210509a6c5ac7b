/* Kernel mk_sha256_compress. The whole schedule is made first, to spare the rounds' registers. */
#include "frames.inc"

#define SCHEDULE_BYTES 256

/* ROR takes its distance only from a register. */
.macro rotate word, bits
    movs r3, #\bits
    rors \word, r3
.endm

/* out = (x ror first) ^ (x ror second) ^ (x ror third), with the distances in rising order. */
.macro big_sigma out, x, first, second, third
    mov \out, \x
    rotate \out, \third-\second
    eors \out, \x
    rotate \out, \second-\first
    eors \out, \x
    rotate \out, \first
.endm

/* Adds (x ror first) ^ (x ror second) ^ (x >> shift) to r4. `gap` holds second - first. */
.macro add_small_sigma x, first, gap, shift
    mov r2, \x
    rors r2, \gap
    eors r2, \x
    rotate r2, \first
    lsrs r3, \x, #\shift
    eors r2, r3
    adds r4, r2
.endm

/*
 * a-d are low registers and e-h high ones. The next a replaces d, and the next e replaces h.
 * r0 walks the schedule, and r12 is the distance from there to the constants.
 */
.macro round a, b, c, d, e, f, g, h
    mov r1, \e
    big_sigma r2, r1, 6, 11, 25
    add \h, r2
    mov r2, \f
    mov r3, \g
    eors r2, r3
    ands r1, r2
    eors r1, r3
    mov r3, r12
    ldr r3, [r0, r3]
    ldm r0!, {r2}
    adds r1, r2
    adds r1, r3
    add r1, \h
    adds r2, \d, r1
    mov \h, r2
    big_sigma \d, \a, 2, 13, 22
    adds \d, r1
    mov r1, \a
    eors r1, \b
    mov r2, \c
    eors r2, \b
    ands r1, r2
    eors r1, \b
    adds \d, r1
.endm

.macro add_to_state
    .irp word, r4, r5, r6, r7
    ldr r1, [r0]
    adds r1, \word
    stm r0!, {r1}
    .endr
.endm

function mk_sha256_compress
    save_registers
    push {r0}
    sub sp, #SCHEDULE_BYTES

    /* The block need not be aligned. */
    mov r0, sp
    add r5, sp, #64
.Lread:
    ldrb r4, [r1]
    .irp offset, 1, 2, 3
    ldrb r2, [r1, #\offset]
    lsls r4, #8
    orrs r4, r2
    .endr
    adds r1, #4
    stm r0!, {r4}
    cmp r0, r5
    bne .Lread

    /* r0 points at W[t - 15], and r1 holds W[t - 16]. */
    mov r0, sp
    add r5, sp, #SCHEDULE_BYTES - 15 * 4
    mov lr, r5
    movs r6, #18 - 7
    movs r7, #19 - 17
    ldm r0!, {r1}
.Lextend:
    .rept 2
    ldr r4, [r0, #8 * 4]
    adds r4, r1
    ldr r5, [r0, #13 * 4]
    ldm r0!, {r1}
    add_small_sigma r1, 7, r6, 3
    add_small_sigma r5, 17, r7, 10
    str r4, [r0, #14 * 4]
    .endr
    cmp r0, lr
    bne .Lextend

    ldr r0, [sp, #SCHEDULE_BYTES]
    ldm r0, {r0-r7}
    mov r8, r4
    mov r9, r5
    mov r10, r6
    mov r11, r7
    mov r4, r0
    mov r5, r1
    mov r6, r2
    mov r7, r3
    add r0, sp, #SCHEDULE_BYTES
    mov lr, r0
    mov r0, sp
    ldr r1, =mk_sha256_round_constants
    subs r1, r0
    mov r12, r1
.Lfour_rounds:
    round r4, r5, r6, r7, r8, r9, r10, r11
    round r7, r4, r5, r6, r11, r8, r9, r10
    round r6, r7, r4, r5, r10, r11, r8, r9
    round r5, r6, r7, r4, r9, r10, r11, r8
    cmp r0, lr
    beq .Ldone
    b .Lfour_rounds

.Ldone:
    ldr r0, [sp, #SCHEDULE_BYTES]
    add_to_state
    mov r4, r8
    mov r5, r9
    mov r6, r10
    mov r7, r11
    add_to_state

    /* The schedule gives the message away. */
    .irp word, r0, r1, r2, r3, r4, r5, r6, r7
    movs \word, #0
    .endr
    add sp, #SCHEDULE_BYTES
    .rept SCHEDULE_BYTES / 32
    push {r0-r7}
    .endr
    add sp, #SCHEDULE_BYTES + 4
    restore_and_return
end_function mk_sha256_compress
