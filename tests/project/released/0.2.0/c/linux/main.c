/*
 * An example to copy: a Linux machine that reports its load, and prints the commands that it gets.
 *
 *     motekey firmware build --board native --app node-fw/apps/linux --out build/linux
 *     MOTEKEY_IDENTITY=pc.hex build/linux/motekey-node
 */
#include <ctype.h>
#include <stdio.h>
#include <sys/sysinfo.h>

#include <motekey/app.h>

#define MEBIBYTE 1048576U

/* A command may come twice, so make it safe to repeat. Its bytes need not be text. */
static void on_event(const motekey_event *event)
{
    if (event->type == MOTEKEY_EVENT_COMMAND) {
        char text[MOTEKEY_PAYLOAD_MAX + 1] = "";
        for (size_t i = 0; i < event->length; i++) {
            text[i] = (char)(iscntrl(event->data[i]) ? '.' : event->data[i]);
        }
        (void)printf("command: %s\n", text);
        (void)fflush(stdout);
    }
}

int main(void)
{
    motekey_app_start(on_event);
    for (;;) {
        struct sysinfo machine;
        if (sysinfo(&machine) == 0) {
            const motekey_value values[] = {
                {"load", (int32_t)((uint64_t)machine.loads[0] * 100 >> SI_LOAD_SHIFT), -2},
                {"free_mib", (int32_t)((uint64_t)machine.freeram * machine.mem_unit / MEBIBYTE), 0},
                {"uptime", (int32_t)motekey_app_uptime_s(), 0},
            };
            motekey_app_send(values, MOTEKEY_COUNT(values)); /* a full queue is logged */
        }
        motekey_app_wait_interval(); /* SIGINT and SIGTERM end the program here */
    }
}
