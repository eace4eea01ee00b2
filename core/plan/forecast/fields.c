#include "fields.h"

#include "plan/compare.h"

#include <neap/json_members.h>
#include <neap/text.h>

#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct place {
    const char *field, *key;
    const char *separator; /* before the next part */
    bool guarded;
} place;

static const place top = {"", "", ""};

static bool is_guarded(const char *key)
{
    static const char *const parts[] = {"pass", "pwd",  "secret", "token", "credential",
                                        "key",  "auth", "jaas",   "url",   "header"};
    for (const char *at = key; *at; at++)
        for (size_t i = 0; i < NEAP_COUNT(parts); i++)
            if (strncasecmp(at, parts[i], strlen(parts[i])) == 0)
                return true;
    return neap_same(key, "env") || neap_same(key, "args") || neap_same(key, "command");
}

static place below(const neap_changes *c, place at, const char *key)
{
    return (place){neap_arena_printf(c->arena, "%s%s%s", at.field, at.separator, key), key, ".",
                   at.guarded || is_guarded(key)};
}

static void note(neap_changes *c, place at, const cJSON *from, const cJSON *to)
{
    neap_change *change = NEAP_NEW(c->arena, neap_change, 1);
    *change = (neap_change){at.field, at.key, from, to, at.guarded};
    *(c->last ? &c->last->next : &c->first) = change;
    c->last = change;
}

static void compare(neap_changes *c, place at, const cJSON *before, const cJSON *after);

/* With `whole`, a member that only one side has is one change. */
static void compare_members(neap_changes *c, place at, const cJSON *before, const cJSON *after, bool whole)
{
    neap_members in_before = {.object = before}, in_after = {.object = after};
    NEAP_JSON_EACH (member, after) {
        const cJSON *other = neap_members_find(&in_before, member->string);
        if (!other && whole)
            note(c, below(c, at, member->string), NULL, member);
        else if (!neap_json_equal(other, member))
            compare(c, below(c, at, member->string), other, member);
    }
    NEAP_JSON_EACH (member, c->partial ? NULL : before) {
        if (neap_members_find(&in_after, member->string))
            continue;
        if (whole)
            note(c, below(c, at, member->string), member, NULL);
        else
            compare(c, below(c, at, member->string), member, NULL);
    }
    neap_members_free(&in_before);
    neap_members_free(&in_after);
}

/* A list of named entries as a map, in which a variable is just its value. NULL for any other list. */
static cJSON *by_name(const cJSON *list, neap_arena *arena)
{
    cJSON *map = neap_json_object(arena);
    NEAP_JSON_EACH (entry, list) {
        const cJSON *value = neap_json_count(entry) == 2 ? neap_json_get(entry, "value") : NULL;
        if (!neap_json_str(entry, "/name"))
            return NULL;
        neap_json_set(arena, map, neap_json_str(entry, "/name"),
                      neap_json_copy(arena, value ? value : entry));
    }
    return map;
}

static void add_setting(cJSON *settings, const char *line, const char *end, neap_arena *arena)
{
    line += strspn(line, " \t");
    size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    size_t gap = strspn(line + length, " \t=:");
    const char *value = line + length + gap;
    if (length && gap && value < end)
        neap_json_set_str(arena, settings, neap_arena_strndup(arena, line, length),
                          neap_arena_strndup(arena, value, (size_t)(end - value)));
}

/* What a text holds, if it is a JSON object or has lines such as "name=value"; or NULL. */
static cJSON *unfold(const cJSON *value, neap_arena *arena)
{
    const char *text = neap_json_str(value, "");
    cJSON *content = NULL;
    if (text && *text == '{' && neap_json_parse(&content, text, strlen(text), arena, NULL) == NEAP_OK)
        return content;
    if (!text || !strchr(text, '\n'))
        return NULL;
    content = neap_json_object(arena);
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = text + strcspn(text, "\n");
        add_setting(content, text, end, arena);
    }
    return content;
}

/* False if looking inside the two tells no more than that they differ. */
static bool compare_parts(neap_changes *c, place at, const cJSON *before, const cJSON *after)
{
    const neap_change *last = c->last;
    if ((!before || cJSON_IsArray(before)) && (!after || cJSON_IsArray(after))) {
        const cJSON *old = by_name(before, c->arena), *new = by_name(after, c->arena);
        if (old && new)
            compare_members(c, at, old, new, true);
        return c->last != last || (c->partial && old && new);
    }
    const cJSON *old = unfold(before, c->arena), *new = old ? unfold(after, c->arena) : NULL;
    if (new &&after && after->valuestring[0] == '{')
        compare_members(c, (place){"", "", "", at.guarded}, old, new, false);
    else if (new)
        compare_members(c, (place){at.field, at.key, ": ", at.guarded}, old, new, false);
    return c->last != last;
}

static void compare(neap_changes *c, place at, const cJSON *before, const cJSON *after)
{
    if (neap_json_equal(before, after) || (c->partial && (!after || neap_value_within(after, before, NULL))))
        return;
    if ((!before || cJSON_IsObject(before)) && (!after || cJSON_IsObject(after)) &&
        (neap_json_first(before) || neap_json_first(after)))
        compare_members(c, at, before, after, false);
    else if (!compare_parts(c, at, before, after))
        note(c, at, before, after);
}

void neap_changes_add(neap_changes *changes, const cJSON *before, const cJSON *after)
{
    compare(changes, top, before, after);
}

void neap_changes_add_pod(neap_changes *changes, const cJSON *before, const cJSON *after)
{
    static const char *const maps[] = {"labels", "annotations"};
    cJSON *old = neap_json_copy(changes->arena, neap_json_get(before, "spec"));
    cJSON *new = neap_json_copy(changes->arena, neap_json_get(after, "spec"));
    const char *name = neap_json_str(new, "/containers/0/name");
    if (name && neap_json_is(old, "/containers/0/name", name)) {
        cJSON *old_main = neap_json_remove_at(old, "/containers/0");
        cJSON *new_main = neap_json_remove_at(new, "/containers/0");
        compare(changes, below(changes, top, "image"), neap_json_remove(old_main, "image"),
                neap_json_remove(new_main, "image"));
        compare(changes, top, old_main, new_main);
    }
    compare(changes, top, old, new);
    for (size_t i = 0; i < NEAP_COUNT(maps); i++)
        compare(changes, below(changes, top, maps[i]),
                neap_json_get(neap_json_get(before, "metadata"), maps[i]),
                neap_json_get(neap_json_get(after, "metadata"), maps[i]));
}
