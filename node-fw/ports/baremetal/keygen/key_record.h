/* The key that a node has made, as it is stored. */
#ifndef MK_KEY_RECORD_H
#define MK_KEY_RECORD_H

#include "motekey/types.h"

#define MK_KEY_NUMBER_MAX 36 /* the widest suite's, so that no offset depends on the suite */
#define MK_KEY_CHIP_BYTES 3

/* Format 1. Each field is padded at its end with zeros. Secret: wipe after use. */
typedef struct {
    uint8_t version;
    uint8_t chip[MK_KEY_CHIP_BYTES]; /* the end of the chip's own EUI-64, or zeros */
    uint8_t private_key[MK_KEY_NUMBER_MAX];
    uint8_t point[2 * MK_KEY_NUMBER_MAX];
    uint8_t signature[2 * MK_KEY_NUMBER_MAX];
    uint8_t checksum[4];
    uint32_t seal; /* erased until the node has started with this key, then zero */
} mk_key_record;

#define MK_KEY_READ(field, out, length)                                                            \
    mk_board_read(MK_KEY_START + offsetof(mk_key_record, field), out, length)

/* Whether the stored key may have been announced. If so, nothing may replace it. */
bool mk_key_record_is_final(void);

/* Replaces a key that is not final, and leaves both seed banks blank. False if that failed. */
bool mk_key_record_store(mk_key_record *record);

/* MOTEKEY_ERR_STORAGE: damaged. MOTEKEY_ERR_UNSUPPORTED: a later format. */
motekey_status mk_key_record_load(mk_key_record *record);

/* Makes the key final. Call it once a seed is stored. False if that failed. */
bool mk_key_record_seal(void);

#endif
