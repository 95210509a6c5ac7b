/* Names every function, field and constant that this release added. It is linked, never run. */
#include "motekey/baremetal.h"
#include "motekey/energy.h"
#include "motekey/log.h"
#include "motekey/nrf52840dk.h"
#include "motekey/options.h"
#include "motekey/update.h"
#include "motekey/upload.h"
#include "motekey/version.h"

#define STAYS(name, value) typedef char name##_stays[(name) == (value) ? 1 : -1]

STAYS(MOTEKEY_ERR_OPTIONS, 18);
STAYS(MOTEKEY_EVENT_WOKEN, 15);
STAYS(MOTEKEY_EVENT_UPLOADED, 16);
STAYS(MOTEKEY_EVENT_UPDATE, 17);
STAYS(MOTEKEY_UPDATE_NONE, 0);
STAYS(MOTEKEY_UPDATE_DOWNLOADING, 1);
STAYS(MOTEKEY_UPDATE_READY, 2);
STAYS(MOTEKEY_UPDATE_ON_TRIAL, 3);
STAYS(MOTEKEY_UPDATE_INSTALLED, 4);
STAYS(MOTEKEY_UPDATE_CANCELLED, 5);
STAYS(MOTEKEY_UPDATE_ROLLED_BACK, 16);
STAYS(MOTEKEY_UPDATE_MALFORMED, 17);
STAYS(MOTEKEY_UPDATE_ALTERED, 18);
STAYS(MOTEKEY_UPDATE_OTHER_KEY, 19);
STAYS(MOTEKEY_UPDATE_OTHER_BOARD, 20);
STAYS(MOTEKEY_UPDATE_OLDER, 21);
STAYS(MOTEKEY_UPDATE_TOO_LARGE, 22);
STAYS(MOTEKEY_UPDATE_FLASH_FAILED, 23);
STAYS(MOTEKEY_UPDATE_BLOCK_BYTES, 128);
STAYS(MOTEKEY_DIGEST_BYTES, 32);
STAYS(MOTEKEY_SETTINGS_MAX, 64);
STAYS(MOTEKEY_LINE_MAX, 127);
STAYS(MOTEKEY_UPLOAD_MAX, 65536);
STAYS(MOTEKEY_UPLOAD_NAME_MAX, 31);
STAYS(MOTEKEY_SESSION_BYTES, 8);
STAYS(MOTEKEY_DELAY_MAX_S, 86400);
STAYS(MOTEKEY_RETRY_MS, 500);
STAYS(MOTEKEY_LOG_PATIENCE_MS, 15000);

#if MOTEKEY_VERSION < 200
#error "this is written for 0.2.0 and later"
#endif

static volatile uint32_t sink;

static void read_log(void *context, uint32_t offset, uint8_t *out, size_t length)
{
    out[0] = context != NULL && offset < length;
}

static void write_log(void *context, uint32_t offset, const uint8_t *bytes, size_t length)
{
    sink = context != NULL && offset + bytes[0] < length;
}

static void erase_log(void *context, uint32_t offset)
{
    sink = context != NULL && offset == 0;
}

static bool read_slot(void *context, uint32_t offset, uint8_t *out, size_t length)
{
    out[0] = offset < length;
    return context != NULL;
}

static bool erase_page(void *context, uint32_t offset)
{
    return context != NULL && offset == 0;
}

static bool write_block(void *context, uint32_t offset,
                        const uint8_t block[MOTEKEY_UPDATE_BLOCK_BYTES])
{
    return context != NULL && block[0] == offset;
}

static bool request_trial(void *context, const uint8_t digest[MOTEKEY_DIGEST_BYTES])
{
    return context != NULL && digest[0] == 0;
}

static void restart(void *context)
{
    sink = context != NULL;
}

static bool confirm(void *context)
{
    return context != NULL;
}

static const motekey_flash flash = {NULL, read_log, write_log, erase_log, 2, 256, 256, 4};

static void use_the_log(motekey_node *node)
{
    static motekey_log log;
    motekey_log_report report;

    sink = flash.context != NULL && flash.read != NULL && flash.write != NULL;
    sink = flash.erase != NULL && sizeof log >= MOTEKEY_LOG_BYTES;
    sink = flash.page_count + flash.page_bytes + flash.erase_bytes + flash.write_bytes;
    sink = motekey_open_log(node, &log, &flash);
    motekey_save_queue(node);
    sink = motekey_poll_log(node, 0);
    motekey_get_log_report(node, &report);
    sink = report.waiting + report.faults;
}

static void use_updates(motekey_node *node)
{
    static const motekey_slot slot = {NULL,        4096,          1024,    read_slot, erase_page,
                                      write_block, request_trial, restart, confirm};
    static const motekey_firmware running = {{1, 0}, {0}, {0}, {0}, MOTEKEY_UPDATE_NONE};
    static motekey_updater updater;
    const motekey_firmware_version version = running.version;
    const motekey_update_state state = running.state;

    sink = slot.context != NULL && slot.read != NULL && slot.erase_page != NULL;
    sink = slot.write != NULL && slot.request_trial != NULL;
    sink = slot.restart != NULL && slot.confirm != NULL;
    sink = slot.capacity + slot.page_bytes + version.release + version.build + state;
    sink = running.digest[31] + running.key_hash[31] + running.board[15];
    sink = motekey_accept_updates(node, &updater, &slot, &running);
}

static void use_the_library(motekey_node *node, const motekey_value *value)
{
    static motekey_upload upload;
    static uint8_t session[MOTEKEY_SESSION_BYTES];
    char line[MOTEKEY_DESCRIPTION_MAX];
    motekey_report report;

    sink = motekey_version() + MOTEKEY_VERSION_MAJOR + MOTEKEY_VERSION_MINOR;
    sink = MOTEKEY_VERSION_PATCH + sizeof MOTEKEY_VERSION_STRING;
    motekey_use_short_readings(node);
    sink = motekey_send_reading_within(node, value, 1, session, sizeof session, 60, 0);
    sink = motekey_get_session(node, session);
    sink = motekey_start_upload(node, &upload, "name", session, sizeof session);
    sink = motekey_describe_tally(node, line);
    motekey_get_report(node, &report);
    sink = report.taken + report.dropped;
    motekey_wipe(line, sizeof line);
}

int main(void)
{
    static uint8_t session[MOTEKEY_SESSION_BYTES];
    const motekey_value value = {"n", 1, 0};

    motekey_app_use_log(&flash);
    motekey_app_start(NULL);
    sink = motekey_app_send_within(&value, 1, 60);
    sink = motekey_app_session(session);
    sink = motekey_app_upload("name", session, sizeof session);
    sink = motekey_app_save(session, sizeof session);
    sink = motekey_app_load(session, sizeof session);
    motekey_app_printf("%s %d", "n", 1);
    motekey_app_wake();
#ifdef __arm__ /* of this example's boards, the kit */
    motekey_board_watch_buttons();
    motekey_board_set_led(1, motekey_board_button_is_down(1) || motekey_board_take_press(2));
#endif
    use_the_library(motekey_app_node(), &value);
    use_the_log(motekey_app_node());
    use_updates(motekey_app_node());
    return 0;
}
