/* The nRF52840's flash. */
#include "hal/flash.h"

#include <string.h>

#include "drivers/nrf52840/registers.h"

static void await_ready(void)
{
    __asm__ volatile("dsb" ::: "memory");
    while (NVMC_READY == 0) {
    }
}

static void set_access(uint32_t access)
{
    NVMC_CONFIG = access;
    await_ready();
}

void mk_board_erase_page(uint32_t address)
{
    set_access(NVMC_ERASE);
    NVMC_ERASEPAGE = address;
    await_ready();
    set_access(NVMC_READ);
}

void mk_board_program(uint32_t address, const void *words, size_t length)
{
    set_access(NVMC_WRITE);
    for (size_t offset = 0; offset < length; offset += 4) {
        uint32_t word = 0;
        memcpy(&word, (const uint8_t *)words + offset, sizeof word);
        MK_REG(address + offset) = word;
        await_ready();
    }
    set_access(NVMC_READ);
}
