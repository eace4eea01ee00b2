#include "summary.h"

#include "kube/schema/operation.h"
#include "plan/operations/outcome.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

const char *const neap_member_conditions[NEAP_CONDITION_COUNT] = {
    "serving", "starting", "failing", "silent", "stranded", "terminating", "gone"};

static void set_reason(char **place, const char *reason)
{
    free(*place);
    *place = neap_strdup(reason);
}

/* NULL unless the condition of that type is false. */
static const cJSON *find_false(const cJSON *conditions, const char *type)
{
    NEAP_JSON_EACH (condition, conditions)
        if (neap_json_is(condition, "/type", type))
            return neap_json_is(condition, "/status", "False") ? condition : NULL;
    return NULL;
}

static void count_member(neap_member_counts *counts, const cJSON *row)
{
    for (size_t i = 0; i < NEAP_CONDITION_COUNT; i++)
        counts->by_condition[i] += neap_json_is(row, "/condition", neap_member_conditions[i]);
    counts->primaries += neap_json_true(row, "/primary");
    counts->draining += neap_json_true(row, "/draining");
}

static void drop_gauges(neap_summary *summary)
{
    for (neap_gauge *gauge; (gauge = summary->gauges); free(gauge))
        summary->gauges = gauge->next;
}

static void note_gauges(neap_summary *summary, const cJSON *values)
{
    drop_gauges(summary);
    NEAP_JSON_EACH (value, values) {
        size_t size = strlen(value->string) + 1;
        neap_gauge *gauge = neap_alloc(sizeof *gauge + size);
        *gauge = (neap_gauge){summary->gauges, value->valuedouble};
        memcpy(gauge->name, value->string, size);
        summary->gauges = gauge;
    }
}

void neap_summary_note_plan(neap_summary *summary, const neap_plan *plan)
{
    if (plan->code == NEAP_OK || neap_json_first(plan->effects.gauges))
        note_gauges(summary, plan->effects.gauges);
    if (plan->code != NEAP_OK)
        return;
    summary->members = (neap_member_counts){0};
    for (size_t i = 0; i < plan->component_count; i++) {
        NEAP_JSON_EACH (row, plan->components[i].members)
            count_member(&summary->members, row);
        summary->members.closed_budgets += neap_json_is(plan->components[i].summary, "/budget", "closed");
    }
    NEAP_JSON_EACH (row, neap_plan_operations(plan))
        summary->members.operations += !neap_phase_is_final(neap_json_str(row, "/phase"));
    set_reason(&summary->deferred, neap_json_str(plan->forecast, "/waiting/reason"));
    summary->pending_restarts = (uint32_t)neap_json_int(plan->forecast, "/restarts", 0);
    set_reason(&summary->unavailable,
               neap_json_str(find_false(plan->effects.conditions, "Available"), "/reason"));
}

/* The condition remembers across a restart. */
static int64_t start_of_wait(const neap_plan *plan)
{
    const cJSON *ready = find_false(neap_json_at(plan->parent, "/status/conditions"), "Ready");
    const char *text = neap_json_str(ready, "/lastTransitionTime");
    int64_t since = 0;
    return text && neap_time_parse(&since, text) && since > 0 && since < plan->now_ms ? since : plan->now_ms;
}

void neap_summary_note_status(neap_summary *summary, const neap_plan *plan, bool ready, const char *degraded)
{
    set_reason(&summary->degraded, degraded);
    if (ready || !summary->waiting_since)
        summary->waiting_since = ready ? 0 : start_of_wait(plan);
}

void neap_summary_release(neap_summary *summary)
{
    drop_gauges(summary);
    free(summary->degraded);
    free(summary->unavailable);
    free(summary->deferred);
}

void neap_member_counts_add(neap_member_counts *total, const neap_member_counts *more)
{
    for (size_t i = 0; i < NEAP_CONDITION_COUNT; i++)
        total->by_condition[i] += more->by_condition[i];
    total->primaries += more->primaries;
    total->operations += more->operations;
    total->draining += more->draining;
    total->closed_budgets += more->closed_budgets;
}
