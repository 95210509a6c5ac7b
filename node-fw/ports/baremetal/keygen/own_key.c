#include "keygen/own_key.h"

#include <string.h>

#include "agent/system.h"
#include "hal/board.h"
#include "hal/clock.h"
#include "hal/radio.h"
#include "keygen/credential.h"
#include "keygen/first_boot.h"
#include "keygen/proof.h"
#include "motekey/baremetal.h"

#define REPEAT_MS 5000U
#define REPEATS 12U

typedef char idle_node_has_room[sizeof(mk_first_boot) <= sizeof(motekey_node) ? 1 : -1];

static mk_identity image;
static bool opened;
static uint8_t repeats_left;
static uint32_t printed_at_ms;

static bool proceeds(motekey_status status)
{
    char line[MOTEKEY_DESCRIPTION_MAX];

    if (status != MOTEKEY_OK) {
        motekey_describe_halt(status, line);
        mk_system_log(line, true);
    }
    return status == MOTEKEY_OK;
}

static bool load(mk_key_record *record, const uint8_t chip[MK_KEY_CHIP_BYTES])
{
    /* The credential is hashed before the library starts, perhaps by a hardware unit. */
    if (!proceeds(mk_engine_open()) || !proceeds(mk_key_record_load(record))) {
        return false;
    }
    /* As when a batch is flashed with what was read out of its first node. */
    if (!mk_equal(record->chip, chip, sizeof record->chip)) {
        mk_system_log("motekey: halted reason=copied", true);
        return false;
    }
    mk_credential_adopt(record->point);
    return true;
}

static bool make(mk_first_boot *work, const uint8_t chip[MK_KEY_CHIP_BYTES])
{
    const motekey_config *config = &mk_system_config;

    /* The radio may be the source of noise. The agent starts it again, with the node's address. */
    motekey_read_settings(config->identity, config->identity_capacity, &work->settings);
    if (!mk_radio_init(&work->settings)) {
        mk_system_log("motekey: halted reason=radio", true);
        return false;
    }
    memcpy(work->record.chip, chip, sizeof work->record.chip);
    return proceeds(mk_first_boot_run(work, &image));
}

bool mk_own_key_open(void)
{
    const motekey_config *config = &mk_system_config;
    uint8_t eui64[8];
    const uint8_t *chip = eui64 + sizeof eui64 - MK_KEY_CHIP_BYTES;

    /* Any other image is for the library to judge. */
    if (opened ||
        mk_identity_open(&image, config->identity, config->identity_capacity) != MOTEKEY_OK ||
        !MK_IS_TEMPLATE(&image)) {
        return true;
    }
    if (image.suite != MK_CURVE_SUITE || image.credential_length != MK_BOARD_NAME_BYTES) {
        return proceeds(MOTEKEY_ERR_UNSUPPORTED);
    }
    if (!mk_board_eui64(eui64)) {
        memset(eui64, 0, sizeof eui64);
    }
    /* The node has not started, so its memory is free. */
    mk_first_boot *work = (mk_first_boot *)motekey_app_node();
    mk_wipe(work, sizeof *work);
    opened = mk_key_record_is_final() ? load(&work->record, chip) : make(work, chip);
    mk_wipe(work, sizeof *work);
    return opened;
}

static void print(void)
{
    mk_proof_print(&image);
    printed_at_ms = mk_clock_ms();
}

bool mk_own_key_announce(void)
{
    if (!opened) {
        return true;
    }
    if (!mk_key_record_seal()) {
        return proceeds(MOTEKEY_ERR_STORAGE);
    }
    print();
    repeats_left = REPEATS;
    return true;
}

uint32_t mk_own_key_repeat(bool established)
{
    if (established || repeats_left == 0) {
        repeats_left = 0;
        return UINT32_MAX;
    }
    const uint32_t waited_ms = mk_clock_since(printed_at_ms);
    if (waited_ms < REPEAT_MS) {
        return REPEAT_MS - waited_ms;
    }
    repeats_left--;
    print();
    return 0;
}
