/* A policy's `operations` and `schedules`: what it declares, and calling them. */
#ifndef NEAP_SCRIPT_POLICY_OPERATIONS_H
#define NEAP_SCRIPT_POLICY_OPERATIONS_H

#include <neap/script.h>

/** Then the operation's name: it stands in place of a component's name for its objects and actions. */
#define NEAP_OPERATION_COMPONENT "operation."

/** {name: {args, description?, destructive?, component?}}, sorted; NULL if the policy has none. */
const cJSON *neap_policy_operations(const neap_policy *policy);

/**
 * Fills ctx.operations from `running`: {name: {name, id, args, state?, started, schedule?}}. What the script
 * then says of each is added there: `phase` once it has ended, `message` and `result`.
 */
int neap_script_offer_operations(neap_script *script, cJSON *running, neap_error *err);
/** Calls the `run` of one of those, unless it has ended, and brings its `state` up to date. */
int neap_script_operation(neap_output *out, neap_script *script, const char *name, neap_error *err);

/** {name: {cron, timeZone?, operation, args?}} as they are for this parent; NULL if the policy has none. */
int neap_script_schedules(cJSON **out, neap_script *script, neap_error *err);

#endif
