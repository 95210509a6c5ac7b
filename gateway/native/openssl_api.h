/*
 * The parts of OpenSSL that the gateway uses. It asks for the 1.1.1 interface, whose hash state
 * is plain data and whose keys need no trip through a provider for each peer.
 */
#ifndef GW_OPENSSL_API_H
#define GW_OPENSSL_API_H

#define OPENSSL_API_COMPAT 10101

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/obj_mac.h>
#include <openssl/sha.h>

#endif
