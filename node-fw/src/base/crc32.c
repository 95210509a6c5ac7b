#include "base/crc32.h"

/*
 * Eight steps of the division at once: q is the quotient's byte, and the rest is q times the
 * polynomial, summed in 16-bit pieces because small CPUs shift wider words slowly.
 */
static uint32_t add_byte(uint32_t crc, uint8_t byte)
{
    uint8_t q = (uint8_t)crc ^ byte;
    q ^= (uint8_t)(q << 6);

    const uint16_t by_1 = (uint16_t)(q << 1);
    const uint16_t by_2 = (uint16_t)(by_1 << 1);
    const uint16_t by_3 = (uint16_t)(by_2 << 1);
    const uint16_t by_4 = (uint16_t)(by_3 << 1);
    const uint16_t by_5 = (uint16_t)(by_4 << 1);
    const uint16_t by_6 = (uint16_t)(by_5 << 1);
    const uint16_t by_7 = (uint16_t)(by_6 << 1);
    const uint16_t at_0 = by_1 ^ by_2 ^ (uint8_t)(by_6 >> 8);
    const uint16_t at_8 = q ^ by_4 ^ by_5 ^ by_6;
    const uint16_t at_16 = (uint16_t)(q ^ by_1 ^ by_3 ^ by_4 ^ by_6 ^ by_7 ^ (uint16_t)q << 8);

    return (crc ^ (uint32_t)at_8 << 16) >> 8 ^ at_0 ^ (uint32_t)at_16 << 16;
}

uint32_t mk_crc32_c(const uint8_t *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    while (length--) {
        crc = add_byte(crc, *bytes++);
    }
    return ~crc;
}

#ifndef MK_ONE_ADDRESS_SPACE
uint32_t mk_crc32_rom_c(const MOTEKEY_ROM uint8_t *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    while (length--) {
        crc = add_byte(crc, *bytes++);
    }
    return ~crc;
}
#endif
