/*
 * Why a Pod restarts, in words: "image pg:1 -> pg:2 (spec generation 5)".
 *
 * The masker knows only the values that Secrets have now, and an earlier one is as secret. So a value is
 * shown only if neither its place nor its successor suggests that it is one.
 */
#include "fields.h"
#include "script/policy/forecast.h"
#include "state.h"

#include <string.h>

#define DIGITS "0123456789"

enum {
    MAX_NAMED = 3,
    MAX_VALUE = 48,
    MAX_IMAGE = 160,
    MAX_PLAIN_DIGITS = 6,
    MAX_EDITS = 16,
    MIN_HASH = 8,
};

typedef struct sentence {
    neap_buf text;
    size_t count;
} sentence;

const char *neap_forecast_mask(neap_forecaster *f, const char *text)
{
    neap_masker *masker = neap_script_masker(f->p->script);
    for (const slot *at = f->knows_secrets ? NULL : f->p->slots; at; at = at->hh.next)
        neap_mask_learn_object(masker, at->live);
    f->knows_secrets = true;
    return neap_mask_text(masker, text);
}

static const char *text_of(const cJSON *value)
{
    if (cJSON_IsBool(value))
        return cJSON_IsTrue(value) ? "true" : "false";
    return cJSON_IsString(value) || cJSON_IsNumber(value) ? value->valuestring : NULL;
}

/* A switch, or a small number with its unit. */
static bool is_plain(const char *text)
{
    static const char *const words[] = {"true", "false", "on", "off", "debug", "info", "warn", "error"};
    for (size_t i = 0; i < NEAP_COUNT(words); i++)
        if (neap_same(text, words[i]))
            return true;
    size_t digits = strspn(text, DIGITS "."), unit = strspn(text + digits, "kKmMGTPBinsh%");
    return digits > 0 && digits <= MAX_PLAIN_DIGITS && unit <= 3 && !text[digits + unit];
}

static bool may_show(neap_forecaster *f, const neap_change *change, const cJSON *value)
{
    const char *text = text_of(value);
    if (!text || !*text || !neap_same(neap_forecast_mask(f, text), text))
        return false;
    if (neap_same(change->key, "image"))
        return strlen(text) <= MAX_IMAGE;
    return is_plain(text) || (!change->guarded && strlen(text) <= MAX_VALUE && !strpbrk(text, "\n@="));
}

static const char *phrase(neap_forecaster *f, const neap_change *change)
{
    neap_arena *arena = f->p->arena;
    if (!change->to)
        return neap_arena_printf(arena, "%s removed", change->field);
    if (!may_show(f, change, change->to))
        return neap_arena_printf(arena, "%s %s", change->field, change->from ? "changed" : "added");
    if (!may_show(f, change, change->from))
        return neap_arena_printf(arena, "%s set to %s", change->field, text_of(change->to));
    return neap_arena_printf(arena, "%s %s -> %s", change->field, text_of(change->from), text_of(change->to));
}

static void say(sentence *s, const char *text)
{
    if (s->count++ < MAX_NAMED)
        neap_buf_printf(&s->text, "%s%s", s->text.length ? ", " : "", text);
}

static const char *finish(sentence *s, neap_arena *arena)
{
    if (s->count > MAX_NAMED)
        neap_buf_printf(&s->text, " and %zu more", s->count - MAX_NAMED);
    return neap_buf_finish(&s->text, arena);
}

/* The spec's edits */

/* A value that is not plain is kept as an empty list, which says only that there is one. */
static cJSON *kept_value(neap_forecaster *f, neap_change *change, const cJSON *value)
{
    change->guarded = true;
    if (!value)
        return NULL;
    return may_show(f, change, value) ? neap_json_copy(f->p->arena, value) : neap_json_array(f->p->arena);
}

