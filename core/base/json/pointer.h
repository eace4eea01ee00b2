/* The steps of a JSON pointer. */
#ifndef NEAP_BASE_JSON_POINTER_H
#define NEAP_BASE_JSON_POINTER_H

#include <neap/json.h>

/** The node that holds the pointer's target, or NULL. `*step` gets the last step, still escaped. */
cJSON *neap_pointer_parent(const char **step, const cJSON *node, const char *pointer);
/** `step` ends at the next slash, or with the text. */
cJSON *neap_pointer_child(const cJSON *parent, const char *step);
char *neap_pointer_key(neap_arena *arena, const char *step);
bool neap_pointer_index(size_t *index, const char *step);

#endif
