/*
 * Evicting or deleting a Pod that others keep writing to, as Patroni does in every round.
 *
 * A removal names the Pod's resourceVersion, so any write makes it fail. An eviction fails only after it has
 * been charged to the disruption budget, which then refuses another for two minutes. So if the change was one
 * that cannot matter, the removal is completed at once, by a deletion that names the new version.
 */
#ifndef NEAP_RECONCILE_EVICT_H
#define NEAP_RECONCILE_EVICT_H

#include "work.h"

/** Sends a step that evicts or deletes a Pod. `replied` gets the step with the Pod as it was last read. */
void neap_remove_pod(neap_work *w, const neap_step *step, neap_replied_fn *replied);

#endif
