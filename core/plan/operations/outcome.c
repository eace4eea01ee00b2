#include "outcome.h"

#include "plan/planner.h"
#include "script/policy/operations.h"

#include <string.h>

enum {
    LONGEST_SLEEP_MS = 3600 * 1000 /* timers do not follow a clock that is set */
};

const neap_step *neap_plan_operation_writes(const neap_plan *plan)
{
    return plan->code == NEAP_OK ? plan->record->operation_writes : NULL;
}

const cJSON *neap_plan_operations(const neap_plan *plan)
{
    return plan->code == NEAP_OK ? plan->record->operations : NULL;
}

int64_t neap_plan_schedule_delay(const neap_plan *plan)
{
    if (plan->code != NEAP_OK || !plan->record->next_slot_ms)
        return -1;
    int64_t delay = plan->record->next_slot_ms - plan->now_ms;
    return delay < LONGEST_SLEEP_MS ? delay : LONGEST_SLEEP_MS;
}

const char *neap_step_new_phase(const neap_step *step)
{
    if (step->key || !neap_kind_is(step->kind, "neap.dev", "Operation"))
        return NULL;
    const char *phase = neap_json_str(step->body, "/1/value/phase");
    return phase && !neap_json_is(step->live, "/status/phase", phase) ? phase : NULL;
}

const char *neap_step_operation(const neap_step *step)
{
    return neap_has_prefix(step->component, NEAP_OPERATION_COMPONENT)
               ? step->component + strlen(NEAP_OPERATION_COMPONENT)
               : "unknown";
}
