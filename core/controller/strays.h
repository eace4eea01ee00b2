/* Parents that left a policy's selection while nobody watched, and may still have its finalizer. */
#ifndef NEAP_CONTROLLER_STRAYS_H
#define NEAP_CONTROLLER_STRAYS_H

#include "parent.h"

/** Wakes the parents that children in `view` name and `parents` lacks. `ns` is the one served, or NULL. */
void neap_strays_wake(neap_parents *parents, const neap_view *view, const char *ns);

#endif
