/* What the accumulator machines share. Each has its own point_at, which passes an operand. */

    .set FE_BYTES, 32

/* An operand is an offset into the temporaries, or ARGn plus an offset from that pointer. */
    .set ARG0, 0x100
    .set ARG1, 0x200
    .set ARG2, 0x300

.macro plus operand
    point_at \operand
    bl mk_acc_add
.endm

.macro minus operand
    point_at \operand
    bl mk_acc_sub
.endm

.macro subtract_from operand
    point_at \operand
    bl mk_acc_sub_from
.endm

.macro times operand
    point_at \operand
    bl mk_acc_mul
.endm

.macro square
    bl mk_acc_sqr
.endm

.macro halve
    bl mk_acc_half
.endm
