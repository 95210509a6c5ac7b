/* Waking and printing, for applications that are written for every system. */
#include <zephyr/kernel.h>

#include "agent/agent.h"
#include "agent/system.h"

/* An interrupt may not ring the thread's doorbell itself, as that takes a mutex. */
static void ring(struct k_work *work)
{
    ARG_UNUSED(work);
    mk_agent_woken = true;
    mk_system_wake();
}

static K_WORK_DEFINE(ringing, ring);

void motekey_app_wake(void)
{
    k_work_submit(&ringing);
}

void motekey_app_print(const char *line)
{
    printk("%s\n", line);
}
