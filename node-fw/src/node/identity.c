#include "node/identity.h"

#include "base/bytes.h"
#include "base/crc32.h"
#include "wire/credential.h"

#define MAGIC UINT32_C(0x4d4b4944) /* "MKID" */
#define VERSION 1
#define TEMPLATE_VERSION 2
#define CHECKSUM_BYTES 4

/*
 * Bytes only, so it has no padding. Numbers are big-endian. After it come the four fields whose
 * lengths it gives, and a CRC-32 of all before. A template has a zero EUI-64, no private key, and
 * in place of the credential the board's name, padded with zeros to 16 bytes.
 */
typedef struct {
    uint8_t magic[4];
    uint8_t version;
    uint8_t method;
    int8_t suite;
    uint8_t channel;
    uint8_t pan[2];
    uint8_t gateway_port[2];
    uint8_t interval_s[4];
    uint8_t eui64[8];
    uint8_t prefix[8];
    uint8_t gateway_address[16];
    uint8_t table_length[2];
    uint8_t private_key_length;
    uint8_t credential_length;
    uint8_t gateway_credential_length;
    uint8_t reserved[3];
} image_header;

motekey_status mk_identity_open(mk_identity *identity, const MOTEKEY_ROM uint8_t *image,
                                size_t capacity)
{
    uint8_t checksum[CHECKSUM_BYTES];
    image_header header;

    if (capacity < sizeof header) {
        return MOTEKEY_ERR_IDENTITY;
    }
    mk_copy_rom(&header, image, sizeof header);
    if (mk_load_be32(header.magic) != MAGIC) {
        return MOTEKEY_ERR_IDENTITY;
    }
    if (header.version != (MK_IS_TEMPLATE(&header) ? TEMPLATE_VERSION : VERSION)) {
        return MOTEKEY_ERR_UNSUPPORTED;
    }
    identity->table_length = mk_load_be16(header.table_length);
    const size_t rest = sizeof header + header.private_key_length + header.credential_length +
                        header.gateway_credential_length + CHECKSUM_BYTES;
    if (rest > capacity || identity->table_length > capacity - rest ||
        header.credential_length > MK_CREDENTIAL_MAX ||
        header.gateway_credential_length > MK_CREDENTIAL_MAX) {
        return MOTEKEY_ERR_IDENTITY;
    }
    identity->method = header.method;
    identity->suite = header.suite;
    identity->private_key_length = header.private_key_length;
    identity->credential_length = header.credential_length;
    identity->gateway_credential_length = header.gateway_credential_length;
    identity->table = image + sizeof header;
    identity->private_key = identity->table + identity->table_length;
    identity->credential = identity->private_key + header.private_key_length;
    identity->gateway_credential = identity->credential + header.credential_length;

    const size_t covered = rest + identity->table_length - CHECKSUM_BYTES;
    identity->checksum = mk_crc32_rom(image, covered);
    mk_copy_rom(checksum, image + covered, sizeof checksum);
    return identity->checksum == mk_load_be32(checksum) ? MOTEKEY_OK : MOTEKEY_ERR_IDENTITY;
}

motekey_status motekey_read_settings(const MOTEKEY_ROM uint8_t *image, size_t capacity,
                                     motekey_settings *settings)
{
    mk_identity identity;
    image_header header;
    const motekey_status status = mk_identity_open(&identity, image, capacity);

    if (status != MOTEKEY_OK) {
        return status;
    }
    mk_copy_rom(&header, image, sizeof header);
    /* The settings begin as this part of the header does: the EUI-64, the prefix and the gateway's
     * address. */
    mk_copy_rom(settings, image + offsetof(image_header, eui64),
                offsetof(image_header, table_length) - offsetof(image_header, eui64));
    if (MK_IS_TEMPLATE(&identity)) {
        mk_own_eui64(settings->eui64);
    }
    settings->interval_s = mk_load_be32(header.interval_s);
    settings->gateway_port = mk_load_be16(header.gateway_port);
    settings->pan = mk_load_be16(header.pan);
    settings->channel = header.channel;
    settings->method = header.method;
    settings->suite = header.suite;
    return MOTEKEY_OK;
}
