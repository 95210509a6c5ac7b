/* A freezer's temperature and door, and a trace of how it warms while the door is open. */
#include "motekey/nrf52840dk.h"

#define DOOR 1 /* a switch in place of button 1, which closes when the door opens */

static int16_t trace[600]; /* hundredths of a degree, one a second */
static bool uploading;

static void on_event(const motekey_event *event)
{
    if (event->type == MOTEKEY_EVENT_UPLOADED) {
        uploading = false;
    }
}

static void report(void)
{
    motekey_value values[3] = {{"open", motekey_board_button_is_down(DOOR), 0}};
    size_t count = 1;
    int32_t measured = 0;
    if (motekey_board_temperature(&measured)) {
        values[count++] = (motekey_value){"temperature", measured, -2};
    }
#ifdef WITH_SUPPLY
    if (motekey_board_supply(&measured)) {
        values[count++] = (motekey_value){"supply", measured, -3};
    }
#endif
    motekey_app_send(values, count);
}

static void follow_open_door(void)
{
    const bool tracing = !uploading; /* an upload reads the trace until it is over */
    size_t length = 0;
    for (uint32_t open_s = 0; motekey_board_button_is_down(DOOR); open_s++) {
        int32_t measured = 0;
        if (open_s % motekey_app_interval_s() == 0) {
            report();
        }
        if (tracing && length < MOTEKEY_COUNT(trace) && motekey_board_temperature(&measured)) {
            trace[length++] = (int16_t)measured;
        }
        motekey_app_wait(1000);
    }
    if (length > 0) {
        uploading = motekey_app_upload("door", (const uint8_t *)trace, 2 * length) == MOTEKEY_OK;
    }
}

int main(void)
{
    motekey_app_start(on_event);
    motekey_board_watch_buttons();
    for (;;) {
        follow_open_door();
        report();
        motekey_app_wait_interval(); /* the door ends this early */
    }
}
