/*
 * The bridge firmware's own main loop, which gets one step each time that it is idle: bytes on its
 * serial line, a message there with a good CRC, a frame from the air, or a pause.
 */
#include <setjmp.h>

#include "../../../node-fw/apps/bridge/access.h"
#include "../../../node-fw/apps/bridge/line.h"
#include "../../../node-fw/apps/bridge/serial.h"
#include "base/crc32.h"
#include "fuzz.h"
#include "hal/board.h"
#include "hal/radio.h"
#include "motekey/baremetal.h"

#define IDLE_TICKS 512
#define FRAME_MAX (MK_RADIO_PSDU_MAX - MK_RADIO_FCS_BYTES)

enum {
    BYTES,
    MESSAGE,
    FRAME,
    PAUSE,
    ACTIONS
};
/* The flags of a message. */
enum {
    BUSY = 1,
    ACKNOWLEDGED = 2,
    RADIO_FAILS = 4
};
enum {
    END = 0xc0,
    ESCAPE = 0xdb
};

int run_bridge(void);

static jmp_buf script_ended;
static mk_span script, typed, on_air;
static step current;
static uint16_t now;
static mk_radio_mode radio_mode;
static bool has_address, line_is_clean, escaped;
static uint8_t owed_answer, said[160], ack[3] = {2};
static size_t said_length;

static mk_span framed(mk_span message)
{
    uint8_t *whole = exact_copy(message, MK_LINE_CHECK_BYTES);
    uint8_t *line = exact_copy(mk_span_of(NULL, 0), 2 * (message.length + MK_LINE_CHECK_BYTES + 1));
    size_t length = 0;

    mk_store_be32(whole + message.length, mk_crc32(whole, message.length));
    line[length++] = END;
    for (size_t i = 0; i < message.length + MK_LINE_CHECK_BYTES; i++) {
        const bool special = whole[i] == END || whole[i] == ESCAPE;
        line[length++] = special ? ESCAPE : whole[i];
        if (special) {
            line[length++] = whole[i] == END ? 0xdc : 0xdd;
        }
    }
    line[length++] = END;
    return mk_span_of(line, length);
}

static uint8_t answer_to(mk_span message)
{
    if (message.length == 0 || message.length > MK_LINE_MESSAGE_MAX) {
        return 0;
    }
    return message.data[0] == 'C' ? 'H' : message.data[0] == 'S' && message.length >= 3 ? 'O' : 0;
}

static void type(mk_span bytes)
{
    typed = bytes;
    motekey_app_interrupt();
}

/* Whether the bridge is at work on the current step's message, and on nothing older. */
static bool obeys_message(void)
{
    return current.action == MESSAGE && line_is_clean;
}

static void take_step(void)
{
    assert(owed_answer == 0);
    line_is_clean = current.action == MESSAGE ? current.bytes.length <= MK_LINE_MESSAGE_MAX
                                              : line_is_clean && current.action != BYTES;
    if (!next_step(&script, &current)) {
        longjmp(script_ended, 1);
    }
    current.action %= ACTIONS;
    if (current.action == BYTES) {
        type(current.bytes);
    } else if (current.action == MESSAGE) {
        owed_answer = answer_to(current.bytes);
        type(framed(current.bytes));
    } else if (current.action == FRAME && current.bytes.length <= FRAME_MAX) {
        on_air = current.bytes;
    } else {
        now = (uint16_t)(now + 64 * current.flags);
    }
}

static void check_what_was_said(void)
{
    assert(said_length > MK_LINE_CHECK_BYTES);
    const size_t length = said_length - MK_LINE_CHECK_BYTES;
    assert(mk_load_be32(said + length) == mk_crc32(said, length));
    if (said[0] == 'F') {
        assert(has_address && length == 2 + current.bytes.length);
        assert(memcmp(said + 2, current.bytes.data, current.bytes.length) == 0);
    } else if (said[0] == 'O' && obeys_message()) {
        assert(length == 3 && said[1] == current.bytes.data[1] && said[2] <= MK_REFUSED);
    } else {
        assert(said[0] == 'H' || said[0] == 'O');
    }
    owed_answer = said[0] == owed_answer ? 0 : owed_answer;
}

void fuzz(mk_span input)
{
    size_t length = 0;

    script = input;
    current = (step){PAUSE, 0, {NULL, 0}};
    on_air.length = now = 0;
    line_is_clean = true;
    if (setjmp(script_ended) == 0) {
        run_bridge();
    }
    /* Nothing of this input may be left for the next. */
    type(mk_span_of((const uint8_t[]){END}, 1));
    (void)mk_line_receive(&length);
}

void mk_board_sleep(uint16_t ticks)
{
    if (ticks == IDLE_TICKS) {
        take_step();
    } else {
        now = (uint16_t)(now + ticks);
    }
}

bool mk_serial_take(uint8_t *byte)
{
    if (typed.length == 0) {
        return false;
    }
    *byte = *typed.data++;
    typed.length--;
    return true;
}

void mk_serial_put(uint8_t byte)
{
    if (byte == END && said_length > 0) {
        check_what_was_said();
        said_length = 0;
    } else if (byte != END && byte != ESCAPE) {
        assert(said_length < sizeof said);
        said[said_length++] = !escaped ? byte : byte == 0xdc ? END : ESCAPE;
    }
    escaped = byte == ESCAPE;
}

bool mk_radio_init(const motekey_settings *settings)
{
    assert(settings->channel >= 11 && settings->channel <= 26);
    has_address = current.action == MESSAGE || current.action == BYTES;
    return (current.flags & RADIO_FAILS) == 0;
}

bool mk_radio_transmit(const uint8_t *frame, size_t length)
{
    assert(has_address && radio_mode == MK_RADIO_AWAIT_ACK);
    assert(length >= MK_ACCESS_FRAME_MIN && length <= FRAME_MAX);
    if (obeys_message()) {
        assert(length + 3 == current.bytes.length);
        assert(memcmp(frame, current.bytes.data + 3, length) == 0);
    }
    if ((current.flags & ACKNOWLEDGED) != 0) {
        ack[2] = frame[2];
        on_air = mk_span_of(ack, sizeof ack);
    }
    return (current.flags & BUSY) == 0;
}

size_t mk_radio_receive(uint8_t frame[MK_RADIO_PSDU_MAX])
{
    const size_t length = on_air.length;

    if (length > 0) {
        memcpy(frame, on_air.data, length);
    }
    on_air.length = 0;
    return length;
}

void mk_radio_set_mode(mk_radio_mode mode)
{
    radio_mode = mode;
}

int8_t mk_radio_signal_dbm(void)
{
    return (int8_t)current.flags;
}

uint16_t mk_board_ticks(void)
{
    return now;
}

void mk_board_noise(uint8_t *out, size_t length)
{
    memset(out, 0x5a, length);
}

void mk_board_init(void)
{
}

void mk_board_feed_watchdog(void)
{
}

void mk_serial_start(void)
{
}
