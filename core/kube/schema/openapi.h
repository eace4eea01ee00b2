/* The rules of an OpenAPI schema that concern one value, apart from its children. */
#ifndef NEAP_KUBE_SCHEMA_OPENAPI_H
#define NEAP_KUBE_SCHEMA_OPENAPI_H

#include "place.h"

/** Type, enum, bounds, pattern, format, required fields, and uniqueness in sets and keyed lists. */
int neap_openapi_check(const cJSON *value, const cJSON *openapi, const neap_place *place, neap_fault fault);

/** These two hold for whatever they cannot judge: the API server has the last word. */
bool neap_openapi_matches(const char *pattern, const cJSON *string);
bool neap_openapi_has_format(const char *format, const char *text);

#endif
