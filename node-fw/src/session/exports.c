#include "session/exports.h"

#include "session/edhoc.h"

#define LABEL_MASTER_SECRET 0u
#define LABEL_MASTER_SALT 1u
#define LABEL_STREAM_KEY 32768u
#define LABEL_EPOCH 32769u

void mk_export_oscore_master(const mk_hmac_key *prk_exporter,
                             uint8_t secret[MK_MASTER_SECRET_BYTES],
                             uint8_t salt[MK_MASTER_SALT_BYTES])
{
    const mk_span empty = {NULL, 0};

    mk_edhoc_kdf(prk_exporter, LABEL_MASTER_SECRET, empty, secret, MK_MASTER_SECRET_BYTES);
    mk_edhoc_kdf(prk_exporter, LABEL_MASTER_SALT, empty, salt, MK_MASTER_SALT_BYTES);
}

motekey_status mk_export_stream_key(const mk_hmac_key *prk_exporter, uint8_t direction,
                                    uint32_t stream, uint8_t *key, size_t key_length)
{
    uint8_t context[6] = {direction, (uint8_t)key_length};

    if (direction > 1 || (key_length != 16 && key_length != 24)) {
        return MOTEKEY_ERR_ARGUMENT;
    }
    mk_store_be32(context + 2, stream);
    mk_edhoc_kdf(prk_exporter, LABEL_STREAM_KEY, mk_span_of(context, sizeof context), key,
                 key_length);
    return MOTEKEY_OK;
}

void mk_export_epoch(const mk_hmac_key *prk_exporter, uint8_t epoch[MK_EPOCH_BYTES])
{
    mk_edhoc_kdf(prk_exporter, LABEL_EPOCH, mk_span_of(NULL, 0), epoch, MK_EPOCH_BYTES);
}
