/* What both ends derive from a finished handshake. */
#ifndef MK_EXPORTS_H
#define MK_EXPORTS_H

#include "sym/hmac.h"

#define MK_MASTER_SECRET_BYTES 16
#define MK_MASTER_SALT_BYTES 8
#define MK_EPOCH_BYTES 8

void mk_export_oscore_master(const mk_hmac_key *prk_exporter,
                             uint8_t secret[MK_MASTER_SECRET_BYTES],
                             uint8_t salt[MK_MASTER_SALT_BYTES]);

/* `direction` is 0 (up) or 1 (down); `key_length` is 16 or 24. Else MOTEKEY_ERR_ARGUMENT. */
motekey_status mk_export_stream_key(const mk_hmac_key *prk_exporter, uint8_t direction,
                                    uint32_t stream, uint8_t *key, size_t key_length);

/* The prefix of reading ids. It depends on the gateway's randomness, so no re-flash repeats it. */
void mk_export_epoch(const mk_hmac_key *prk_exporter, uint8_t epoch[MK_EPOCH_BYTES]);

#endif
