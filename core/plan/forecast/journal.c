/*
 * From steps to the history. An entry is stored before its step is sent, and enters the history once the step
 * has had its effect, so a crash neither loses nor invents one. The fence carries the entries of its own
 * steps. The others wait among the record's `intents`.
 */
#include "plan/history.h"
#include "state.h"

#include <string.h>

enum {
    MAX_REASON = 200
};

static bool is_fulfilled(const planner *p, const cJSON *intent)
{
    const char *key = neap_json_str(intent, "/object"), *applied = neap_json_str(intent, "/applied");
    const char *action = neap_json_str(intent, "/action");
    if (!key)
        return action && neap_json_true(neap_json_get(p->pass->results, action), "/ok");
    const slot *at = NULL;
    HASH_FIND_STR(p->slots, key, at);
    const cJSON *live = at ? at->live : NULL;
    if (applied)
        return neap_same(neap_annotation(live, NEAP_ANNOTATION_APPLIED), applied);
    return !live || neap_json_at(live, "/metadata/deletionTimestamp");
}

void neap_journal_settle(neap_forecaster *f)
{
    planner *p = f->p;
    struct neap_record *record = p->plan->record;
    neap_json_set(p->arena, record->next, "history",
                  neap_json_copy(p->arena, neap_json_get(record->stored, "history")));
    NEAP_JSON_EACH (intent, neap_json_get(record->stored, "intents"))
        if (is_fulfilled(p, intent))
            neap_history_append(record->next, neap_json_get(intent, "entry"), neap_planner_now(p), p->arena);
}

static const disruption *announced(const neap_forecaster *f, const neap_step *step)
{
    for (const disruption *d = step->repair ? NULL : f->first; d; d = d->next) {
        bool namesake = step->live && !d->step && !d->unlisted && neap_same(d->kind, step->kind->name) &&
                        neap_same(d->name, step->name);
        if (d->step == step || namesake)
            return d;
    }
    return NULL;
}

static cJSON *entry_of(neap_forecaster *f, const neap_step *step, const disruption *d, const char *id)
{
    neap_arena *arena = f->p->arena;
    cJSON *entry = neap_json_object(arena);
    const char *verb = !step->live ? "act" : step->verb == NEAP_PRUNE ? "delete" : neap_verb_name(step->verb);
    neap_json_set_str(arena, entry, "verb", d ? d->verb : verb);
    neap_json_set_str(arena, entry, "kind", step->kind->name);
    neap_json_set_str(arena, entry, "namespace",
                      *step->ns && !neap_same(step->ns, f->p->ns) ? step->ns : NULL);
    neap_json_set_str(arena, entry, "name", step->name);
    neap_json_set(arena, entry, "reason",
                  neap_json_bytes(arena, step->reason, strnlen(step->reason, MAX_REASON)));
    neap_json_set_str(arena, entry, "from", d ? d->from : NULL);
    neap_json_set_str(arena, entry, "forecast", step->repair ? NULL : id);
    if (step->repair) {
        neap_json_set(arena, entry, "repair", neap_json_bool(arena, true));
    } else if (neap_is_approved(f, id)) {
        neap_json_set(arena, entry, "approved", neap_json_bool(arena, true));
        const char *who = neap_approver(f, id);
        neap_json_set(arena, entry, "approvedBy",
                      who ? neap_json_bytes(arena, who, strnlen(who, MAX_REASON)) : NULL);
    }
    return entry;
}

static cJSON *intent_of(const planner *p, const neap_step *step, cJSON *entry)
{
    cJSON *intent = neap_json_object(p->arena);
    neap_json_set(p->arena, intent, "entry", entry);
    neap_json_set_str(p->arena, intent, "action", step->key);
    if (!step->key)
        neap_json_set_str(p->arena, intent, "object",
                          neap_slot_make(p, step->kind, step->ns, step->name).key);
    if (step->verb == NEAP_UPDATE)
        neap_json_set_str(p->arena, intent, "applied", neap_annotation(step->body, NEAP_ANNOTATION_APPLIED));
    return intent;
}

void neap_journal_prepare(neap_forecaster *f, const char *id)
{
    planner *p = f->p;
    struct neap_record *record = p->plan->record;
    for (const neap_step *step = p->plan->steps; step; step = step->next) {
        if (step->held || !step->disruptive || neap_step_is_scratch(step) ||
            neap_kind_is(step->kind, "batch", "Job"))
            continue;
        neap_history_note *note = NEAP_NEW(p->arena, neap_history_note, 1);
        *note = (neap_history_note){step, entry_of(f, step, announced(f, step), id), record->notes};
        record->notes = note;
    }
    cJSON *intents = f->first ? neap_json_array(p->arena) : NULL;
    for (const disruption *d = f->first; d && neap_json_count(intents) < NEAP_HISTORY_LENGTH; d = d->next)
        if (d->step && !d->step->held && !d->step->disruptive && !d->minor)
            neap_json_push(intents, intent_of(p, d->step, entry_of(f, d->step, d, id)));
    if (neap_json_first(intents))
        neap_json_set(p->arena, record->next, "intents", intents);
}
