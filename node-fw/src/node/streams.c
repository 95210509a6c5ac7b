#include "node/streams.h"

#include "motekey/upload.h"

#define SESSION_FIELD_KEY (10 << 3 | 2) /* Reading.session, length-delimited */

void (*mk_name_session)(const mk_node *node, mk_writer *reading);

const uint8_t *mk_exported_session(const mk_node *node)
{
    uint8_t bits = 0;

    for (size_t i = 0; i < sizeof node->exported_session; i++) {
        bits |= node->exported_session[i];
    }
    return bits != 0 ? node->exported_session : NULL;
}

/* A reading that has no room for the name is still taken. */
static void name_session(const mk_node *node, mk_writer *reading)
{
    const uint8_t *name = mk_exported_session(node);

    if (name != NULL && reading->capacity - reading->length >= 2 + MOTEKEY_SESSION_BYTES) {
        mk_write_byte(reading, SESSION_FIELD_KEY);
        mk_write_byte(reading, MOTEKEY_SESSION_BYTES);
        mk_write(reading, mk_span_of(name, MOTEKEY_SESSION_BYTES));
    }
}

motekey_status motekey_get_session(const motekey_node *node, uint8_t name[MOTEKEY_SESSION_BYTES])
{
    const mk_node *state = mk_const_state_of(node);

    if (!state->established) {
        return MOTEKEY_ERR_NO_SESSION;
    }
    mk_export_epoch(&state->session.prk_exporter, name);
    return MOTEKEY_OK;
}

motekey_status motekey_export_key(const motekey_node *node, motekey_direction direction,
                                  uint32_t stream, uint8_t *key, size_t key_length)
{
    /* Callers have always been allowed a const pointer, but no node is a constant. */
    mk_node *state = mk_state_of((motekey_node *)node);

    if (!state->established) {
        return MOTEKEY_ERR_NO_SESSION;
    }
    const motekey_status status = mk_export_stream_key(&state->session.prk_exporter,
                                                       (uint8_t)direction, stream, key, key_length);
    if (MK_HAS_HOOKS && status == MOTEKEY_OK) {
        mk_export_epoch(&state->session.prk_exporter, state->exported_session);
        mk_name_session = name_session;
    }
    return status;
}
