/* The CC2538's flash, written through the ROM's functions. */
#include "hal/flash.h"

#include "boards/cc2538/registers.h"

#define PAGE_BYTES 2048U

typedef int32_t rom_page_erase(uint32_t address, uint32_t length);
typedef int32_t rom_program_flash(const void *words, uint32_t address, uint32_t length);

/* GCC takes a constant address this low for a null pointer's, so it is kept from seeing it. */
static uint32_t rom_function(unsigned slot)
{
    volatile uint32_t table = 0x48;
    return MK_REG(table + 4 * slot);
}

/* Flash cannot be read, so no handler can run, while it is being changed. */
static uint32_t begin_change(void)
{
    mk_mask_interrupts();
    return FCTL & FCTL_CACHE_MODE;
}

/* The ROM's functions change the cache's mode, on which the speed of all code depends. */
static void end_change(uint32_t cache_mode)
{
    while ((FCTL & FCTL_BUSY) != 0) {
    }
    FCTL = (FCTL & ~FCTL_CACHE_MODE) | cache_mode;
    mk_unmask_interrupts();
}

void mk_board_erase_page(uint32_t address)
{
    uint32_t cache_mode = begin_change();
    ((rom_page_erase *)rom_function(3))(address, PAGE_BYTES);
    end_change(cache_mode);
}

void mk_board_program(uint32_t address, const void *words, size_t length)
{
    uint32_t cache_mode = begin_change();
    ((rom_program_flash *)rom_function(4))(words, address, length);
    end_change(cache_mode);
}
