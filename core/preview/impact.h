/* How much one parent's plan disturbs, its held steps and the rest of its members' rollout included. */
#ifndef NEAP_PREVIEW_IMPACT_H
#define NEAP_PREVIEW_IMPACT_H

#include <neap/plan.h>

/** The Pods that a workload replaces because of a step. `check` is the step's dry run, or NULL. */
int64_t preview_impact_workload_pods(const neap_step *step, const cJSON *before, const cJSON *after,
                                     const cJSON *check);

typedef struct preview_impact {
    cJSON *restarted; /* the names of the members and bare Pods that restart */
    int64_t deleted;  /* objects that go, and are not a Pod on its way back */
} preview_impact;

preview_impact preview_impact_of(const neap_plan *plan, neap_arena *arena);

#endif
