/*
 * The formulas of src/ec/jacobian_formulas.c, with the same results for every input. They are
 * ordered so that operands cross the bus while the unit multiplies.
 */
#include "driver/prime/machine.h"
#include "ec/group.h"

enum {
    X,
    Y,
    Z,
    QX,
    QY,
    T,
    U,
    SLOPE
};

MK_INLINE void multiply(uint8_t to, uint8_t a, uint8_t b)
{
    mk_prime_multiply(to, a, b);
}

MK_INLINE void add(uint8_t to, uint8_t a, uint8_t b)
{
    mk_ise_start(MK_ISE_ADD | to, (uint8_t)(a << 4 | b));
}

MK_INLINE void subtract(uint8_t to, uint8_t a, uint8_t b)
{
    mk_ise_start(MK_ISE_SUBTRACT | to, (uint8_t)(a << 4 | b));
}

/* Copies a register to DATA, where it waits through the commands that follow for mk_prime_take. */
MK_INLINE void offer(uint8_t from)
{
    mk_ise_start(MK_ISE_GET, (uint8_t)(from << 4));
}

void mk_ise_point_double(mk_point *p)
{
    mk_prime_put(Z, &p->z);
    multiply(T, Z, Z);
    mk_prime_put(Y, &p->xy.y);
    multiply(Z, Z, Y);
    mk_prime_put(X, &p->xy.x);
    add(SLOPE, X, T);
    subtract(T, X, T);
    offer(Z);
    multiply(SLOPE, SLOPE, T);
    mk_prime_take(&p->z);
    mk_ise_start(MK_ISE_HALVE | T, SLOPE);
    add(SLOPE, SLOPE, T); /* 3/2 (x^2 - z^4) */
    multiply(Y, Y, Y);
    multiply(T, X, Y); /* x y^2 */
    multiply(Y, Y, Y);
    multiply(X, SLOPE, SLOPE);
    subtract(X, X, T);
    subtract(X, X, T);
    subtract(T, T, X);
    offer(X);
    multiply(T, T, SLOPE);
    mk_prime_take(&p->xy.x);
    subtract(Y, T, Y);
    mk_prime_get(Y, &p->xy.y);
}

/* Leaves the point in QX and QY, rewritten for the factor in Z. */
static void put_scaled(const mk_affine *q, const mk_fe *factor)
{
    mk_prime_put(Z, factor);
    multiply(T, Z, Z);
    mk_prime_put(QX, &q->x);
    multiply(U, T, Z);
    mk_prime_put(QY, &q->y);
    multiply(QX, QX, T);
    multiply(QY, QY, U);
}

void mk_ise_affine_scale(mk_affine *p, const mk_fe *factor)
{
    put_scaled(p, factor);
    mk_prime_get(QX, &p->x);
    mk_prime_get(QY, &p->y);
}

/* Z, QX and QY are in the unit already. */
static void add_on_same_z(mk_point *p, mk_affine *q)
{
    mk_prime_put(X, &p->xy.x);
    subtract(T, QX, X);
    multiply(Z, Z, T);
    mk_prime_put(Y, &p->xy.y);
    subtract(SLOPE, QY, Y);
    offer(Z);
    multiply(U, T, T);
    mk_prime_take(&p->z);
    multiply(T, T, U); /* run^3 */
    multiply(QX, X, U);
    offer(QX);
    multiply(QY, Y, T);
    mk_prime_take(&q->x);
    offer(QY);
    multiply(X, SLOPE, SLOPE);
    mk_prime_take(&q->y);
    subtract(X, X, T);
    subtract(X, X, QX);
    subtract(X, X, QX);
    subtract(Y, QX, X);
    offer(X);
    multiply(Y, Y, SLOPE);
    mk_prime_take(&p->xy.x);
    subtract(Y, Y, QY);
    mk_prime_get(Y, &p->xy.y);
}

void mk_ise_point_add_co_z(mk_point *p, mk_affine *q)
{
    mk_prime_put(Z, &p->z);
    mk_prime_put(QX, &q->x);
    mk_prime_put(QY, &q->y);
    add_on_same_z(p, q);
}

void mk_ise_point_add_distinct(mk_point *p, mk_affine *q)
{
    put_scaled(q, &p->z);
    add_on_same_z(p, q);
}
