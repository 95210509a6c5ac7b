/* Finds out whether the unit that this firmware was built for is there. */
#include "driver/kind.h"
#include "driver/machine.h"

#if defined(MK_ISE_ALU)
#define EXPECTED_KIND MK_ISE_KIND_ALU
#elif defined(MK_ISE_FLEXIBLE)
#define EXPECTED_KIND MK_ISE_KIND_FLEXIBLE
#else
#define EXPECTED_KIND MK_ISE_KIND_MULTIPLIER
#endif

#define LISTED(exponent) exponent,
static const MOTEKEY_ROM uint8_t terms[4] = {MK_FIELD_TERMS(LISTED)};

static unsigned read_degree(void)
{
    return (unsigned)MK_ISE_PORT[MK_ISE_DEGREE_HIGH] << 8 | MK_ISE_PORT[MK_ISE_DEGREE_LOW];
}

#ifdef MK_ISE_FLEXIBLE
static void set_bit(mk_fe *polynomial, unsigned bit)
{
    polynomial->limb[bit / MK_LIMB_BITS] |= (mk_limb)((mk_limb)1 << bit % MK_LIMB_BITS);
}

static bool prepare_field(void)
{
    mk_fe polynomial = {{0}};

    if (read_degree() < MK_FIELD_DEGREE) {
        return false;
    }
    set_bit(&polynomial, MK_FIELD_DEGREE);
    for (size_t i = 0; i < sizeof terms; i++) {
        set_bit(&polynomial, terms[i]);
    }
    mk_ise_set_field(&polynomial);
    return true;
}
#else
static bool prepare_field(void)
{
    return read_degree() == MK_FIELD_DEGREE && MK_ISE_PORT[MK_ISE_TERMS] == terms[0] &&
           MK_ISE_PORT[MK_ISE_TERMS + 1] == terms[1] && MK_ISE_PORT[MK_ISE_TERMS + 2] == terms[2];
}
#endif

/* Squaring m times returns every element of the field, and little else to itself. This finds a
 * multiplier that cannot reach the RAM, and a unit of another bus width. */
static bool computes(void)
{
    mk_fe x = {{2}};
    mk_fe power;

    mk_fe_sqr(&power, &x);
    if (power.limb[0] != 4) {
        return false;
    }
    mk_fe_sqr_times(&power, &power, (MK_FIELD_DEGREE - 1) / 2);
    mk_fe_sqr_times(&power, &power, MK_FIELD_DEGREE / 2);
    power.limb[0] ^= 2;
    return mk_fe_is_zero(&power) != 0;
}

motekey_status mk_ise_open(void)
{
    const motekey_status status = mk_ise_expect_kind(EXPECTED_KIND);

    if (status != MOTEKEY_OK) {
        return status;
    }
    mk_ise_wipe(); /* the CPU may have been reset alone */
    return prepare_field() && computes() && mk_ise_hashes() ? MOTEKEY_OK : MOTEKEY_ERR_WRONG_UNIT;
}
