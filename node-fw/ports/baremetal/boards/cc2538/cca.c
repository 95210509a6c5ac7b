/* What the CC2538's ROM reads to boot. */
#include <stdint.h>

#define UNLOCKED 0xffffffffU

extern const uint32_t mk_vectors[];

/* The customer configuration area. docs/boards.md says how to lock a deployed node. */
__attribute__((section(".boot"), used)) static const struct {
    uint32_t boot_loader;
    uint32_t image_valid;
    const uint32_t *vectors;
    uint32_t locks[8]; /* one bit a page; the last is the debug port's */
} cca = {
    .boot_loader = 0xf3ffffffU, /* the serial boot loader runs if PA3 is low at reset */
    .image_valid = 0,
    .vectors = mk_vectors,
    .locks = {UNLOCKED, UNLOCKED, UNLOCKED, UNLOCKED, UNLOCKED, UNLOCKED, UNLOCKED, UNLOCKED},
};
