/* The agent's preferences and the application's settings, in Zephyr's settings subsystem. */
#include <zephyr/settings/settings.h>

#include "agent/settings.h"
#include "agent/system.h"

#define PREFERENCES_KEY "motekey/preferences"

struct search {
    uint8_t *record;
    size_t length;
    bool found;
};

static int take(const char *rest, size_t length, settings_read_cb read, void *source, void *context)
{
    struct search *search = context;

    if (rest == NULL && length == search->length) {
        search->found = read(source, search->record, length) == (ssize_t)length;
    }
    return 0;
}

static bool load(const char *key, uint8_t *record, size_t length)
{
    struct search search = {.record = record, .length = length, .found = false};

    return IS_ENABLED(CONFIG_SETTINGS) && settings_subsys_init() == 0 &&
           settings_load_subtree_direct(key, take, &search) == 0 && search.found;
}

/* Without the settings subsystem nothing is meant to outlast a reset, so that is no failure. */
static bool save(const char *key, const uint8_t *record, size_t length)
{
    return !IS_ENABLED(CONFIG_SETTINGS) ||
           (settings_subsys_init() == 0 && settings_save_one(key, record, length) == 0);
}

bool mk_system_load_preferences(uint8_t record[MK_PREFERENCES_BYTES])
{
    return load(PREFERENCES_KEY, record, MK_PREFERENCES_BYTES);
}

bool mk_system_save_preferences(const uint8_t record[MK_PREFERENCES_BYTES])
{
    return save(PREFERENCES_KEY, record, MK_PREFERENCES_BYTES);
}

static const char *key_of(uint8_t slot)
{
    return slot == 0 ? "motekey/settings0" : "motekey/settings1";
}

bool mk_system_read_settings(uint8_t slot, uint8_t record[MK_SETTINGS_RECORD_BYTES])
{
    return load(key_of(slot), record, MK_SETTINGS_RECORD_BYTES);
}

void mk_system_write_settings(uint8_t slot, const uint8_t record[MK_SETTINGS_RECORD_BYTES])
{
    save(key_of(slot), record, MK_SETTINGS_RECORD_BYTES);
}
