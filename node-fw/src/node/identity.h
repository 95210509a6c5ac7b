/* The identity image, format 1, and the template, format 2; identity.c has the layout. */
#ifndef MK_IDENTITY_H
#define MK_IDENTITY_H

#include "motekey/identity.h"

/* The pointers lead into the image. */
typedef struct {
    const MOTEKEY_ROM uint8_t *table;
    const MOTEKEY_ROM uint8_t *private_key;
    const MOTEKEY_ROM uint8_t *credential;
    const MOTEKEY_ROM uint8_t *gateway_credential;
    uint32_t checksum;
    uint16_t table_length;
    uint8_t private_key_length;
    uint8_t credential_length;
    uint8_t gateway_credential_length;
    uint8_t method;
    int8_t suite;
} mk_identity;

/*
 * A template has no key. Only a build with MOTEKEY_GENERATE_KEY opens one, and its port then
 * defines these three for the key that it made. The second gives the credential's length.
 */
#ifdef MOTEKEY_GENERATE_KEY
#define MK_IS_TEMPLATE(identity) ((identity)->private_key_length == 0)
#else
#define MK_IS_TEMPLATE(identity) false
#endif
void mk_own_private_key(uint8_t *out);
size_t mk_own_credential(uint8_t *out);
void mk_own_eui64(uint8_t out[8]);

/* Fails as motekey_read_settings does. */
motekey_status mk_identity_open(mk_identity *identity, const MOTEKEY_ROM uint8_t *image,
                                size_t capacity);

#endif
