/* At each interval, takes a burst of samples, encrypts it, and uploads it. */
#include <string.h>

#include "motekey/baremetal.h"

#define SAMPLES 256

static uint8_t capture[2 * SAMPLES];
static bool uploading;
static uint8_t next_stream;

static void on_event(const motekey_event *event)
{
    if (event->type == MOTEKEY_EVENT_UPLOADED) {
        uploading = false;
    }
}

/* A new session has new keys, so its streams can be numbered from 0 again. */
static void follow_session(void)
{
    static uint8_t known[MOTEKEY_SESSION_BYTES];
    uint8_t current[MOTEKEY_SESSION_BYTES];

    if (motekey_app_session(current) == MOTEKEY_OK && memcmp(current, known, sizeof known) != 0) {
        memcpy(known, current, sizeof known);
        next_stream = 0;
    }
}

static void sample(void)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        int32_t millivolts = 0;
        motekey_board_supply(&millivolts);
        capture[2 * i] = (uint8_t)(millivolts >> 8);
        capture[2 * i + 1] = (uint8_t)millivolts;
    }
}

static void send_capture(void)
{
    char name[] = "stream-00";
    uint8_t key[16];

    follow_session();
    /* One key serves one capture, and the gateway keeps those of streams 0 to 63. */
    if (next_stream == 64) {
        motekey_rekey(motekey_app_node());
    } else if (motekey_app_export_key(MOTEKEY_UP, next_stream, key, sizeof key) == MOTEKEY_OK) {
        name[7] = (char)('0' + next_stream / 10);
        name[8] = (char)('0' + next_stream % 10);
        next_stream++;
        sample();
        motekey_stream_crypt(key, sizeof key, 0, capture, sizeof capture);
        motekey_wipe(key, sizeof key);
        uploading = motekey_app_upload(name, capture, sizeof capture) == MOTEKEY_OK;
    }
}

int main(void)
{
    motekey_app_start(on_event);
    for (;;) {
        const motekey_value busy = {"uploading", uploading, 0};

        motekey_app_send(&busy, 1);
        if (!uploading) {
            send_capture();
        }
        motekey_app_wait_interval();
    }
}
