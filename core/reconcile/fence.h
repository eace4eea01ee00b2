/*
 * The fence, behind which every step that deletes or disrupts waits. Such a step takes two jobs. The first
 * records it under the parent's resourceVersion, which proves that the parent was current, and has the cache
 * catch up with fresh reads. The second plans anew, with new probes, and acts only if it comes to the very
 * same step.
 *
 * Only fence.c touches this state. What the record says, and when a recorded step is settled, is planned in
 * plan/fence.c.
 */
#ifndef NEAP_RECONCILE_FENCE_H
#define NEAP_RECONCILE_FENCE_H

#include "stage.h"

#include <neap/plan.h>

/** One parent's. Zeroed, nothing is behind it. */
typedef struct neap_fence {
    uint64_t armed;                    /* a digest of the steps that the next job may take */
    int64_t finished_step, taken_step; /* as in neap_pass */

    /* Of the job that runs. */
    uint64_t offered;      /* what the previous job armed */
    const neap_step *step; /* the chosen one, or NULL */
    int64_t counter;       /* the record's, if no attempt but ours can be on its way; else 0 */
} neap_fence;

/** For a new job: takes over what the previous one armed, and tells the pass. */
void neap_fence_begin(neap_fence *fence, neap_pass *pass);
bool neap_fence_is_armed(const neap_fence *fence);
/** For when the fresh reads have failed, or have grown old. */
void neap_fence_disarm(neap_fence *fence);

neap_stage neap_stage_fence(neap_work *w);
neap_stage neap_stage_raise(neap_work *w);
neap_stage neap_stage_verify(neap_work *w);

/** In the stage EVICT: the next step that may pass, or NULL. */
const neap_step *neap_fence_next(neap_fence *fence);
/** Takes a definite answer to a step. */
void neap_fence_settle(neap_fence *fence, const neap_plan *plan, const neap_step *step, bool succeeded);

#endif
