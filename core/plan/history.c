#include "history.h"

#include <neap/text.h>

#include <string.h>

enum {
    MAX_SIZE = 8 << 10
};

cJSON *neap_history_of(const cJSON *record, neap_arena *arena)
{
    const char *text = neap_json_str(record, "/history");
    cJSON *entries = NULL;
    bool readable = text && neap_json_parse(&entries, text, strlen(text), arena, NULL) == NEAP_OK;
    return readable && cJSON_IsArray(entries) ? entries : neap_json_array(arena);
}

/* An action is sent again until the policy sees its effect, and must not crowd out the rest. */
static bool repeats(const cJSON *entry, const cJSON *entries)
{
    static const char *const keys[] = {"verb", "name", "reason", "forecast"};
    const cJSON *last = entries->child;
    while (last && last->next)
        last = last->next;
    for (size_t i = 0; i < NEAP_COUNT(keys); i++)
        if (!neap_json_equal(neap_json_get(entry, keys[i]), neap_json_get(last, keys[i])))
            return false;
    return neap_json_is(entry, "/verb", "act");
}

void neap_history_append(cJSON *record, const cJSON *entry, int64_t now_ms, neap_arena *arena)
{
    cJSON *entries = neap_history_of(record, arena);
    if (!cJSON_IsObject(entry) || repeats(entry, entries))
        return;
    cJSON *added = neap_json_push(entries, neap_json_copy(arena, entry));
    if (!neap_json_get(added, "time"))
        neap_json_set_str(arena, added, "time", neap_time_format(now_ms, 0).text);
    while (neap_json_count(entries) > NEAP_HISTORY_LENGTH)
        neap_json_detach(entries, entries->child);
    const char *text = NULL;
    while (strlen(text = neap_json_text(arena, entries, NEAP_JSON_CANONICAL)) > MAX_SIZE)
        neap_json_detach(entries, entries->child);
    neap_json_set_str(arena, record, "history", text);
}
