/* Whether a policy runs commands in Pods, and whether it may. */
#ifndef NEAP_SCRIPT_POLICY_EXEC_H
#define NEAP_SCRIPT_POLICY_EXEC_H

#include <neap/policy.h>

/** "file:line" of a `ctx:exec`, or of an `exec = { pod = ... }`, in the policy's own text; or NULL. */
const char *neap_policy_finds_exec(const neap_policy *policy, neap_arena *arena);
/** Whether its `rbac` grants `get` and `create` on pods/exec. */
bool neap_policy_may_exec(const neap_policy *policy);

#endif
