/*
 * Server dry runs before a change, so that an object which the server will refuse stops the pass before any
 * of it is written. The first write is its own check. A pass that only creates checks each shape of object
 * just until the server has accepted one, since checking every create would double the cost of a large
 * install.
 */
#include "job.h"

#include <string.h>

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

static uint64_t *proof_of(uint64_t *shape, const job *j, const neap_step *step)
{
    *shape = shape_of(neap_mix(0, step->kind->id), step->body, step->kind->schema);
    uint64_t *proven = j->revision->proven;
    size_t size = NEAP_COUNT(j->revision->proven), home = (*shape >> 32) % size;
    for (size_t i = 0; i < 4; i++)
        if (proven[(home + i) % size] == *shape || !proven[(home + i) % size])
            return &proven[(home + i) % size];
    return &proven[home];
}

void neap_preflight_learn(job *j, const neap_step *step)
{
    uint64_t shape = 0;
    if (step->verb == NEAP_CREATE) {
        uint64_t *proof = proof_of(&shape, j, step);
        *proof = shape;
    }
}

static bool is_proven(const job *j, const neap_step *step)
{
    uint64_t shape = 0;
    const uint64_t *proof = proof_of(&shape, j, step);
    return *proof == shape;
}

bool neap_preflight_invalid(const neap_reply *reply)
{
    return reply->status == 400 || reply->status == 413 || reply->status == 422 ||
           (reply->status == 500 && strstr(reply->body, "failed to create typed patch object"));
}

static void check_next(job *j);

static void checked(job *j, const neap_reply *reply, const void *about)
{
    const neap_step *step = about;
    neap_error err = NEAP_ERROR_INIT;
    /* Any other refusal, such as a namespace that an earlier step creates, is for the real write to meet. */
    if (neap_step_check(step, reply, &err) == NEAP_OK) {
        neap_preflight_learn(j, step);
    } else if (neap_preflight_invalid(reply) && !strstr(err.message, "metadata.uid")) {
        j->repair_only = true;
        neap_job_fail(j, "InvalidObject", err.message);
    }
    check_next(j);
}

static void check_next(job *j)
{
    while (j->cursor && !j->repair_only) {
        const neap_step *step = j->cursor;
        j->cursor = step->next;
        if (!applies(step) || step->drift || (!j->revises && is_proven(j, step)))
            continue;
        neap_request request = neap_step_request(j, step, true, &j->plan_arena);
        neap_job_send(j, &request, checked, step);
        return;
    }
    j->resume(j);
}

void neap_preflight(job *j, void (*then)(job *j))
{
    const neap_step *first = NULL;
    for (const neap_step *step = j->plan->steps; step; step = step->next) {
        if (step->held || step->repair || !applies(step))
            continue;
        first = first ? first : step;
        j->revises |= step->verb == NEAP_UPDATE;
    }
    j->resume = then;
    j->cursor = first ? first->next : NULL;
    check_next(j);
}
