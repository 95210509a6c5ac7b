/* The one error enum, and the qualifier for data that stays in program memory. */
#ifndef MOTEKEY_BASE_H
#define MOTEKEY_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * AVR and the 8051 keep constants in a separate address space. MOTEKEY_ROM puts data there, and
 * MOTEKEY_ROM_POINTEE qualifies what a pointer leads to. On AVR only GNU C has that qualifier; in
 * C++ and ISO C such a pointer is a plain one that holds an address in flash, as with PROGMEM.
 */
#if defined(__AVR__) && (defined(__cplusplus) || defined(__STRICT_ANSI__))
#define MOTEKEY_ROM __attribute__((__progmem__))
#define MOTEKEY_ROM_POINTEE
#elif defined(__AVR__)
#define MOTEKEY_ROM __flash
#define MOTEKEY_ROM_POINTEE __flash
#elif defined(__SDCC_mcs51)
#define MOTEKEY_ROM __code
#define MOTEKEY_ROM_POINTEE __code
#else
#define MOTEKEY_ROM
#define MOTEKEY_ROM_POINTEE
#endif

typedef enum {
    MOTEKEY_OK = 0,
    MOTEKEY_AGAIN = 1,            /* a slice ran and more remain */
    MOTEKEY_ERR_ARGUMENT = 2,     /* the caller broke the function's contract */
    MOTEKEY_ERR_TOO_LARGE = 3,    /* past a documented size limit */
    MOTEKEY_ERR_FULL = 4,         /* the queue has no room */
    MOTEKEY_ERR_MALFORMED = 5,    /* bytes that do not follow their format */
    MOTEKEY_ERR_UNSUPPORTED = 6,  /* a method, suite, version or critical item that we lack */
    MOTEKEY_ERR_POINT = 7,        /* not a point of the curve's prime-order subgroup */
    MOTEKEY_ERR_AUTH = 8,         /* a signature, MAC or tag is wrong */
    MOTEKEY_ERR_UNKNOWN_PEER = 9, /* the peer named a key that we were not given */
    MOTEKEY_ERR_REFUSED = 10,     /* the peer answered with an error */
    MOTEKEY_ERR_TIMEOUT = 11,     /* no answer after every retransmission */
    MOTEKEY_ERR_NO_SESSION = 12,  /* no handshake has been confirmed yet */
    MOTEKEY_ERR_IDENTITY = 13,    /* the identity image is absent or damaged */
    MOTEKEY_ERR_STORAGE = 14,     /* the seed could not be read or committed */
    MOTEKEY_ERR_ENTROPY = 15,     /* the port gave no physical entropy */
    MOTEKEY_ERR_NO_UNIT = 16,     /* built for a hardware unit, and there is none */
    MOTEKEY_ERR_WRONG_UNIT = 17,  /* the unit is of another kind or field, or miscomputes */
    MOTEKEY_ERR_OPTIONS = 18      /* the caller was compiled with other options than the library */
} motekey_status;

#endif
