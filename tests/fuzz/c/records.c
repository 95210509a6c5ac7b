/*
 * What a port keeps for a node. The first step's action says which of three the input is:
 * a template, then its key record and its seed; two slots of settings, then settings to save;
 * or a Linux node's identity file. A step's CRC is repaired, unless it has the flag DAMAGED.
 */
#include <stdio.h>
#include <unistd.h>

#include "agent/settings.h"
#include "agent/state.h"
#include "base/crc32.h"
#include "fuzz.h"
#include "hal/flash.h"
#include "host.h"
#include "keygen/first_boot.h"
#include "posix/identity_file.h"
#include "runtime/services.h"
/* Only a reset makes it forget that it has opened a key, and each input is one. */
#define image opened_image  /* or it would be shadowed below */
#include "keygen/own_key.c" /* NOLINT(bugprone-suspicious-include) */
#undef image

#define DAMAGED 0x80
#define CHECKSUM_BYTES 4

enum {
    TEMPLATE,
    SETTINGS,
    IDENTITY_FILE,
    KINDS
};

__attribute__((aligned(8))) uint8_t host_identity[4096];
const motekey_config mk_system_config = {.identity = host_identity,
                                         .identity_capacity = sizeof host_identity};
mk_agent_state mk_agent = {.phase = MK_AGENT_ONLINE};

static mk_key_record key;
static uint8_t slots[2][MK_SETTINGS_RECORD_BYTES];
static size_t printed;
static char path[4096];

/* Fills `out` as flash would be, and ends its first `length` bytes with their CRC. */
static void place(void *out, size_t capacity, step from, size_t length)
{
    memset(out, 0xff, capacity);
    if (from.bytes.length > 0) {
        memcpy(out, from.bytes.data, from.bytes.length < capacity ? from.bytes.length : capacity);
    }
    if ((from.flags & DAMAGED) == 0 && length >= CHECKSUM_BYTES && length <= capacity) {
        length -= CHECKSUM_BYTES;
        mk_store_be32((uint8_t *)out + length, mk_crc32(out, length));
    }
}

static step following(mk_span *script)
{
    step next = {0, DAMAGED, {NULL, 0}};
    (void)next_step(script, &next);
    return next;
}

/* A key is announced only from a sound record, and a final one is never replaced. */
static void boot_from_template(step template, mk_span script)
{
    const size_t length = template.bytes.length;
    mk_key_record loaded;

    place(host_identity, sizeof host_identity, template, length);
    place(&key, sizeof key, following(&script), offsetof(mk_key_record, seal));
    memset(flash.banks, 0xff, sizeof flash.banks);
    step seed = following(&script);
    if (seed.bytes.length >= 12 && length >= CHECKSUM_BYTES && length <= sizeof host_identity) {
        uint8_t *tied = exact_copy(seed.bytes, 0);
        memcpy(tied + 8, host_identity + length - CHECKSUM_BYTES, CHECKSUM_BYTES);
        seed.bytes.data = tied;
    }
    place(flash.banks[0], MOTEKEY_BANK_BYTES, seed, MOTEKEY_BANK_BYTES);

    const mk_key_record before = key;
    const bool was_final = mk_key_record_is_final();
    opened = false;
    printed = 0;
    if (mk_own_key_open() && opened &&
        boot(mk_span_of(host_identity, sizeof host_identity), 0) == MOTEKEY_OK) {
        assert(mk_own_key_announce() && printed > 0 && mk_key_record_is_final());
        assert(mk_key_record_load(&loaded) == MOTEKEY_OK);
    }
    assert(!was_final || memcmp(&key, &before, offsetof(mk_key_record, seal)) == 0);
}

/* Whatever the slots hold, what is saved next is what is loaded. */
static void save_settings(step first, mk_span script)
{
    uint8_t *loaded = exact_copy(mk_span_of(NULL, 0), MOTEKEY_SETTINGS_MAX);
    step next;

    place(slots[0], sizeof slots[0], first, sizeof slots[0]);
    place(slots[1], sizeof slots[1], following(&script), sizeof slots[1]);
    assert(motekey_app_load(loaded, SIZE_MAX) <= MOTEKEY_SETTINGS_MAX);
    while (next_step(&script, &next)) {
        const bool saved = motekey_app_save(next.bytes.data, next.bytes.length) == MOTEKEY_OK;
        assert(saved == (next.bytes.length <= MOTEKEY_SETTINGS_MAX));
        assert(!saved || motekey_app_load(loaded, MOTEKEY_SETTINGS_MAX) == next.bytes.length);
        assert(!saved || memcmp(loaded, next.bytes.data, next.bytes.length) == 0);
    }
}

