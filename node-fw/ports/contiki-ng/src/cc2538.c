/*
 * The seed and entropy on a CC2538. The bare-metal port's read-back and health tests run on top of
 * Contiki-NG's drivers. The seed has two pages of its own, because Coffee only marks a removed
 * file, and would leave the earlier seeds readable.
 */
#include "cc2538.h"

#include <string.h>

#include "cfs-coffee-arch.h"
#include "contiki.h"
#include "dev/flash.h"
#include "dev/rom-util.h"
#include "dev/watchdog.h"
#include "hal/board.h"
#include "hal/radio.h"
#include "net/netstack.h"
#include "reg.h"
#include "sys/critical.h"

#if MAC_CONF_WITH_TSCH
#include "net/mac/tsch/tsch.h"
#else
#define tsch_get_lock() true
#define tsch_release_lock()
#endif

#if FLASH_CCA_ADDR < MK_BANK1_START + FLASH_PAGE_SIZE
#error "motekey needs a CC2538 with 512 KB of flash"
#endif
#if !defined(COFFEE_CONF_CUSTOM_PORT) && COFFEE_START + COFFEE_SIZE > MK_IDENTITY_START
#error "Coffee overlaps motekey's identity; lower COFFEE_CONF_START or COFFEE_CONF_SIZE"
#endif

#define FLASH_CONTROL REG(0x400D3008)
#define FLASH_BUSY 0x80U
#define FLASH_CACHE_MODE 0x0cU

void mk_board_feed_watchdog(void)
{
    watchdog_periodic();
}

/* The ROM's functions change the cache mode, and TI's own driver puts it back. */
static void restore_cache_mode(uint32_t earlier)
{
    while ((FLASH_CONTROL & FLASH_BUSY) != 0) {
    }
    FLASH_CONTROL = (FLASH_CONTROL & ~FLASH_CACHE_MODE) | (earlier & FLASH_CACHE_MODE);
}

/* Flash cannot be read, so no handler can run, while it is being changed. */
void mk_board_erase_bank(uint8_t bank)
{
    const int_master_status_t interrupts = critical_enter();
    const uint32_t control = FLASH_CONTROL;
    rom_util_page_erase(MK_BANK_START(bank), FLASH_PAGE_SIZE);
    restore_cache_mode(control);
    critical_exit(interrupts);
}

void mk_board_program_bank(uint8_t bank, const uint8_t record[MOTEKEY_BANK_BYTES])
{
    const int_master_status_t interrupts = critical_enter();
    const uint32_t control = FLASH_CONTROL;
    /* motekey_port promises that the record is aligned. */
    rom_util_program_flash((uint32_t *)record, MK_BANK_START(bank), MOTEKEY_BANK_BYTES);
    restore_cache_mode(control);
    critical_exit(interrupts);
}

uint8_t mk_board_read_bank(uint8_t bank, size_t offset)
{
    return ((const volatile uint8_t *)MK_BANK_START(bank))[offset];
}

/* The radio is the MAC layer's, and mk_board_noise hands it back as it was. */
void mk_radio_set_mode(mk_radio_mode mode)
{
    (void)mode;
}

/* The lowest bit of the receiver's I channel. Any failure leaves zeros, which fail the tests. */
void mk_board_noise(uint8_t *out, size_t length)
{
    radio_value_t power = RADIO_POWER_MODE_ON;

    memset(out, 0, length);
    if (!tsch_get_lock()) {
        return;
    }
    NETSTACK_RADIO.get_value(RADIO_PARAM_POWER_MODE, &power);
    NETSTACK_RADIO.set_value(RADIO_PARAM_SHR_SEARCH, RADIO_SHR_SEARCH_DIS);
    NETSTACK_RADIO.on();
    for (size_t bit = 0; bit < 8 * length; bit++) {
        radio_value_t sample = 0;
        NETSTACK_RADIO.get_value(RADIO_PARAM_IQ_LSBS, &sample);
        out[bit / 8] |= (uint8_t)(((unsigned)sample & 1U) << bit % 8);
    }
    NETSTACK_RADIO.set_value(RADIO_PARAM_SHR_SEARCH, RADIO_SHR_SEARCH_EN);
    if (power == RADIO_POWER_MODE_OFF) {
        NETSTACK_RADIO.off();
    }
    tsch_release_lock();
}
