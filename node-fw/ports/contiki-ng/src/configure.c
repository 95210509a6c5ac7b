/* On every chip the identity lies in flash, and the bare-metal port's checks guard the rest. */
#include "agent/system.h"
#include "runtime/services.h"

#ifndef MK_IDENTITY_START /* the other chips' makefiles define it */
#include "cc2538.h"
#endif

motekey_status mk_system_configure(motekey_config *config)
{
    config->identity = (const MOTEKEY_ROM uint8_t *)MK_IDENTITY_START;
    config->identity_capacity = MK_IDENTITY_BYTES;
    config->port =
        (motekey_port){NULL, mk_gather_entropy, mk_read_bank, mk_write_bank, mk_erase_bank};
    return MOTEKEY_OK;
}
