/*
 * Signed multi-table combs: multiplying a point for which a table was made in advance.
 *
 * A scalar is spread over tables * teeth * spacing signed bits. With B = 2^(t * teeth * spacing) P,
 * entry i of table t is the sum over the teeth j of +-2^(j * spacing) B: plus for the top tooth and
 * where bit j of i is set.
 */
#ifndef MK_COMB_H
#define MK_COMB_H

#include "ec/group.h"
#include "ec/scalar.h"

/* The build's MOTEKEY_TABLE replaces the shape that the CPU's kernels were tuned with. */
#if defined(MK_LARGE_TABLES) && defined(MK_LARGE_BASE_TEETH)
#define MK_CHOSEN_TEETH MK_LARGE_BASE_TEETH
#define MK_CHOSEN_TABLES MK_LARGE_BASE_TABLES
#endif
#ifdef MK_CHOSEN_TEETH
#undef MK_BASE_TEETH
#undef MK_BASE_TABLES
#define MK_BASE_TEETH MK_CHOSEN_TEETH
#define MK_BASE_TABLES MK_CHOSEN_TABLES
#endif

typedef struct {
    uint8_t teeth;
    uint8_t tables;
    uint8_t spacing;
    /* How many of the last additions some scalar can make exceptional. */
    uint8_t guarded;
} mk_comb_shape;

typedef struct {
    const MOTEKEY_ROM mk_affine *entries;
    mk_comb_shape shape;
} mk_comb;

/* The generator's, in the shape that kernels.h asks for. */
extern const MOTEKEY_ROM mk_comb mk_base_comb;

/* A comb and the scalar to multiply its point by. */
typedef struct {
    mk_comb comb;
    mk_signed_bits scalar;
} mk_comb_term;

/* k is in [0, n). Set term->comb first. */
void mk_comb_set_scalar(mk_comb_term *term, const mk_int *k);

/* How many additions a comb contributes to one column of a longer sum. */
MK_INLINE unsigned mk_comb_tables_in(const mk_comb_shape *shape, unsigned column)
{
    return column < shape->spacing ? shape->tables : 0U;
}

/* Adds what one table gives for one column. The scalar is public. */
void mk_comb_add_var(mk_point *sum, const mk_comb_term *term, uint_fast8_t table, unsigned column);

#endif
