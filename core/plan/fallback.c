/*
 * What a pass falls back on when the policy refuses the spec or fails. The pass is attempted again, held,
 * each time with less of the policy: the last accepted spec in place of the new one, `repair` in place of
 * `desired`, and at last nothing in place of `repair`.
 */
#include "planner.h"

#include <string.h>

enum {
    MAX_ACCEPTED = 64 << 10, /* bytes of JSON: it must fit among the parent's annotations */
    MAX_WITH_DESIRED = 4,    /* attempts; each has the script's whole time limit */
    MAX_ATTEMPTS = 16,
};

static bool keeps_accepted(const neap_policy *policy)
{
    for (size_t i = 0; i < policy->component_count; i++)
        if (policy->components[i].repairs)
            return true;
    return policy->validates && policy->crd;
}

/* A component that did not run cannot say again what the record knows of its objects. */
static void carry_over(planner *p, const char *key)
{
    struct neap_record *record = p->plan->record;
    cJSON *entries = neap_json_copy(p->arena, neap_json_get(record->stored, key));
    if (!cJSON_IsObject(entries))
        return;
    const cJSON *news = neap_json_get(record->next, key);
    neap_json_set(p->arena, record->next, key,
                  news ? neap_json_merge_patch(p->arena, entries, news) : entries);
}

void neap_fallback_record(planner *p)
{
    struct neap_record *record = p->plan->record;
    const cJSON *spec = neap_json_get(p->parent, "spec");
    if (p->fallback->cause.code) {
        spec = neap_json_get(record->stored, "accepted");
        carry_over(p, "once");
        carry_over(p, "taken");
    }
    if (spec && keeps_accepted(p->pass->policy) &&
        strlen(neap_json_text(p->arena, spec, NEAP_JSON_COMPACT)) <= MAX_ACCEPTED)
        neap_json_set(p->arena, record->next, "accepted", neap_json_copy(p->arena, spec));
}

/* False if none is stored, or the schema no longer admits it. */
static bool use_accepted(fallback *f, const planner *p)
{
    const cJSON *current = p->parent;
    cJSON *spec = neap_json_copy(p->arena, neap_json_get(p->plan->record->stored, "accepted"));
    if (!cJSON_IsObject(spec) || !keeps_accepted(p->pass->policy))
        return false;
    const cJSON *schema = neap_json_at(p->plan->parent_kind->openapi, "/properties/spec");
    neap_error err = NEAP_ERROR_INIT;
    int line = 0;
    if (schema && !neap_json_equal(spec, neap_json_get(current, "spec")) &&
        neap_openapi_admit(spec, schema, "spec", &line, p->arena, &err) < 0)
        return false;
    cJSON *parent = neap_json_copy(p->arena, current);
    neap_json_set(p->arena, parent, "spec", spec);
    f->parent = parent;
    /* A record in an annotation can be written by whoever writes the spec, so it is checked like one. */
    f->skips_validate = p->pass->policy->crd != NULL;
    return true;
}

static void demote(fallback *f, const neap_policy *policy, size_t index)
{
    bool untried = f->calls[index] == CALL_DESIRED && policy->components[index].repairs;
    f->calls[index] = untried ? CALL_REPAIR : CALL_NOTHING;
}

static void only_repair(fallback *f, const neap_policy *policy)
{
    f->skips_validate = true;
    for (size_t i = 0; i < policy->component_count; i++)
        if (f->calls[i] == CALL_DESIRED)
            demote(f, policy, i);
}

static void leave_out_culprit(fallback *f, const planner *p)
{
    switch (p->stage) {
    case STAGE_PREPARE:
    case STAGE_VALIDATE:
    case STAGE_OPERATION:
        only_repair(f, p->pass->policy);
        break;
    case STAGE_COMPONENT:
        demote(f, p->pass->policy, p->component);
        break;
    case STAGE_STATUS:
        f->skips_status = true;
        break;
    case STAGE_MEMORY:
        f->skips_memory = true;
        break;
    }
}

/* An error that came with a new spec is likely to leave with it. */
static void retreat_first(fallback *f, const planner *p)
{
    bool blames_spec = f->cause.code == NEAP_EREFUSED || p->stage == STAGE_VALIDATE;
    if (!use_accepted(f, p)) {
        if (blames_spec)
            only_repair(f, p->pass->policy);
        else
            leave_out_culprit(f, p);
    } else if (!blames_spec &&
               neap_json_equal(neap_json_get(f->parent, "spec"), neap_json_get(p->parent, "spec"))) {
        leave_out_culprit(f, p);
    }
}

static bool has_run_before(const planner *p)
{
    return (p->slots && p->slots->live) || neap_json_get(p->plan->record->stored, "components");
}

static bool calls_anything(const fallback *f, const neap_policy *policy)
{
    for (size_t i = 0; i < policy->component_count; i++)
        if (f->calls[i] != CALL_NOTHING)
            return true;
    return false;
}

bool neap_fallback_retreat(fallback *f, const planner *p, const neap_error *err)
{
    const neap_policy *policy = p->pass->policy;
    if (p->stage == STAGE_PREPARE || p->plan->deleting || !has_run_before(p) || ++f->attempts == MAX_ATTEMPTS)
        return false;
    if (f->attempts == 1) {
        f->cause = *err;
        retreat_first(f, p);
    } else if (err->code == NEAP_ERUNAWAY && f->ran_away) {
        return false;
    } else {
        leave_out_culprit(f, p);
    }
    f->ran_away |= err->code == NEAP_ERUNAWAY;
    f->skips_status |= f->ran_away;
    if (f->ran_away || f->attempts == MAX_WITH_DESIRED)
        only_repair(f, policy);
    return calls_anything(f, policy);
}

bool neap_fallback_doubts_spec(const planner *p)
{
    const cJSON *accepted = neap_json_get(p->plan->record->stored, "accepted");
    return accepted && !p->fallback->parent && !neap_json_equal(accepted, neap_json_get(p->parent, "spec"));
}

bool neap_fallback_revert(fallback *f, const planner *p, const neap_error *err)
{
    return p->plan->deleting && (err->code == NEAP_EREFUSED || err->code == NEAP_EPOLICY) &&
           neap_fallback_doubts_spec(p) && use_accepted(f, p);
}

const char *neap_fallback_hold(const fallback *f)
{
    if (!f->cause.code)
        return NULL;
    return f->cause.code == NEAP_EREFUSED ? "the spec is refused, so neap only repairs"
                                          : "the policy has failed, so neap only repairs";
}
