/* A pass that can wait for its answers and go on, in place of being planned again. */
#ifndef NEAP_PLAN_WAITING_H
#define NEAP_PLAN_WAITING_H

#include <neap/plan.h>

typedef struct neap_patience {
    /**
     * Gets a plan with only the questions, the reads so far and the basis. True once the pass's `answers`
     * have grown by theirs; false to have the pass end with NEAP_EASK.
     */
    bool (*wait)(const neap_plan *interim);
    void (*give_way)(void); /* as in neap_waiter */
} neap_patience;

/** As neap_plan_build. `patience` may be NULL. */
neap_plan *neap_plan_build_waiting(const neap_pass *pass, const neap_patience *patience, neap_arena *arena);

#endif