static void remove_file(void)
{
    unlink(path);
}

/* In a file that is accepted, a bank keeps what is written, and the other stays as it was. */
static void open_identity_file(step text)
{
    static int file = -1;
    uint8_t banks[3][MOTEKEY_BANK_BYTES];
    const uint8_t bank = text.flags & 1;
    motekey_config config;

    if (file < 0) {
        const char *folder = getenv("TMPDIR");
        (void)snprintf(path, sizeof path, "%s/identity-XXXXXX", folder != NULL ? folder : "/tmp");
        file = mkstemp(path);
        assert(file >= 0 && setenv("MOTEKEY_IDENTITY", path, 1) == 0 && atexit(remove_file) == 0);
    }
    assert(ftruncate(file, 0) == 0);
    assert(pwrite(file, text.bytes.data, text.bytes.length, 0) == (ssize_t)text.bytes.length);
    if (mk_identity_file_configure(&config) != MOTEKEY_OK) {
        return;
    }
    memset(banks[0], 0x5a, sizeof banks[0]);
    assert(config.port.read_bank(NULL, !bank, banks[1]));
    assert(config.port.erase_bank(NULL, bank) && config.port.write_bank(NULL, bank, banks[0]));
    assert(config.port.read_bank(NULL, bank, banks[2]));
    assert(memcmp(banks[0], banks[2], sizeof banks[0]) == 0);
    assert(config.port.read_bank(NULL, !bank, banks[2]));
    assert(memcmp(banks[1], banks[2], sizeof banks[0]) == 0);
}

void fuzz(mk_span input)
{
    const step first = following(&input);

    if (first.action % KINDS == TEMPLATE) {
        boot_from_template(first, input);
    } else if (first.action % KINDS == SETTINGS) {
        save_settings(first, input);
    } else {
        open_identity_file(first);
    }
}

/* Making a key parses nothing, and would take nearly all of the time. This stores zeros. */
motekey_status mk_first_boot_run(mk_first_boot *work, const mk_identity *image)
{
    mk_store store = {.identity_checksum = image->checksum, .bank = 1};
    const motekey_port port = host_port();

    mk_credential_adopt(work->record.point);
    mk_proof_digest(image, work->record.point, work->digest);
    assert(mk_key_record_store(&work->record));
    return mk_store_commit(&store, &port, &work->random, mk_span_of(NULL, 0));
}

/* Each refusal of a file would add a line to the log. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
int __wrap_fprintf(FILE *stream, const char *format, ...)
{
    (void)stream;
    (void)format;
    return 0;
}

void mk_board_read(uint32_t address, uint8_t *out, size_t length)
{
    memcpy(out, (uint8_t *)&key + address, length);
}

void mk_board_program(uint32_t address, const void *words, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        ((uint8_t *)&key)[address + i] &= ((const uint8_t *)words)[i];
    }
}

void mk_board_erase_page(uint32_t address)
{
    memset((uint8_t *)&key + address, 0xff, MK_KEY_ERASE_BYTES);
}

uint8_t mk_board_read_bank(uint8_t bank, size_t offset)
{
    return flash.banks[bank][offset];
}

bool mk_erase_bank(void *context, uint8_t bank)
{
    return host_port().erase_bank(context, bank);
}

bool mk_system_read_settings(uint8_t slot, uint8_t record[MK_SETTINGS_RECORD_BYTES])
{
    memcpy(record, slots[slot], sizeof slots[slot]);
    return true;
}

void mk_system_write_settings(uint8_t slot, const uint8_t record[MK_SETTINGS_RECORD_BYTES])
{
    memcpy(slots[slot], record, sizeof slots[slot]);
}

bool mk_board_eui64(uint8_t out[8])
{
    memset(out, 0, 8);
    return false;
}

void mk_board_print(const char *text)
{
    printed += strlen(text);
}

void mk_system_log(const char *line, bool trouble)
{
    assert(trouble && strstr(line, "halted") != NULL);
}

motekey_node *motekey_app_node(void)
{
    return &node.storage;
}

bool mk_radio_init(const motekey_settings *settings)
{
    return settings->channel >= 11 && settings->channel <= 26;
}

uint32_t mk_clock_ms(void)
{
    return 0;
}

void mk_board_feed_watchdog(void)
{
}
