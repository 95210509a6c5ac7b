/*
 * Seam: how a Jacobian curve multiplies a point that it sees only once, with the memory and the
 * stages that work.h describes. This one, with multiples.c, takes signed windows. Include group.h.
 */
#ifndef MK_MULTIPLES_H
#define MK_MULTIPLES_H

#define MK_WINDOW_BITS 4
#define MK_ODD_MULTIPLES (1 << (MK_WINDOW_BITS - 1))

/* P, 3P, 5P, ...; or the entries of a kept comb. */
typedef struct {
    mk_affine odd[MK_ODD_MULTIPLES];
} mk_multiples;

/* While they are built: each one's z over the z of the one before. Then the powers of a root. */
typedef struct {
    mk_fe z_ratio[MK_ODD_MULTIPLES - 1];
} mk_multiples_scratch;

#define MK_STAGES_MULTIPLES                                                                        \
    mk_stage_double_point, mk_stage_odd_multiples, mk_stage_invert_z, mk_stage_affine_multiples
#define MK_STAGES_COMB_AND_MULTIPLY_VAR mk_stage_comb_and_multiply_var

struct mk_work;
motekey_status mk_stage_double_point(struct mk_work *work);
motekey_status mk_stage_odd_multiples(struct mk_work *work);
motekey_status mk_stage_affine_multiples(struct mk_work *work);
motekey_status mk_stage_comb_and_multiply_var(struct mk_work *work);

void mk_affine_copy(mk_affine *out, const mk_affine *p);

/*
 * odd[entry] = sum + addend, which share a z. `sum` stays the same point, with the result's z, and
 * z_ratio[ratio] receives that z over the old.
 */
void mk_multiples_add(struct mk_work *work, unsigned entry, unsigned ratio,
                      const mk_affine *addend);

/* Gives an entry the z of `sum`. Call it from the last entry but one downwards, until true. */
bool mk_multiples_align(struct mk_work *work, unsigned entry);

/* The signed entry for MK_WINDOW_BITS bits of term.scalar, `spacing` apart from `first` up. */
void mk_multiples_look_up(mk_affine *out, const struct mk_work *work, unsigned first,
                          unsigned spacing);

/* from_x.c and kept_comb.c serve only the default suite's curve. */
#ifdef MK_CURVE_P256

/* Given just sum.xy.x, these do what MK_STAGES_MULTIPLES and mk_stage_solve_y do, and validate. */
#define MK_STAGES_MULTIPLES_OF_X                                                                   \
    mk_stage_take_x, mk_stage_double_x, mk_stage_odd_multiples, mk_stage_invert_y_z,               \
        mk_stage_affine_multiples
#define MK_STAGES_POINT_OF_X mk_stage_take_x, mk_stage_invert_y_z, mk_stage_recover_y
motekey_status mk_stage_take_x(struct mk_work *work);
motekey_status mk_stage_double_x(struct mk_work *work);
motekey_status mk_stage_invert_y_z(struct mk_work *work);
motekey_status mk_stage_recover_y(struct mk_work *work);

/* Fills `multiples` with a comb of four teeth, as comb.h defines one, for the point in sum.xy. */
#define MK_STAGES_MAKE_COMB mk_stage_first_tooth, MK_STAGES_TOOTH, MK_STAGES_TOOTH, MK_STAGES_TOOTH
#define MK_STAGES_TOOTH                                                                            \
    mk_stage_double_tooth, mk_stage_add_tooth, mk_stage_invert_z, mk_stage_affine_tooth
motekey_status mk_stage_first_tooth(struct mk_work *work);
motekey_status mk_stage_double_tooth(struct mk_work *work);
motekey_status mk_stage_add_tooth(struct mk_work *work);
motekey_status mk_stage_affine_tooth(struct mk_work *work);

/* sum = other.scalar * that point. The scalar is secret and in [1, n - 1]. Overwrites term. */
motekey_status mk_stage_kept_comb(struct mk_work *work);
#endif

#endif
