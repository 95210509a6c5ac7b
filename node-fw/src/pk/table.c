/*
 * The pinned table, 4-byte aligned: two zeros, the header bytes below, then the entries that
 * ec/comb.h defines. An entry is x then y, each as the node holds a field element, little-endian
 * and in whole 32-bit words. On P-256 that is the coordinate times 2^256 mod p.
 */
#include "pk/stages.h"

#define FORMAT_VERSION 1

enum {
    AT_VERSION = 2,
    AT_CURVE = 3, /* the lowest byte of n */
    AT_TEETH = 4,
    AT_TABLES = 5,
    AT_SPACING = 6,
    AT_GUARDED = 7, /* how many of the last additions can be exceptional */
    AT_ENTRIES = 8
};

void mk_table_open(mk_comb *comb, const MOTEKEY_ROM uint8_t *table)
{
    comb->entries = (const MOTEKEY_ROM mk_affine *)(table + AT_ENTRIES);
    comb->shape.teeth = table[AT_TEETH];
    comb->shape.tables = table[AT_TABLES];
    comb->shape.spacing = table[AT_SPACING];
    comb->shape.guarded = table[AT_GUARDED];
}

bool mk_pk_table_usable(const MOTEKEY_ROM uint8_t *table, size_t length)
{
    if (length < AT_ENTRIES || (uintptr_t)table % sizeof(mk_limb) != 0 ||
        table[AT_VERSION] != FORMAT_VERSION || table[AT_CURVE] != MK_CURVE_TAG) {
        return false;
    }
    const unsigned teeth = table[AT_TEETH];
    const unsigned tables = table[AT_TABLES];
    if (teeth < 2 || teeth > 8 || tables > 16) {
        return false;
    }
    const unsigned bits = teeth * tables * table[AT_SPACING];
    const size_t entry_bytes = length - AT_ENTRIES;
    return bits >= MK_CURVE_ORDER_BITS && bits <= MK_SIGNED_BITS_MAX &&
           entry_bytes % sizeof(mk_affine) == 0 &&
           entry_bytes / sizeof(mk_affine) == tables << (teeth - 1);
}
