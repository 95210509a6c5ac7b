/* Who the node is, and which gateway key it trusts. */
#ifndef MK_TRUST_H
#define MK_TRUST_H

#include "node/identity.h"
#include "node/store.h"
#include "pk/pk.h"

typedef struct {
    uint8_t gateway_credential_length;
    bool pinned; /* the identity's table is for this key, and this build can read it */
    mk_store store;
    mk_identity identity;
    uint8_t gateway_credential[MK_CREDENTIAL_MAX];
} mk_trust;

/* Opens the identity, seeds `random`, and commits the next seed before any of it is used. */
motekey_status mk_trust_open(mk_trust *trust, const motekey_config *config, mk_random *random);

/* Ratchets `random`, with physical entropy if the port has any; the result says whether it had. */
bool mk_trust_reseed(const motekey_port *port, mk_random *random);

/* Trusts another key from now on, once it is stored. */
motekey_status mk_trust_rotate(mk_trust *trust, const motekey_port *port, mk_random *random,
                               mk_span credential);

static inline mk_span mk_trust_gateway_credential(const mk_trust *trust)
{
    return mk_span_of(trust->gateway_credential, trust->gateway_credential_length);
}

mk_span mk_trust_gateway_kid(const mk_trust *trust);
void mk_trust_gateway_point(const mk_trust *trust, uint8_t point[MK_POINT_BYTES]);

/* Copies the node's credential into `storage`; `kid` points into that. */
mk_span mk_trust_own_credential(const mk_trust *trust, uint8_t storage[MK_CREDENTIAL_MAX],
                                mk_span *kid);

/* A constant where the build has only one method, so that the others' code is dropped. */
static inline uint8_t mk_trust_method(const mk_trust *trust)
{
#ifdef MOTEKEY_METHOD
    (void)trust;
    return MOTEKEY_METHOD;
#else
    return trust->identity.method;
#endif
}

#endif
