/* The P-256 ALU's registers. Between calls of the library its modulus is p. */
#ifndef MK_ISE_PRIME_MACHINE_H
#define MK_ISE_PRIME_MACHINE_H

#include "driver/alu_port.h"
#include "field/field.h"

#ifndef MK_ISE_PRIME_H
#error "put node-fw/hw/driver/prime/overlay before node-fw/src on the include path"
#endif

/* The value crosses the bus while the last command runs. */
void mk_prime_put(uint8_t to, const mk_int *value);
void mk_prime_get(uint8_t from, mk_int *value);

/* Reads what a finished MK_ISE_GET left in DATA. Another command may be running. */
void mk_prime_take(mk_int *value);

/* Starts the product of two registers. */
MK_INLINE void mk_prime_multiply(uint8_t to, uint8_t a, uint8_t b)
{
    mk_ise_start(MK_ISE_MULTIPLY | to, (uint8_t)(a << 4 | b));
}

#endif
