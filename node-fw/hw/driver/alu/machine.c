#include "driver/machine.h"
#include "driver/alu_port.h"

void mk_ise_wipe(void)
{
    mk_ise_start(MK_ISE_WIPE, 0);
    mk_ise_wait();
}

void mk_ise_put(mk_ise_bank *bank, uint8_t to, const mk_fe *value)
{
    const mk_limb *limb = value->limb;
    uint_fast8_t count = MK_ISE_LIMBS;

    (void)bank;
    do {
        MK_ISE_PORT[MK_ISE_DATA] = *limb++;
    } while (--count);
    mk_ise_start(MK_ISE_PUT | to, 0);
    mk_ise_wait();
}

void mk_ise_get(mk_ise_bank *bank, uint8_t from, mk_fe *value)
{
    mk_limb *limb = value->limb;
    uint_fast8_t count = MK_ISE_LIMBS;

    (void)bank;
    mk_ise_start(MK_ISE_GET, (uint8_t)(from << 4));
    mk_ise_clear_padding(value);
    mk_ise_wait();
    do {
        *limb++ = MK_ISE_PORT[MK_ISE_DATA];
    } while (--count);
}

void mk_ise_run(mk_ise_bank *bank, const MOTEKEY_ROM uint8_t *list, uint8_t exchange)
{
    const uint8_t exchange_both = (uint8_t)(exchange << 4) | exchange;

    (void)bank;
    for (uint8_t command = *list++; command != MK_END; command = *list++) {
        mk_ise_start(mk_ise_renamed(command, exchange), mk_ise_renamed(*list++, exchange_both));
    }
    mk_ise_wait();
}

void mk_ise_invert(mk_ise_bank *bank, uint8_t to, uint8_t from, uint8_t spare)
{
    (void)bank;
    (void)spare;
    mk_ise_start(MK_ISE_INVERT | to, from);
}

/* The field kernels use registers 0 and 1. */

void mk_ise_fe_mul(mk_fe *out, const mk_fe *a, const mk_fe *b)
{
    mk_ise_put(NULL, 0, a);
    mk_ise_put(NULL, 1, b);
    mk_ise_start(MK_ISE_MULTIPLY, 0x01);
    mk_ise_get(NULL, 0, out);
}

void mk_ise_fe_sqr_times(mk_fe *out, const mk_fe *a, uint_fast8_t times)
{
    mk_ise_put(NULL, 0, a);
    do {
        mk_ise_start(MK_ISE_SQUARE, 0);
    } while (--times);
    mk_ise_get(NULL, 0, out);
}

void mk_fe_invert(mk_fe *out, const mk_fe *a)
{
    mk_ise_put(NULL, 0, a);
    mk_ise_start(MK_ISE_INVERT, 0);
    mk_ise_get(NULL, 0, out);
}
