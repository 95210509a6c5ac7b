/* The limits, configuration and events of a node. */
#ifndef MOTEKEY_TYPES_H
#define MOTEKEY_TYPES_H

#include "base.h"
#include "options.h"
#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTEKEY_DATAGRAM_MAX 256 /* UDP payload, in either direction */
#define MOTEKEY_VALUES_MAX 6     /* in one reading */
#define MOTEKEY_NAME_MAX 15      /* characters in a value's name */
#define MOTEKEY_PAYLOAD_MAX 64   /* a reading's or a command's own bytes */
#define MOTEKEY_READING_MAX 96   /* one encoded reading, or one post to /data */
#define MOTEKEY_BANK_BYTES 176   /* one storage bank */

#define MOTEKEY_UPLOAD_MAX UINT32_C(65536)  /* bytes in an upload */
#define MOTEKEY_UPLOAD_NAME_MAX 31          /* characters in its name */
#define MOTEKEY_SESSION_BYTES 8             /* a session's name, which is no secret */
#define MOTEKEY_DELAY_MAX_S UINT32_C(86400) /* that a reading may wait for others */

/* A refused item that is offered again within this time, with no other between, is a retry. */
#define MOTEKEY_RETRY_MS 500

/*
 * What the library needs from a board. Storage is two banks, numbered 0 and 1, in different erase
 * units. A power cut may leave anything in the bank being changed, but must spare the other.
 * Storage is touched only by motekey_init, and when the gateway's key is rotated.
 */
typedef struct {
    void *context;
    /* Fills `out` with bytes that hold at least 128 bits of physical entropy. */
    bool (*entropy)(void *context, uint8_t out[32]);
    bool (*read_bank)(void *context, uint8_t bank, uint8_t out[MOTEKEY_BANK_BYTES]);
    /* Erases as needed, then writes. `record` is aligned for uint32_t. */
    bool (*write_bank)(void *context, uint8_t bank, const uint8_t record[MOTEKEY_BANK_BYTES]);
    /* Afterwards the bank reads as one repeated byte, of any value. */
    bool (*erase_bank)(void *context, uint8_t bank);
} motekey_port;

/*
 * The memory of a log: at least 2 pages of 256 bytes or more. Offsets count from the first page.
 * Each call should take under 100 ms. The library reads back what it changes, so none reports
 * failure, and a power cut may leave anything in the bytes being changed.
 */
typedef struct {
    void *context;
    void (*read)(void *context, uint32_t offset, uint8_t *out, size_t length);
    /* Programs up to 32 erased bytes, in whole units. `bytes` is aligned for uint32_t. */
    void (*write)(void *context, uint32_t offset, const uint8_t *bytes, size_t length);
    /* Sets `erase_bytes` to 0xff. */
    void (*erase)(void *context, uint32_t offset);
    uint16_t page_count;
    uint16_t page_bytes;  /* a multiple of the next two, and at most 32,768 */
    uint16_t erase_bytes; /* what one erase clears */
    uint8_t write_bytes;  /* the unit of writing: 1, 2, 4, 8 or 16 */
} motekey_flash;

typedef struct {
    uint32_t waiting; /* readings in the log */
    uint32_t faults;  /* since boot: damaged places that were passed over, and failed writes */
} motekey_log_report;

/* Accept a port without entropy. Each identity image may then be flashed only once. */
#define MOTEKEY_OPTION_NO_ENTROPY 0x01u
/* Send message 3 alone and wait for message 4, for servers without RFC 9668. */
#define MOTEKEY_OPTION_SEQUENTIAL 0x02u
/* Leave the gateway key hint out of message 1, for servers that cannot skip it. */
#define MOTEKEY_OPTION_NO_KEY_HINT 0x04u

typedef struct {
    motekey_port port;
    const MOTEKEY_ROM_POINTEE uint8_t *identity; /* 4-byte aligned; outlives the node */
    size_t identity_capacity;
    uint8_t options;
} motekey_config;

/* mantissa * 10^exponent. The name is printable ASCII, and unique in its reading. */
typedef struct {
    const char *name;
    int32_t mantissa;
    int8_t exponent;
} motekey_value;

typedef enum {
    MOTEKEY_EVENT_IDLE = 0,         /* nothing to do for `wait_ms`, unless a datagram comes */
    MOTEKEY_EVENT_WORKING = 1,      /* a slice ran; poll again soon */
    MOTEKEY_EVENT_TRANSMIT = 2,     /* send `data` to the gateway */
    MOTEKEY_EVENT_ESTABLISHED = 3,  /* a new session is confirmed, after `number` milliseconds */
    MOTEKEY_EVENT_ACKNOWLEDGED = 4, /* the oldest `number` queued items are on the gateway's disk */
    MOTEKEY_EVENT_COMMAND = 5,      /* `data` is the command with the id `number` */
    MOTEKEY_EVENT_QUEUE_FULL = 6,   /* `number` items were turned away */
    MOTEKEY_EVENT_HANDSHAKE_FAILED = 7, /* for `reason`; the node will try again */
    MOTEKEY_EVENT_DELIVERY_FAILED = 8,  /* for `reason`; the node will try again */
    MOTEKEY_EVENT_REJECTED = 9,         /* the gateway will never take the oldest `number` items */
    MOTEKEY_EVENT_GATEWAY_KEY = 10,     /* the gateway's next key is stored, unless `reason` */
    MOTEKEY_EVENT_WOKEN = 15,           /* only from motekey_app_wake, under an RTOS */
    MOTEKEY_EVENT_UPLOADED = 16, /* `number` bytes named `data` are stored, unless `reason` */
    MOTEKEY_EVENT_UPDATE = 17    /* `number` is a motekey_update_state, and `data` its name */
} motekey_event_type;

/* `data` is valid until the next motekey_poll or motekey_receive. */
typedef struct {
    motekey_event_type type;
    motekey_status reason;
    const uint8_t *data;
    size_t length;
    uint32_t number;
    uint32_t wait_ms;
} motekey_event;

typedef enum {
    MOTEKEY_UP = 0,
    MOTEKEY_DOWN = 1
} motekey_direction;

typedef struct {
    bool established;
    bool awaiting_response; /* while false, the receiver may be off */
    uint16_t queued;
    uint32_t sessions;
    uint32_t acknowledged;
    uint32_t retransmissions;
    motekey_status last_error;
    uint32_t taken;   /* items offered since boot, accepted or not; a retry is no new item */
    uint32_t dropped; /* those of them that found no room, and were not accepted on a retry */
} motekey_report;

#ifdef __cplusplus
}
#endif

#endif
