/* The start, the watchdog, and sleep until the next timer. */
#include "board-platform.h"

#include <stdio.h>

#include "base/bytes.h"
#include "dev/watchdog.h"
#include "hal/board.h"
#include "hal/clock.h"
#include "hal/radio.h"
#include "lib/random.h"
#include "sys/critical.h"
#include "sys/energest.h"
#include "sys/platform.h"

#define IDENTITY ((const MOTEKEY_ROM uint8_t *)MK_IDENTITY_START)

motekey_settings mk_platform_network = {.pan = IEEE802154_CONF_PANID,
                                        .channel = IEEE802154_CONF_DEFAULT_CHANNEL};

void platform_init_stage_one(void)
{
    mk_board_init();
    mk_platform_start_console();
}

void platform_init_stage_two(void)
{
    motekey_read_settings(IDENTITY, MK_IDENTITY_BYTES, &mk_platform_network);
    random_init(mk_load_be16(mk_platform_network.eui64 + 6));
    if (!mk_radio_init(&mk_platform_network)) {
        puts("motekey: halted reason=radio");
    }
}

void platform_init_stage_three(void)
{
}

/* mk_board_init has started the watchdog, at 4 s. */
void watchdog_init(void)
{
}

void watchdog_start(void)
{
}

void watchdog_periodic(void)
{
    mk_board_feed_watchdog();
    mk_clock_ms(); /* which must be read every minute */
}

void watchdog_reboot(void)
{
    int_master_read_and_disable();
    for (;;) {
    }
}

void mk_after_main(void)
{
    watchdog_reboot();
}

/* With interrupts off, so that no handler's poll can come between the check and the sleep. */
void platform_idle(void)
{
    const int_master_status_t interrupts = critical_enter();

    if (process_nevents() == 0) {
        const uint16_t ticks = etimer_pending()
                                   ? mk_platform_ticks_until(etimer_next_expiration_time())
                                   : MK_BOARD_SLEEP_MAX_TICKS;
        if (ticks != 0) {
            ENERGEST_SWITCH(ENERGEST_TYPE_CPU, ENERGEST_TYPE_LPM);
            mk_platform_sleep(ticks);
            ENERGEST_SWITCH(ENERGEST_TYPE_LPM, ENERGEST_TYPE_CPU);
        }
    }
    critical_exit(interrupts);
}
