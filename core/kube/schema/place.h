/* Where in an object a check has got to. Places are on the stack, and cost nothing until a check fails. */
#ifndef NEAP_KUBE_SCHEMA_PLACE_H
#define NEAP_KUBE_SCHEMA_PLACE_H

#include <neap/schema.h>

typedef struct neap_place {
    const struct neap_place *parent; /* NULL at the top, where `key` is a ready-made path or NULL */
    const char *key;                 /* NULL for an element of a list */
    size_t index;
    int line;
} neap_place;

/** Where a failure goes. Either may be NULL. */
typedef struct neap_fault {
    neap_error *err;
    int *line;
} neap_fault;

static inline neap_place neap_place_of(const neap_place *parent, const cJSON *container, const cJSON *child,
                                       size_t index)
{
    return (neap_place){parent, container->type == cJSON_Object ? child->string : NULL, index,
                        child->valueint};
}

/** Fails with NEAP_EINVALID and "<path>: <cause>". */
int neap_place_fail(const neap_place *place, neap_fault fault, const char *format, ...) NEAP_PRINTF(3, 4);
/** `expected` is such as "a string". */
int neap_place_fail_type(const neap_place *place, neap_fault fault, const char *expected, const cJSON *found);
int neap_place_fail_unknown(const neap_place *place, neap_fault fault, const char *const *known,
                            size_t count);

/** As neap_schema_conform, for a value inside another. */
int neap_schema_conform_at(cJSON *value, const neap_schema *schema, bool strict, const neap_place *place,
                           neap_fault fault);

#endif
