/* Annotations by which a person asks for something. */
#ifndef NEAP_BASE_ANNOTATION_H
#define NEAP_BASE_ANNOTATION_H

#include <neap/json.h>

/** Whether `value` is "false", "no", "off" or "0", in any letter case and with any space around it. */
bool neap_means_no(const char *value);

/** The value of the annotation, or NULL if `object` lacks it or it means no. */
const char *neap_asked(const cJSON *object, const char *key);

/** Those of a Policy's annotations that are defaults for its parents, or NULL if there are none. */
cJSON *neap_defaults_among(const cJSON *annotations, neap_arena *arena);

#endif
