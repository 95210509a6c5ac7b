/* Products and quotients modulo p and n. */
#include "driver/prime/machine.h"

#include <string.h>

#define WINDOW_BITS 4
#define POWERS (1U << WINDOW_BITS)

typedef char quotient_fits_in_division[sizeof(mk_int) <= sizeof(mk_division) ? 1 : -1];

void mk_ise_fe_mul(mk_fe *out, const mk_fe *a, const mk_fe *b)
{
    mk_prime_put(0, a);
    mk_prime_put(1, b);
    mk_prime_multiply(0, 0, 1);
    mk_prime_get(0, out);
}

void mk_ise_fe_sqr_times(mk_fe *out, const mk_fe *a, uint_fast8_t times)
{
    mk_prime_put(0, a);
    do {
        mk_prime_multiply(0, 0, 0);
    } while (--times);
    mk_prime_get(0, out);
}

void mk_ise_fe_sqr(mk_fe *out, const mk_fe *a)
{
    mk_ise_fe_sqr_times(out, a, 1);
}

static void set_modulus(const MOTEKEY_ROM mk_modulus *m)
{
    mk_ise_start(MK_ISE_SET_FIELD | (m != &mk_prime), 0);
}

void mk_ise_mod_mul(mk_int *out, const mk_int *a, const mk_int *b, const MOTEKEY_ROM mk_modulus *m)
{
    set_modulus(m);
    mk_ise_fe_mul(out, a, b);
    set_modulus(&mk_prime);
}

/* Register 0 = register 1 to a public power whose top digit is 15. Register i holds the ith. */
static void raise_to(const mk_int *exponent)
{
    for (uint8_t power = 2; power < POWERS; power++) {
        mk_prime_multiply(power, power - 1, 1);
    }
    uint8_t so_far = POWERS - 1;
    for (uint_fast8_t place = 2 * MK_INT_BYTES - 1; place-- > 0;) {
        for (uint_fast8_t i = 0; i < WINDOW_BITS; i++) {
            mk_prime_multiply(0, so_far, so_far);
            so_far = 0;
        }
        const uint8_t byte = ((const uint8_t *)exponent->limb)[place / 2];
        const uint8_t digit = place % 2 ? byte >> WINDOW_BITS : byte % POWERS;
        if (digit != 0) {
            mk_prime_multiply(0, 0, digit);
        }
    }
}

/* In Montgomery's products, d^(m - 2) is R^2 / d. Two more remove that R^2. Zero gives zero. */
void mk_ise_divide(mk_division *division, const MOTEKEY_ROM mk_int *numerator,
                   const mk_int *denominator, const MOTEKEY_ROM mk_modulus *m)
{
    mk_int value;

    set_modulus(m);
    mk_prime_put(1, denominator);
    value = m->value;
    value.limb[0] -= 2; /* neither modulus borrows */
    raise_to(&value);
    value = *numerator;
    mk_prime_put(1, &value);
    mk_prime_multiply(0, 0, 1);
    mk_wipe(&value, sizeof value);
    value.limb[0] = 1;
    mk_prime_put(1, &value);
    mk_prime_multiply(0, 0, 1);
    mk_prime_get(0, &value);
    set_modulus(&mk_prime);
    memcpy(division, &value, sizeof value);
}

void mk_ise_divide_finish(const mk_division *division, mk_int *quotient)
{
    memcpy(quotient, division, sizeof *quotient);
}
