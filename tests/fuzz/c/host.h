/* A node on flash that can fail. */
#ifndef HOST_H
#define HOST_H

#include "node/state.h"

typedef struct {
    uint8_t banks[2][MOTEKEY_BANK_BYTES];
    bool cut_armed;
    uint16_t bytes_until_cut;
    bool fails_silently;
    uint8_t failing_read; /* counted from 1; 0 for none */
} fake_flash;

/* The harnesses check private fields too. */
typedef union {
    motekey_node storage;
    mk_node state;
} open_node;

extern open_node node;
extern fake_flash flash;

motekey_port host_port(void);

motekey_status boot(mk_span image, uint8_t options);

#endif
