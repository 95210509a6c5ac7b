/* Which release of the library this is. */
#ifndef MOTEKEY_VERSION_H
#define MOTEKEY_VERSION_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MOTEKEY_VERSION_MAJOR 0
#define MOTEKEY_VERSION_MINOR 2
#define MOTEKEY_VERSION_PATCH 0
#define MOTEKEY_VERSION_STRING "0.2.0"

/* For comparing, in #if too: 1.2.3 is 10203. */
#define MOTEKEY_VERSION                                                                            \
    (MOTEKEY_VERSION_MAJOR * 10000UL + MOTEKEY_VERSION_MINOR * 100UL + MOTEKEY_VERSION_PATCH)

/* MOTEKEY_VERSION as the linked library was compiled with it. */
uint32_t motekey_version(void);

#ifdef __cplusplus
}
#endif

#endif
