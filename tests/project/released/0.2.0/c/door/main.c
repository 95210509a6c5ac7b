/*
 * An example to copy: a freezer's temperature, and its door the moment that it moves. It is for
 * the nRF52840 boards, with a switch from P0.11 to ground (button 1 of the DK). A command of one
 * byte sets how many seconds a temperature may wait for others, and that outlasts a reset.
 *
 *     motekey firmware build --board nrf52840dk --app node-fw/apps/door --log --out build/door
 */
#include "motekey/baremetal.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define PIN 11U
#define P0_IN REGISTER(0x50000510U)
#define P0_PIN_CNF REGISTER(0x50000700U + 4 * PIN)
#define GPIOTE_EVENTS_IN1 REGISTER(0x40006104U)
#define GPIOTE_INTENSET REGISTER(0x40006304U)
#define GPIOTE_CONFIG1 REGISTER(0x40006514U)
#define NVIC_ENABLE REGISTER(0xe000e100U)

static volatile bool door_moved;
static uint8_t delay_s;

void motekey_app_interrupt(void)
{
    if (GPIOTE_EVENTS_IN1 != 0) {
        GPIOTE_EVENTS_IN1 = 0;
        door_moved = true;
        motekey_app_wake();
    }
}

static void watch_door(void)
{
    P0_PIN_CNF = 3U << 2;                      /* an input, pulled up */
    GPIOTE_CONFIG1 = 1U | PIN << 8 | 3U << 16; /* an event at either edge */
    GPIOTE_INTENSET = 1U << 1;
    NVIC_ENABLE = 1U << 6;
}

static void on_event(const motekey_event *event)
{
    if (event->type == MOTEKEY_EVENT_COMMAND && event->length == 1) {
        delay_s = event->data[0];
        motekey_app_save(&delay_s, sizeof delay_s);
    }
}

int main(void)
{
    motekey_app_start(on_event);
    motekey_app_load(&delay_s, sizeof delay_s);
    motekey_app_printf("door: a temperature may wait %u s", delay_s);
    watch_door();
    for (;;) {
        motekey_value value = {"temperature", 0, -2};
        if (door_moved) {
            door_moved = false;
            value = (motekey_value){"open", (int32_t)(P0_IN >> PIN & 1), 0};
            motekey_app_send(&value, 1);
        } else if (motekey_board_temperature(&value.mantissa)) {
            motekey_app_send_within(&value, 1, delay_s);
        }
        motekey_app_wait_interval();
    }
}
