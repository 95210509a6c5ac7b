/*
 * A sensor node: it takes datagrams and the time, and returns datagrams, events and a deadline.
 *
 * No function allocates or blocks, and none is reentrant. `now_ms` is any clock that counts
 * milliseconds and wraps at 2^32.
 */
#ifndef MOTEKEY_NODE_H
#define MOTEKEY_NODE_H

#include "identity.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Room for all that a node holds, keys included. Do not copy it, or move it once started. */
typedef struct motekey_node {
    union {
        unsigned char bytes[MOTEKEY_NODE_BYTES];
        void *pointer_alignment;
        uint64_t integer_alignment;
    } opaque;
} motekey_node;

/* What motekey_init calls, with the size and the options that its caller was compiled with. */
motekey_status motekey_init_checked(motekey_node *node, const motekey_config *config,
                                    uint32_t now_ms, size_t node_bytes, uint32_t options);

/*
 * Checks the identity, then ratchets and commits the seed. It copies `config`. After an error the
 * node does nothing until a later call succeeds. Only the calling file's options are checked.
 */
static inline motekey_status motekey_init(motekey_node *node, const motekey_config *config,
                                          uint32_t now_ms)
{
    return motekey_init_checked(node, config, now_ms, sizeof *node,
                                MOTEKEY_OPTIONS_WITH_SUITE(MOTEKEY_STATED_SUITE));
}

/* Does at most one slice of work and reports one event. Call it until the event is IDLE. */
void motekey_poll(motekey_node *node, uint32_t now_ms, motekey_event *event);

/*
 * Takes a UDP payload from the gateway's address. Any bytes are safe. Poll afterwards.
 * One that brings the gateway's next key takes as long as the port needs to rewrite both banks.
 */
void motekey_receive(motekey_node *node, const uint8_t *datagram, size_t length, uint32_t now_ms);

/*
 * Queues a copy of a reading, which the gateway stores exactly once. Poll afterwards.
 * MOTEKEY_ERR_ARGUMENT: a bad name, or no running node. MOTEKEY_ERR_TOO_LARGE: past a limit in
 * types.h. MOTEKEY_ERR_FULL: the queue has no room.
 */
motekey_status motekey_send_reading(motekey_node *node, const motekey_value *values, size_t count,
                                    const uint8_t *payload, size_t payload_length, uint32_t now_ms);

/* Queues 1 to 96 bytes for POST /data. They have no id, so they are stored at least once. */
motekey_status motekey_send_data(motekey_node *node, const uint8_t *data, size_t length);

/* Asks the gateway for commands, even with no reading to send, in a request not yet made. */
void motekey_check_in(motekey_node *node);

/* Starts a new handshake, after any under way. The old session serves until that is confirmed. */
void motekey_rekey(motekey_node *node);

/*
 * Derives an AES-CTR key of 16 or 24 bytes from the current session; see motekey/stream.h. Later
 * readings and uploads name that session, until the next call.
 */
motekey_status motekey_export_key(const motekey_node *node, motekey_direction direction,
                                  uint32_t stream, uint8_t *key, size_t key_length);

void motekey_get_report(const motekey_node *node, motekey_report *report);

#define MOTEKEY_DESCRIPTION_MAX 56

/*
 * Writes an event as a console line without its newline, such as "motekey: established ms=412".
 * False for IDLE, WORKING and TRANSMIT, which have none.
 */
bool motekey_describe(const motekey_event *event, char line[MOTEKEY_DESCRIPTION_MAX]);

/*
 * Writes "motekey: taken total=N" or "motekey: dropped total=N" if that total of motekey_report
 * has changed since it was last written. After each poll, call it until it is false, and then
 * describe the event.
 */
bool motekey_describe_tally(motekey_node *node, char line[MOTEKEY_DESCRIPTION_MAX]);

/* Writes why motekey_init failed, such as "motekey: halted reason=identity". */
void motekey_describe_halt(motekey_status reason, char line[MOTEKEY_DESCRIPTION_MAX]);

#ifdef __cplusplus
}
#endif

#endif
