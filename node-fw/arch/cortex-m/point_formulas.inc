/* The point kernels, for the accumulator machine of every Cortex-M, the M0+ included. */

/* The point is the first argument. The formulas are those of src/ec/jacobian_formulas.c. */
    .set X, ARG0
    .set Y, ARG0 + FE_BYTES
    .set Z, ARG0 + 2 * FE_BYTES
    .set T, 0

    .set SLOPE, FE_BYTES
formula mk_point_double, 2
    load Z
    square
    store T
    plus X
    store SLOPE
    load X
    minus T
    times SLOPE
    store T
    halve
    plus T
    store SLOPE
    load Y
    times Z
    store Z
    load Y
    square
    store T
    square
    store Y
    load X
    times T
    store T
    load SLOPE
    square
    minus T
    minus T
    store X
    subtract_from T
    times SLOPE
    minus Y
    store Y
end_formula mk_point_double

    .set QX, ARG1
    .set QY, ARG1 + FE_BYTES
    .set RISE, FE_BYTES

/* Scales q to p's z on the way, and so never stores it. */
formula mk_point_add_distinct, 2
    load Z
    square
    store T
    times Z
    times QY
    minus Y
    store RISE
    load T
    times QX
    jump .Ladd_co_z
end_function mk_point_add_distinct

formula mk_point_add_co_z, 2
    load QY
    minus Y
    store RISE
    load QX
.Ladd_co_z:
    minus X
    store T
    square
    store QY
    times X
    store QX
    load T
    times Z
    store Z
    load T
    times QY
    store T
    times Y
    store QY
    load RISE
    square
    minus T
    minus QX
    minus QX
    store X
    subtract_from QX
    times RISE
    minus QY
    store Y
end_formula mk_point_add_co_z

    .set FACTOR, ARG1
formula mk_affine_scale, 1
    ldm r1, {r0-r7}
    square
    store T
    times X
    store X
    load T
    times FACTOR
    times Y
    store Y
end_formula mk_affine_scale