/* Pods still run what the field was before its first edit, unless this one takes that back. */
static void add_edit(neap_forecaster *f, cJSON *edits, neap_change *change)
{
    neap_arena *arena = f->p->arena;
    const cJSON *earlier = neap_json_remove(edits, change->field);
    cJSON *edit = neap_json_add(arena, edits, change->field, neap_json_object(arena));
    cJSON *to = kept_value(f, change, change->to);
    bool goes_on = earlier && !neap_json_equal(neap_json_get(earlier, "from"), to);
    neap_json_set_str(arena, edit, "key", change->key);
    neap_json_set(arena, edit, "from",
                  goes_on ? neap_json_copy(arena, neap_json_get(earlier, "from"))
                          : kept_value(f, change, change->from));
    neap_json_set(arena, edit, "to", to);
    if (neap_json_count(edits) > MAX_EDITS)
        neap_json_detach(edits, edits->child);
}

static void record_edits(neap_forecaster *f, const cJSON *earlier, const cJSON *accepted, const cJSON *spec)
{
    neap_arena *arena = f->p->arena;
    neap_changes changes = {arena};
    cJSON *edits = cJSON_IsObject(earlier) ? neap_json_copy(arena, earlier) : neap_json_object(arena);
    if (accepted && !f->p->assumed)
        neap_changes_add(&changes, accepted, spec);
    for (neap_change *change = changes.first; change; change = change->next)
        add_edit(f, edits, change);
    if (edits->child)
        neap_json_set(arena, f->tracking, "edits", edits);
}

cJSON *neap_forecast_tracking(neap_forecaster *f)
{
    if (f->tracking)
        return f->tracking;
    planner *p = f->p;
    const struct neap_record *record = p->plan->record;
    const cJSON *earlier = neap_forecast_earlier(f, "tracking"), *spec = neap_json_get(p->parent, "spec");
    const cJSON *accepted = neap_json_get(record->stored, "accepted");
    const char *revision = neap_json_str(record->next, "/revision");
    neap_digest digest = neap_digest_json(spec ? spec : neap_json_null(p->arena));
    digest.hex[12] = '\0';
    f->tracking = neap_json_object(p->arena);
    neap_json_set_str(p->arena, f->tracking, "spec", digest.hex);

    bool moved =
        neap_json_is(earlier, "/policy", revision) ||
        (neap_json_get(record->stored, "revision") && !neap_json_is(record->stored, "/revision", revision));
    bool edited = neap_json_get(earlier, "spec") ? !neap_json_is(earlier, "/spec", digest.hex)
                                                 : accepted && !neap_json_equal(accepted, spec);
    int64_t generation = edited ? 0 : neap_json_int(earlier, "/generation", 0);
    if (!generation && (edited || !moved))
        generation = neap_json_int(p->parent, "/metadata/generation", 0);
    if (generation)
        neap_json_set_int(p->arena, f->tracking, "generation", generation);
    neap_json_set_str(p->arena, f->tracking, "policy", moved ? revision : NULL);
    record_edits(f, neap_json_get(earlier, "edits"), edited ? accepted : NULL, spec);
    return f->tracking;
}

const char *neap_forecast_cause(neap_forecaster *f)
{
    const cJSON *tracking = neap_forecast_tracking(f), *generation = neap_json_get(tracking, "generation");
    const char *policy = neap_json_str(tracking, "/policy");
    sentence s = {0};
    if (generation)
        say(&s, neap_arena_printf(f->p->arena, "spec generation %s", generation->valuestring));
    if (policy)
        say(&s, neap_arena_printf(f->p->arena, "policy revision %s", policy));
    return s.count ? finish(&s, f->p->arena) : NULL;
}

/* Hashes */

static bool is_hash(const neap_change *change)
{
    const char *text = neap_json_str(change->to ? change->to : change->from, "");
    size_t length = text ? strspn(text, DIGITS "abcdef") : 0;
    return length >= MIN_HASH && !text[length] && text[strspn(text, DIGITS)];
}

/* With `input`, only the edits of settings that it has or may have lost. */
static void say_edits(sentence *s, neap_forecaster *f, const char *input)
{
    NEAP_JSON_EACH (edit, neap_json_get(neap_forecast_tracking(f), "edits")) {
        neap_change change = {edit->string, neap_json_str(edit, "/key"), neap_json_get(edit, "from"),
                              neap_json_get(edit, "to")};
        if (!change.field || !change.key || strstr(neap_buf_text(&s->text), change.key))
            continue;
        if (!input || !change.to || strstr(input, change.key))
            say(s, phrase(f, &change));
    }
}

