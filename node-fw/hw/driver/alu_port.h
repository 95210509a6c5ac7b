/* Commands and operands for either ALU. */
#ifndef MK_ISE_ALU_PORT_H
#define MK_ISE_ALU_PORT_H

#include "driver/registers.h"

/* Returns while the unit works. Sources may be named while it is still busy. */
MK_INLINE void mk_ise_start(uint8_t command, uint8_t sources)
{
    MK_ISE_PORT[MK_ISE_SOURCES] = sources;
    mk_ise_wait();
    MK_ISE_PORT[MK_ISE_COMMAND] = command;
}

#endif
