#include "host.h"

#include "fuzz.h"

open_node node;
fake_flash flash;

static bool get_entropy(void *context, uint8_t out[32])
{
    (void)context;
    memset(out, 0x5a, 32);
    return true;
}

static bool read_bank(void *context, uint8_t bank, uint8_t out[MOTEKEY_BANK_BYTES])
{
    (void)context;
    memcpy(out, flash.banks[bank], MOTEKEY_BANK_BYTES);
    return flash.failing_read == 0 ? true : --flash.failing_read > 0;
}

/* Programs `record`, or erases if it is NULL. */
static bool change_bank(uint8_t bank, const uint8_t *record)
{
    for (size_t i = 0; i < MOTEKEY_BANK_BYTES; i++, flash.bytes_until_cut--) {
        if (flash.cut_armed && flash.bytes_until_cut == 0) {
            return flash.fails_silently;
        }
        flash.banks[bank][i] = record == NULL ? 0xff : flash.banks[bank][i] & record[i];
    }
    return true;
}

static bool erase_bank(void *context, uint8_t bank)
{
    (void)context;
    return change_bank(bank, NULL);
}

static bool write_bank(void *context, uint8_t bank, const uint8_t record[MOTEKEY_BANK_BYTES])
{
    return erase_bank(context, bank) && change_bank(bank, record);
}

motekey_port host_port(void)
{
    return (motekey_port){NULL, get_entropy, read_bank, write_bank, erase_bank};
}

motekey_status boot(mk_span image, uint8_t options)
{
    const motekey_config config = {host_port(), image.data, image.length, options};
    return motekey_init(&node.storage, &config, 0);
}
