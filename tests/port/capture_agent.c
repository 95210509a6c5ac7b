/* Stands in for the agent under apps/capture, and prints the key that is left at its upload. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "motekey/baremetal.h"

static const uint8_t *exported;
static size_t exported_length;

motekey_status motekey_app_export_key(motekey_direction direction, uint32_t stream, uint8_t *key,
                                      size_t key_length)
{
    (void)direction;
    (void)stream;
    exported = memset(key, 0x5a, key_length);
    exported_length = key_length;
    return MOTEKEY_OK;
}

motekey_status motekey_app_upload(const char *name, const uint8_t *data, size_t length)
{
    (void)data;
    (void)length;
    printf("%s ", name);
    for (size_t i = 0; i < exported_length; i++) {
        printf("%02x", exported[i]);
    }
    exit(EXIT_SUCCESS);
}

motekey_status motekey_app_session(uint8_t name[MOTEKEY_SESSION_BYTES])
{
    memset(name, 1, MOTEKEY_SESSION_BYTES);
    return MOTEKEY_OK;
}

motekey_status motekey_app_send(const motekey_value *values, size_t count)
{
    (void)values;
    (void)count;
    return MOTEKEY_OK;
}

bool motekey_board_supply(int32_t *millivolts)
{
    *millivolts = 3000;
    return true;
}

motekey_node *motekey_app_node(void)
{
    abort();
}

void motekey_app_start(motekey_app_handler *handler)
{
    (void)handler;
}

void motekey_app_wait_interval(void)
{
    abort();
}
