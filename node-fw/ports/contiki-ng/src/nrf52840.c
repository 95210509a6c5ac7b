/*
 * Entropy and preferences on an nRF52840. Contiki-NG has neither a flash driver nor a file system
 * for it, so the bare-metal port's drivers serve.
 */
#include <string.h>

#include "hal/flash.h"
#include "hal/radio.h"
#include "pages.h"

#define PAGE_BYTES 4096U
#define PREFERENCES_START 0xF6000U
#define RECORD_WORDS_MAX 16U

/* The noise is not the radio's, which stays the MAC layer's. */
void mk_radio_set_mode(mk_radio_mode mode)
{
    (void)mode;
}

void mk_platform_read_page(uint8_t page, void *out, size_t length)
{
    memcpy(out, (const void *)(PREFERENCES_START + page * PAGE_BYTES), length);
}

void mk_platform_write_page(uint8_t page, const void *bytes, size_t length)
{
    uint32_t words[RECORD_WORDS_MAX] = {0};

    memcpy(words, bytes, length);
    mk_board_erase_page(PREFERENCES_START + page * PAGE_BYTES);
    mk_board_program(PREFERENCES_START + page * PAGE_BYTES, words, (length + 3) / 4 * 4);
}
