/*
 * A Policy's revisions, as ControllerRevisions named <stem><number>. They are only created and deleted: going
 * back to an earlier source stores it again under the next number, so two writers collide on the name.
 */
#ifndef NEAP_CATALOG_HISTORY_H
#define NEAP_CATALOG_HISTORY_H

#include "catalog.h"

void neap_history_read(entry *e);
/** The newest stored revision that loads, or NULL. */
const policy_version *neap_history_newest(const entry *e);
/** Whether that is the Policy's spec. */
bool neap_history_current(const entry *e);
/** Stores the spec if it is new, or else drops a revision that no parent is on. */
void neap_history_keep(entry *e);

#endif
