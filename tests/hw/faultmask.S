/* Opens the unit with FAULTMASK set to the argument, and returns FAULTMASK as that leaves it. */
#include "thumb.inc"

function faultmask_after_open
    push {r4, lr}
    msr faultmask, r0
    bl mk_ise_open
    mrs r0, faultmask
    pop {r4, pc}
end_function faultmask_after_open
