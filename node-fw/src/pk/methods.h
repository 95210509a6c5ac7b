/*
 * Seam: how a job multiplies the generator. Here it takes a signed comb, as a pinned key does. A
 * header in place of this one may also rename any stage of ec/work.h to one of its own.
 */
#ifndef MK_METHODS_H
#define MK_METHODS_H

#include "pk/job.h"

/* Sets work.term to k times the generator, in the form that the stages below expect. */
#define mk_job_set_base_term mk_job_set_comb_term

/* sum = term, whose scalar is secret and not zero. */
#define mk_stage_base_comb mk_stage_comb

/* The whole job that yields that sum as a point. */
#define mk_keygen_stages mk_comb_stages

/* sum = term + other.pinned */
#define MK_STAGES_BASE_AND_PINNED_VAR mk_stage_two_combs_var

#ifdef MK_CURVE_P256

/* An ECDH that is given only x shares one exponentiation between y and the multiples. */
#ifndef MK_NO_SHARED_ROOT
#define MK_SHARES_ROOT
#endif

/* Method 3 multiplies G_Y twice. */
#if defined(MOTEKEY_METHOD) ? MOTEKEY_METHOD == 3 : !defined(MK_SHARED_DOUBLINGS_IF_ALONE)
#define MK_SHARES_DOUBLINGS
#endif

#endif

#endif
