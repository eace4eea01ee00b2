/* The fields in which two values differ, named as people know them. */
#ifndef NEAP_PLAN_FORECAST_FIELDS_H
#define NEAP_PLAN_FORECAST_FIELDS_H

#include <neap/json.h>

typedef struct neap_change {
    const char *field;      /* "resources.limits.memory" */
    const char *key;        /* its last part */
    const cJSON *from, *to; /* NULL where it is absent */
    bool guarded;           /* passwords are often kept there */
    struct neap_change *next;
} neap_change;

/** Set `arena`, and zero the rest. */
typedef struct neap_changes {
    neap_arena *arena;
    bool partial; /* the earlier values are live ones, with defaults: only fields of the later ones count */
    neap_change *first, *last;
} neap_changes;

/** Also looks into strings that hold JSON, or lines of settings. */
void neap_changes_add(neap_changes *changes, const cJSON *before, const cJSON *after);
/** For two Pods or templates. The first container's fields go by their own names, such as "image". */
void neap_changes_add_pod(neap_changes *changes, const cJSON *before, const cJSON *after);

#endif
