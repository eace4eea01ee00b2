#include "actions.h"

#include "base/breaker.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    FIRST_PAUSE_MS = 1000,
    LONGEST_PAUSE_MS = 30 * 1000,
    MAX_YIELDED_JOBS = 6, /* in case the other work has no end either */
};

typedef struct action {
    struct action *next;
    uint64_t target;
    char *result; /* JSON */
    unsigned attempts;
    int64_t due_ms;
    bool yields;
    char key[];
} action;

static uint64_t target_of(const neap_step *step)
{
    uint64_t digest = neap_mix(neap_mix(step->verb, step->kind->id), step->ns);
    return neap_mix(neap_mix(digest, step->name), neap_json_str(step->live, "/metadata/uid"));
}

static bool is_about(const action *a, const neap_step *step)
{
    return step->key && strcmp(a->key, step->key) == 0 && a->target == target_of(step);
}

static action *find(const neap_actions *actions, const neap_step *step)
{
    action *a = actions->first;
    while (a && !is_about(a, step))
        a = a->next;
    return a;
}

cJSON *neap_actions_results(const neap_actions *actions, neap_arena *arena)
{
    cJSON *results = actions->first ? neap_json_object(arena) : NULL;
    for (const action *a = actions->first; a; a = a->next) {
        cJSON *result = NULL;
        if (neap_json_parse(&result, a->result, strlen(a->result), arena, NULL) == NEAP_OK)
            neap_json_set(arena, results, a->key, result);
    }
    return results;
}

void neap_actions_retain(neap_actions *actions, const neap_step *steps)
{
    for (action **link = &actions->first; *link;) {
        action *a = *link;
        const neap_step *step = steps;
        while (step && !is_about(a, step))
            step = step->next;
        if (step) {
            link = &a->next;
            continue;
        }
        *link = a->next;
        free(a->result);
        free(a);
    }
}

int64_t neap_actions_delay(const neap_actions *actions, const neap_step *step, int64_t now_ms)
{
    const action *a = find(actions, step);
    int64_t delay = a ? a->due_ms - now_ms : 0;
    return delay > 0 ? delay : a && a->yields;
}

void neap_actions_end_job(neap_actions *actions, bool acted, bool reported)
{
    actions->idle_jobs = acted ? 0 : actions->idle_jobs + (actions->idle_jobs < MAX_YIELDED_JOBS);
    if (acted || (!reported && actions->idle_jobs < MAX_YIELDED_JOBS))
        return;
    for (action *a = actions->first; a; a = a->next)
        a->yields = false;
}

unsigned neap_actions_record(neap_actions *actions, const neap_step *step, const cJSON *result,
                             int64_t now_ms)
{
    action *a = find(actions, step);
    if (!a) {
        a = neap_alloc(sizeof *a + strlen(step->key) + 1);
        memcpy(a->key, step->key, strlen(step->key) + 1);
        a->target = target_of(step);
        LL_PREPEND(actions->first, a);
    }
    neap_buf text = NEAP_BUF_INIT;
    neap_json_print(&text, result, NEAP_JSON_COMPACT);
    free(a->result);
    a->result = text.data;
    a->yields = true;
    a->due_ms = now_ms + neap_backoff(++a->attempts, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    return a->attempts;
}
