/*
 * Server dry runs before a change, so that an object which the server will refuse stops the pass before any
 * of it is written. The first write is its own check. A pass that only creates checks each shape of object
 * just until the server has accepted one, since checking every create would double the cost of a large
 * install.
 */
#ifndef NEAP_RECONCILE_PREFLIGHT_H
#define NEAP_RECONCILE_PREFLIGHT_H

#include "stage.h"

#include <neap/plan.h>

/** Shapes of objects that the server has accepted from one revision of a policy. Zeroed, there are none. */
typedef struct neap_shapes {
    uint64_t digests[32];
} neap_shapes;

/** Notes that the server has accepted the step. */
void neap_shapes_learn(neap_shapes *shapes, const neap_step *step);

typedef struct neap_preflight {
    const neap_step *cursor;
    bool revises; /* the plan changes objects that exist */
} neap_preflight;

neap_preflight neap_preflight_begin(const neap_plan *plan);
neap_stage neap_stage_preflight(neap_work *w, neap_preflight *preflight);

#endif
