/* Whether a disruption may begin now, by the window and the approval. */
#include "plan/history.h"
#include "refusal.h"
#include "state.h"
#include "window.h"

#include <string.h>
#include <strings.h>

#define SPACE " \t\r\n"

enum {
    LONGEST_SLEEP_MS = 3600 * 1000 /* timers do not follow a clock that is set */
};

/* The parent's own value stands even if it asks for nothing. */
static const char *setting(const neap_forecaster *f, const char *key)
{
    const char *value = neap_annotation(f->p->pass->parent, key);
    return value ? value : neap_json_str(neap_json_get(f->p->pass->defaults, key), "");
}

static bool is_word(const char *value, const char *word)
{
    value += strspn(value, SPACE);
    size_t length = strlen(word);
    return strncasecmp(value, word, length) == 0 && !value[length + strspn(value + length, SPACE)];
}

static void read_approval(rules *out, const char *value, neap_arena *arena)
{
    if (!value || neap_means_no(value) || is_word(value, "none"))
        return;
    out->approval = is_word(value, "primary") ? APPROVAL_PRIMARY : APPROVAL_ALL;
    if (out->approval == APPROVAL_ALL && !is_word(value, "all"))
        out->doubt = neap_arena_printf(
            arena, NEAP_ANNOTATION_APPROVAL " must be all, primary or none; \"%s\" is taken to mean all",
            value);
}

static void read_window(rules *out, const char *value, int64_t now_ms, neap_arena *arena)
{
    if (!value || neap_means_no(value) || is_word(value, "always"))
        return;
    neap_error err = NEAP_ERROR_INIT;
    int64_t opening = 0;
    out->window = value;
    if (neap_window_opening(&opening, value, now_ms / 1000, &err) < 0)
        out->invalid = neap_arena_printf(arena,
                                         NEAP_ANNOTATION_WINDOW " \"%s\" cannot be read: %s. Write it like "
                                                                "\"Sat,Sun 02:00-05:00 Europe/Berlin\"",
                                         value, err.message);
    else if (opening > now_ms / 1000)
        out->opening_ms = opening * 1000;
}

const rules *neap_rules_of(neap_forecaster *f)
{
    if (f->rules)
        return f->rules;
    rules *found = NEAP_NEW(f->p->arena, rules, 1);
    read_approval(found, setting(f, NEAP_ANNOTATION_APPROVAL), f->p->arena);
    read_window(found, setting(f, NEAP_ANNOTATION_WINDOW), f->p->pass->now_ms, f->p->arena);
    return f->rules = found;
}

void neap_heed_window(neap_forecaster *f)
{
    const rules *r = neap_rules_of(f);
    if (!r->window || r->invalid)
        return;
    if (!r->opening_ms || neap_planner_reached(f->p, r->opening_ms))
        neap_planner_now(f->p); /* it is open, and will close */
    neap_planner_requeue(f->p, LONGEST_SLEEP_MS);
}

const cJSON *neap_forecast_earlier(const neap_forecaster *f, const char *key)
{
    return neap_json_get(f->p->assumed ? f->p->assumed : f->p->plan->record->stored, key);
}

neap_digest neap_short_key(const char *text)
{
    neap_digest key = neap_digest_of(text, strlen(text));
    key.hex[KEY_LENGTH] = '\0';
    return key;
}

bool neap_has_key(const char *keys, const neap_digest *key)
{
    for (size_t at = 0, length = keys ? strlen(keys) : 0; at + KEY_LENGTH <= length; at += KEY_LENGTH)
        if (memcmp(keys + at, key->hex, KEY_LENGTH) == 0)
            return true;
    return false;
}

neap_digest neap_disruption_key(const disruption *d, neap_arena *arena)
{
    return neap_short_key(neap_arena_printf(arena, "%s\n%s\n%s", d->component, d->verb, d->target));
}

bool neap_forecast_covers(const neap_forecaster *f, const disruption *d)
{
    const cJSON *tracking = neap_forecast_earlier(f, "tracking");
    const char *keys = neap_json_str(tracking, "/keys");
    if (!keys) /* there were too many to keep, so the end of the pass compares them all at once */
        return neap_json_get(tracking, "digest") != NULL;
    neap_digest key = neap_disruption_key(d, f->p->arena);
    return neap_has_key(keys, &key);
}

static bool lists(const char *ids, const char *id)
{
    for (size_t length; ids && *(ids += strspn(ids, SPACE ",")); ids += length) {
        length = strcspn(ids, SPACE ",");
        if (length == strlen(id) && strncasecmp(ids, id, length) == 0)
            return true;
    }
    return false;
}

bool neap_is_approved(const neap_forecaster *f, const char *id)
{
    const neap_pass *pass = f->p->pass;
    return id && (lists(neap_annotation(pass->parent, NEAP_ANNOTATION_APPROVED), id) ||
                  lists(neap_json_str(neap_json_get(pass->defaults, NEAP_ANNOTATION_APPROVED), ""), id));
}

const char *neap_approver(const neap_forecaster *f, const char *id)
{
    const char *value = neap_annotation(f->p->pass->parent, NEAP_ANNOTATION_APPROVED_BY);
    const char *colon = value ? strchr(value, ':') : NULL;
    return colon && lists(neap_arena_strndup(f->p->arena, value, (size_t)(colon - value)), id) ? colon + 1
                                                                                               : NULL;
}

static bool undoes(neap_forecaster *f, const disruption *d)
{
    if (!f->history)
        f->history = neap_history_of(f->p->plan->record->stored, f->p->arena);
    NEAP_JSON_EACH (entry, f->history)
        if (neap_json_is(entry, "/name", d->name) && neap_json_is(entry, "/from", d->target))
            return true;
    return false;
}

bool neap_is_exempt(neap_forecaster *f, const disruption *d)
{
    return d->begun || (d->broken && undoes(f, d));
}

bool neap_needs_approval(neap_forecaster *f, const disruption *d)
{
    approval_mode mode = neap_rules_of(f)->approval;
    return mode == APPROVAL_ALL || (mode == APPROVAL_PRIMARY && d->primary);
}

const char *neap_refusal_for(neap_forecaster *f, const disruption *d)
{
    const rules *r = neap_rules_of(f);
    if ((!r->approval && !r->window) || neap_is_exempt(f, d))
        return NULL;
    if (r->invalid)
        return NEAP_REFUSAL_INVALID;
    neap_heed_window(f);
    const char *id = neap_json_str(neap_forecast_earlier(f, "forecast"), "/id");
    if (neap_needs_approval(f, d) && !(neap_is_approved(f, id) && neap_forecast_covers(f, d)))
        return NEAP_REFUSAL_APPROVAL;
    return r->opening_ms ? NEAP_REFUSAL_WINDOW : NULL;
}

const char *neap_refusal_before(const neap_forecaster *f, size_t component)
{
    if (component == f->p->plan->component_count)
        return NULL;
    const neap_component *declared = &f->p->pass->policy->components[component];
    for (size_t i = 0; i < declared->after_count; i++)
        if (f->components[declared->after[i]].refusal)
            return f->components[declared->after[i]].refusal;
    return NULL;
}

disruption *neap_forecast_add(neap_forecaster *f, disruption d)
{
    disruption *added = NEAP_NEW(f->p->arena, disruption, 1);
    *added = d;
    *(f->last ? &f->last->next : &f->first) = added;
    return f->last = added;
}