/* An input that has no name of its own gets that of the spec's field with its value. */
static void say_input(sentence *s, const neap_forecaster *f, const cJSON *input)
{
    NEAP_JSON_EACH (field, neap_json_get(f->p->parent, "spec")) {
        if (neap_json_equal(field, input)) {
            say(s, field->string);
            return;
        }
    }
    if (!cJSON_IsObject(input) && !cJSON_IsArray(input))
        return;
    NEAP_JSON_EACH (part, input) {
        if (part->string)
            say(s, part->string);
        else
            say_input(s, f, part);
    }
}

static const char *name_inputs(neap_forecaster *f, const neap_change *hash, const char *input)
{
    cJSON *inputs = NULL;
    sentence names = {0};
    if (input && neap_json_parse(&inputs, input, strlen(input), f->p->arena, NULL) < 0)
        inputs = neap_json_string(f->p->arena, input);
    if (inputs)
        say_input(&names, f, inputs);
    if (!names.count)
        return neap_arena_printf(f->p->arena, "%s changed", hash->field);
    return neap_arena_printf(f->p->arena, "%s changed, a hash of %s", hash->field,
                             finish(&names, f->p->arena));
}

static void explain_hash(sentence *s, neap_forecaster *f, const neap_change *hash, bool alone)
{
    const char *input = hash->to ? neap_script_hashed(f->p->script, hash->to->valuestring) : NULL;
    size_t before = s->count;
    if (input)
        say_edits(s, f, input);
    if (s->count == before && (alone || !input))
        say_edits(s, f, NULL);
    if (s->count == before)
        say(s, name_inputs(f, hash, input));
}

/* Pods and their files */

static size_t likeness(const cJSON *a, const cJSON *b)
{
    const char *x = neap_json_str(a, "/metadata/name"), *y = neap_json_str(b, "/metadata/name");
    size_t length = 0;
    while (x && y && x[length] && x[length] == y[length])
        length++;
    return neap_same(x, y) ? SIZE_MAX : length;
}

/* Its namesake, or else the one whose name ends in another hash. */
static const cJSON *counterpart(const cJSON *objects, const cJSON *object)
{
    const cJSON *found = NULL;
    NEAP_JSON_EACH (other, objects)
        if (neap_json_is(other, "/kind", "ConfigMap") && likeness(other, object) > likeness(found, object))
            found = other;
    return found;
}

static void add_files(neap_changes *changes, const cJSON *before, const cJSON *after)
{
    NEAP_JSON_EACH (object, after) {
        const cJSON *old = neap_json_is(object, "/kind", "ConfigMap") ? counterpart(before, object) : NULL;
        if (old && counterpart(after, old) == object)
            neap_changes_add(changes, neap_json_get(old, "data"), neap_json_get(object, "data"));
    }
}

static size_t say_changes(sentence *s, neap_forecaster *f, const neap_changes *changes)
{
    size_t before = s->count;
    for (const neap_change *change = changes->first; change; change = change->next)
        if (!is_hash(change))
            say(s, phrase(f, change));
    return s->count - before;
}

const char *neap_explain(neap_forecaster *f, const cJSON *before, const cJSON *after, bool partial)
{
    neap_arena *arena = f->p->arena;
    NEAP_JSON_EACH (object, neap_json_get(after, "objects")) /* it may not be returned until the Pod's turn */
        neap_mask_learn_object(neap_script_masker(f->p->script), object);
    neap_changes pod = {arena, partial}, files = {arena};
    neap_changes_add_pod(&pod, neap_json_get(before, "pod"), neap_json_get(after, "pod"));
    add_files(&files, neap_json_get(before, "objects"), neap_json_get(after, "objects"));

    sentence s = {0};
    say_changes(&s, f, &pod);
    bool explained = say_changes(&s, f, &files) > 0;
    for (const neap_change *change = explained ? NULL : pod.first; change; change = change->next)
        if (is_hash(change))
            explain_hash(&s, f, change, s.count == 0);
    if (!s.count)
        return NULL;
    const char *text = finish(&s, arena), *cause = neap_forecast_cause(f);
    return neap_forecast_mask(f, cause ? neap_arena_printf(arena, "%s (%s)", text, cause) : text);
}
