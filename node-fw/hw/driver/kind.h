/* The first look at the bus, where there may be no unit. */
#ifndef MK_ISE_KIND_H
#define MK_ISE_KIND_H

#include "driver/registers.h"

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define CONFIGURATION_CONTROL (*(volatile uint32_t *)0xe000ed14U)
#define BFHFNMIGN (1U << 8)

/* A load from nowhere is a bus fault, which BFHFNMIGN has the CPU ignore while FAULTMASK is set. */
static inline mk_limb mk_ise_read_kind(void)
{
    const uint32_t control = CONFIGURATION_CONTROL;
    mk_limb kind = 0;
    uint32_t faults_were_masked;

    CONFIGURATION_CONTROL = control | BFHFNMIGN;
    __asm__ volatile("mrs %1, faultmask\n cpsid f\n dsb\n isb\n"
                     "ldr %0, [%2]\n dsb\n msr faultmask, %1"
                     : "+r"(kind), "=&r"(faults_were_masked)
                     : "r"(&MK_ISE_PORT[MK_ISE_KIND])
                     : "memory");
    CONFIGURATION_CONTROL = control;
    return kind;
}
#else
static inline mk_limb mk_ise_read_kind(void)
{
    return MK_ISE_PORT[MK_ISE_KIND];
}
#endif

static inline motekey_status mk_ise_expect_kind(mk_limb expected)
{
    const mk_limb kind = mk_ise_read_kind();

    if (kind < MK_ISE_KIND_MULTIPLIER || kind > MK_ISE_KIND_PRIME_ALU) {
        return MOTEKEY_ERR_NO_UNIT;
    }
    return kind == expected ? MOTEKEY_OK : MOTEKEY_ERR_WRONG_UNIT;
}

/* Whether the unit has a SHA-256 core that works, if this firmware needs one. */
#ifdef MK_ISE_SHA
bool mk_ise_hashes(void);
#else
#define mk_ise_hashes() true
#endif

#endif
