/* What a plan rests on, beyond the fields of its pass, the parent's children and `plan->reads`. */
#ifndef NEAP_PLAN_BASIS_H
#define NEAP_PLAN_BASIS_H

#include <neap/plan.h>

typedef struct neap_basis {
    /** Until this time the same inputs give the same plan. 0 if it used the clock or chance. */
    int64_t steady_until_ms;
    neap_read *glances; /* reads of the cache whose changes call for no pass */
    bool partial;       /* it has read more than is known here */
} neap_basis;

const neap_basis *neap_plan_basis(const neap_plan *plan);

#endif
