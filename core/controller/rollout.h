/* A policy's revisions, and moving its parents from one to the next, a few at a time. The records hold its
 * state. */
#ifndef NEAP_CONTROLLER_ROLLOUT_H
#define NEAP_CONTROLLER_ROLLOUT_H

#include "parent.h"
#include "revision.h"

/** Zeroed, with `parents` set, it has no revision. */
typedef struct neap_revisions {
    neap_parents *parents;
    neap_bound_revision *newest;

    bool staged; /* otherwise every parent is on the newest that is ready */
    size_t max_unavailable;
    bool percent;
    char *selector;
    size_t moving, waiting;
} neap_revisions;

/** Takes the revisions of the newest one's parent kind, and the settings. True if parents may have to move.
 */
bool neap_revisions_set(neap_revisions *all, const neap_rollout *rollout, bool staged,
                        const neap_revision_host *host);
/** Frees those that are no longer needed. Not from a feed's callback. */
void neap_revisions_reap(neap_revisions *all);
void neap_revisions_release(neap_revisions *all);
/** The newest that is fit, or else the newest that can serve at all, or NULL. */
neap_bound_revision *neap_revisions_current(const neap_revisions *all);

/** Reads from the parents' records which revision each is on, and which are moving. */
void neap_rollout_survey(neap_revisions *all);
/** The revision for the parent's next pass, or NULL. If it is only to be tried, `*home` is the one it is on.
 */
neap_bound_revision *neap_rollout_choose(neap_bound_revision **home, neap_revisions *all, neap_parent *p);
/** Whether a parent may stay with the revision that gave `plan` on trial. */
bool neap_rollout_admit(neap_revisions *all, neap_parent *p, const neap_bound_revision *tried,
                        const neap_plan *plan);
/** The revision that the parent is on; for one that is on none that is known, the oldest. */
neap_bound_revision *neap_rollout_home(const neap_revisions *all, const neap_parent *p);
/** After a job: notes where the parent stands, and gives a free turn to the next one. */
void neap_rollout_advance(neap_revisions *all, neap_parent *p, const neap_job_result *result);
/** Before a parent is freed. */
void neap_rollout_forget(neap_revisions *all, neap_parent *p);

#endif
