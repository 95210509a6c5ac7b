#include "driver/prime/machine.h"
#include "driver/kind.h"
#include "ec/scalar.h"

void mk_ise_wipe(void)
{
    mk_ise_start(MK_ISE_WIPE, 0);
    mk_ise_wait();
}

void mk_prime_put(uint8_t to, const mk_int *value)
{
    const mk_limb *limb = value->limb;

    MK_ISE_TRANSFER(MK_INT_LIMBS, MK_ISE_PORT[MK_ISE_DATA] = *limb++);
    mk_ise_wait();
    MK_ISE_PORT[MK_ISE_COMMAND] = MK_ISE_PUT | to;
    mk_ise_wait();
}

void mk_prime_take(mk_int *value)
{
    mk_limb *limb = value->limb;

    MK_ISE_TRANSFER(MK_INT_LIMBS, *limb++ = MK_ISE_PORT[MK_ISE_DATA]);
}

void mk_prime_get(uint8_t from, mk_int *value)
{
    mk_ise_start(MK_ISE_GET, (uint8_t)(from << 4));
    mk_ise_wait();
    mk_prime_take(value);
}

/* The Montgomery product of R^2 and 1 is R. A unit on a bus of another width fails this. */
static bool computes(const MOTEKEY_ROM mk_modulus *m)
{
    mk_int one = {{1}};
    mk_int value;

    value = m->r_squared;
    mk_mod_mul(&value, &value, &one, m);
    mk_int_sub(&value, &value, &m->r, mk_mask(1));
    return mk_int_is_zero(&value) != 0;
}

motekey_status mk_ise_open(void)
{
    const motekey_status status = mk_ise_expect_kind(MK_ISE_KIND_PRIME_ALU);

    if (status != MOTEKEY_OK) {
        return status;
    }
    mk_ise_wipe(); /* the CPU may have been reset alone */
    const bool works = computes(&mk_prime) && computes(&mk_order) && mk_ise_hashes();
    return works ? MOTEKEY_OK : MOTEKEY_ERR_WRONG_UNIT;
}
