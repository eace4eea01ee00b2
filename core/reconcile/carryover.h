/* What one job leaves for its parent's next. Only jobs write it. */
#ifndef NEAP_RECONCILE_CARRYOVER_H
#define NEAP_RECONCILE_CARRYOVER_H

#include "actions.h"
#include "fence.h"
#include "pass/memo.h"

/** Zeroed, no job has run. */
typedef struct neap_carryover {
    uint64_t uid;  /* a digest of the parent's */
    char seen[24]; /* the last resourceVersion of the parent that a job has read or written */
    neap_fence fence;
    neap_actions actions;
    neap_memo memo;
    char *taken; /* as in neap_pass, as text */

    uint64_t last_error;         /* a digest of the one last reported */
    uint64_t logged;             /* a digest of the steps that a dry run last logged */
    int64_t wrote_ms;            /* when a child was last written */
    int64_t acting_ms;           /* since when actions have run with no status in between, or 0 */
    int64_t stalled_ms;          /* since when every job has had a transient failure, or 0 */
    uint8_t failures, conflicts; /* jobs in a row that ended so */
    bool refused;                /* the server refused a step of the last job */
    bool anchored;               /* the anchor exists, though the record may not say so yet */
} neap_carryover;

/** A parent of the same name and another uid has nothing to do with its namesake's actions. */
void neap_carryover_check_uid(neap_carryover *carryover, const char *uid);
/** Adds a name at which a create found an object. */
void neap_carryover_add_taken(neap_carryover *carryover, const neap_step *step);
const cJSON *neap_carryover_taken(const neap_carryover *carryover, neap_arena *arena);
void neap_carryover_clear_taken(neap_carryover *carryover);
void neap_carryover_release(neap_carryover *carryover);

#endif
