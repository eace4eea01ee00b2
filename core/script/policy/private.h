/* Telling files that lie beside a policy for its author's use only. */
#ifndef NEAP_SCRIPT_POLICY_PRIVATE_H
#define NEAP_SCRIPT_POLICY_PRIVATE_H

#include <stddef.h>

/**
 * What makes the file private, as in "a Secret"; or NULL. A Secret whose values are all still to be filled in
 * is not. `parent_kind` is an id, or NULL if sample inputs do not count.
 */
const char *neap_private_part(const char *text, size_t length, const char *parent_kind);

#endif
