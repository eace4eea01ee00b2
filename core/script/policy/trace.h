/* Finding out which of a policy's hooks are ever called. */
#ifndef NEAP_SCRIPT_POLICY_TRACE_H
#define NEAP_SCRIPT_POLICY_TRACE_H

#include <neap/policy.h>

/** A function in the `hooks` of a component. */
typedef struct neap_hook {
    const char *name;     /* "component.hook" */
    const void *function; /* the same in every pass, since each starts from a copy of one heap */
    bool *called;         /* for the tracer to point somewhere */
    struct neap_hook *next;
} neap_hook;

/** Lists the hooks by name, in `arena`. */
int neap_policy_hooks(neap_hook **out, const neap_policy *policy, neap_arena *arena, neap_error *err);
/** From now on each pass of the policy sets `*called` of the hooks that it calls. NULL ends that. */
void neap_policy_trace(neap_policy *policy, const neap_hook *hooks);
/** For a pass that is about to start. */
struct neap_sandbox;
void neap_trace_attach(struct neap_sandbox *sandbox, const neap_hook *hooks);

#endif
