#include "preflight.h"

#include "kube/api/refusal.h"
#include "request.h"
#include "work.h"

static bool applies(const neap_step *step)
{
    return step->verb == NEAP_CREATE || step->verb == NEAP_UPDATE;
}

/* Members and nesting, without values or the keys of maps. */
static uint64_t shape_of(uint64_t digest, const cJSON *node, const neap_schema *schema)
{
    if (neap_schema_type_of(schema) == NEAP_SCHEMA_MAP)
        return digest;
    NEAP_JSON_EACH (item, node)
        digest = shape_of(neap_mix(digest, item->string), item,
                          cJSON_IsArray(node) ? neap_schema_items(schema)
                                              : neap_schema_field(schema, item->string));
    return digest;
}

static uint64_t *proof_of(uint64_t *shape, neap_shapes *shapes, const neap_step *step)
{
    *shape = shape_of(neap_mix(0, step->kind->id), step->body, step->kind->schema);
    uint64_t *proven = shapes->digests;
    size_t size = NEAP_COUNT(shapes->digests), home = (*shape >> 32) % size;
    for (size_t i = 0; i < 4; i++)
        if (proven[(home + i) % size] == *shape || !proven[(home + i) % size])
            return &proven[(home + i) % size];
    return &proven[home];
}

void neap_shapes_learn(neap_shapes *shapes, const neap_step *step)
{
    uint64_t shape = 0;
    if (step->verb == NEAP_CREATE) {
        uint64_t *proof = proof_of(&shape, shapes, step);
        *proof = shape;
    }
}

static bool is_proven(neap_shapes *shapes, const neap_step *step)
{
    uint64_t shape = 0;
    const uint64_t *proof = proof_of(&shape, shapes, step);
    return *proof == shape;
}

static void checked(neap_work *w, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_error err = NEAP_ERROR_INIT;
    /* Any other refusal, such as a namespace that an earlier step creates, is for the real write to meet. */
    if (neap_step_check(step, reply, &err) == NEAP_OK) {
        neap_shapes_learn(w->shapes, step);
    } else if (neap_refusal_of(reply) == NEAP_REFUSAL_INVALID) {
        w->repair_only = true;
        neap_work_fail(w, "InvalidObject", err.message);
    }
}

neap_stage neap_stage_preflight(neap_work *w, neap_preflight *preflight)
{
    while (preflight->cursor && !w->repair_only) {
        const neap_step *step = preflight->cursor;
        preflight->cursor = step->next;
        if (!applies(step) || step->drift || (!preflight->revises && is_proven(w->shapes, step)))
            continue;
        neap_calls_send(&w->calls, neap_step_request(w->of.policy, step, true, &w->plan_arena), checked,
                        step);
        return NEAP_STAGE_PREFLIGHT;
    }
    return NEAP_STAGE_ANCHOR;
}

neap_preflight neap_preflight_begin(const neap_plan *plan)
{
    const neap_step *first = NULL;
    bool revises = false;
    for (const neap_step *step = plan->steps; step; step = step->next) {
        if (step->held || step->repair || !applies(step))
            continue;
        first = first ? first : step;
        revises |= step->verb == NEAP_UPDATE;
    }
    return (neap_preflight){first ? first->next : NULL, revises};
}
