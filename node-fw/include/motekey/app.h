/*
 * What an application calls, on bare metal, Linux, Contiki-NG and Zephyr alike. Only
 * motekey_app_wake may be called from an interrupt or a signal handler. On Zephyr, any thread may
 * call any function. On Linux, one thread starts the node and waits, and any may call the rest.
 */
#ifndef MOTEKEY_APP_H
#define MOTEKEY_APP_H

#include "stream.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTEKEY_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define MOTEKEY_SETTINGS_MAX 64 /* bytes for motekey_app_save */
#define MOTEKEY_LINE_MAX 127    /* characters from motekey_app_printf */

/*
 * Gets commands, and every other event that has a console line. A command may come twice. The
 * handler may call the functions below, but must not wait, and `event` ends with the call.
 */
typedef void motekey_app_handler(const motekey_event *event);

/*
 * Call this first. It checks the identity and ratchets the seed. If that fails it logs the reason
 * and keeps trying: inside this call on bare metal, in the background under an RTOS. A Linux
 * program exits with status 1 instead. `handler` may be NULL; a later call only replaces it.
 */
void motekey_app_start(motekey_app_handler *handler);

/*
 * Queues a reading, which the gateway stores exactly once. MOTEKEY_ERR_FULL: the queue has no
 * room. While the node cannot start, the result is the reason for that.
 */
motekey_status motekey_app_send(const motekey_value *values, size_t count);

/*
 * The same, but the reading may wait up to `delay_s` to share an exchange with later ones. It
 * leaves sooner with any that motekey_app_send is given, or when the queue fills.
 */
motekey_status motekey_app_send_within(const motekey_value *values, size_t count, uint32_t delay_s);

/* Before motekey_app_start: keeps what cannot be delivered in `flash`, which stays valid. */
void motekey_app_use_log(const motekey_flash *flash);

/* Derives a key of 16 or 24 bytes for motekey_stream_crypt from the current session. */
motekey_status motekey_app_export_key(motekey_direction direction, uint32_t stream, uint8_t *key,
                                      size_t key_length);

/* The name of the current session, as `motekey device export-key --session` takes it in hex. */
motekey_status motekey_app_session(uint8_t name[MOTEKEY_SESSION_BYTES]);

/*
 * Starts an upload of up to 64 KB, which the gateway stores once and whole. `data` must stay as it
 * is until MOTEKEY_EVENT_UPLOADED. MOTEKEY_ERR_FULL: the last upload is still under way.
 */
motekey_status motekey_app_upload(const char *name, const uint8_t *data, size_t length);

void motekey_app_status(motekey_report *report);

/* How often the operator wants a reading: the identity's interval, unless it was replaced. */
uint32_t motekey_app_interval_s(void);

/* Kept within 1 second to 20 days. Bare metal forgets it at a reset; the others store it. */
void motekey_app_set_interval(uint32_t seconds);

uint32_t motekey_app_uptime_s(void);

/*
 * Ends the current wait, or else the next. An RTOS has no such wait, and gives the handler
 * MOTEKEY_EVENT_WOKEN instead. Several calls may count as one.
 */
void motekey_app_wake(void);

/*
 * After motekey_app_start: replaces the application's settings, which outlast resets and upgrades.
 * A power cut leaves the old ones or the new. Loading gives the bytes copied, and 0 if none.
 * MOTEKEY_ERR_STORAGE: they did not read back.
 */
motekey_status motekey_app_save(const void *settings, size_t length);
size_t motekey_app_load(void *settings, size_t capacity);

/* Writes a line to the console. */
void motekey_app_print(const char *line);

/*
 * The same, with printf's %d %i %u %x %X %c %s %% and %f, the flags -+0 and space, a width, a
 * precision, and the sizes l, ll and z. %f prints ? past 9 decimals or from 2^64. From any other
 * conversion on, the format is printed as it stands. The MSP430 lacks %f and ll.
 */
#ifdef __GNUC__
__attribute__((__format__(__printf__, 1, 2)))
#endif
void motekey_app_printf(const char *format, ...);

/*
 * The rest is for bare metal and Linux, where the application owns main() and the network runs
 * only inside the two wait functions. An RTOS runs it in the background, and has its own timers.
 */

/* Runs the network for `ms` milliseconds. It may overrun by one slice of curve work. */
void motekey_app_wait(uint32_t ms);

/*
 * Runs the network until the next reading is due. Neither a wake nor time spent between calls
 * causes drift, and missed readings are not made up.
 */
void motekey_app_wait_interval(void);

#ifdef __cplusplus
}
#endif

#endif
