/* The seed banks, one page of flash each. */
#include "hal/board.h"
#include "hal/flash.h"

void mk_board_erase_bank(uint8_t bank)
{
    mk_board_erase_page(MK_BANK_START(bank));
}

void mk_board_program_bank(uint8_t bank, const uint8_t record[MOTEKEY_BANK_BYTES])
{
    /* Flash takes words, and motekey_port promises that the record is aligned. */
    mk_board_program(MK_BANK_START(bank), record, MOTEKEY_BANK_BYTES);
}

uint8_t mk_board_read_bank(uint8_t bank, size_t offset)
{
    return ((const volatile uint8_t *)MK_BANK_START(bank))[offset];
}
