/* GF(p) for p = 3 mod 4. The element x is held as x * R mod p, in [0, p). Include field.h. */
#ifndef MK_PRIME_H
#define MK_PRIME_H

#include "field/divide.h"

typedef mk_int mk_fe;
typedef mk_division mk_fe_inversion;

#define MK_FE_INVERT_STEPS MK_DIVIDE_BATCHES
#define MK_FE_INVERT_COST MK_DIVIDE_COST

/* One link of the addition chain for (p + 1) / 4: some squarings, then at most one product. */
typedef struct {
    uint8_t squarings;
    uint8_t factor;
} mk_chain_link;

enum {
    MK_CHAIN_NOTHING,
    MK_CHAIN_BASE,
    MK_CHAIN_PREVIOUS /* the power reached before this link */
};

extern const MOTEKEY_ROM mk_modulus mk_prime;
extern const MOTEKEY_ROM mk_chain_link mk_sqrt_chain[MK_FE_SQRT_STEPS];

/* Steps 0 to MK_FE_SQRT_STEPS - 1 leave in `root` a square root of `a`, if it has one. They must
 * not alias. */
void mk_fe_sqrt_step(mk_fe *root, const mk_fe *a, unsigned step);

#ifdef MK_CURVE_P256
/*
 * The chain for (p - 3) / 4 first makes powers[i], which is powers[0] to the 2^(2^i) - 1. Each
 * later link's factor is one of those, or MK_FE_ROOT_POWERS for none.
 */
#define MK_FE_ROOT_POWERS 6
extern const MOTEKEY_ROM mk_chain_link mk_inverse_root_chain[MK_FE_INVERSE_ROOT_STEPS];

/* All the steps leave in `root` one over a square root of powers[0], if there is such a number. */
void mk_fe_inverse_root_step(mk_fe *root, mk_fe powers[MK_FE_ROOT_POWERS], unsigned step);
#endif

/* The parity of the public `a`, which tells it from its negative. */
bool mk_fe_is_odd_var(const mk_fe *a);

#endif
