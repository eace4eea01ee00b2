/* Sets of field paths, and the merging of objects by schema: what server-side apply is made of. */
#ifndef NEAP_SIM_APISERVER_FIELDS_H
#define NEAP_SIM_APISERVER_FIELDS_H

#include <neap/schema.h>

/** A tree of path elements, spelt as in FieldsV1. NULL is the empty set. */
typedef struct sim_fields {
    const char *key;
    bool member; /* the path itself is in the set, not only paths below it */
    struct sim_fields *child, *next;
} sim_fields;

sim_fields *sim_fields_parse(const cJSON *fields_v1, neap_arena *arena);
cJSON *sim_fields_print(const sim_fields *set, neap_arena *arena);

/** What a manager owns by applying `object`. */
sim_fields *sim_fields_applied(const cJSON *object, const neap_schema *schema, neap_arena *arena);
/** The paths that `after` adds or modifies, and those that it removes. `before` may be NULL. */
void sim_fields_compare(sim_fields **changed, sim_fields **removed, const cJSON *before, const cJSON *after,
                        const neap_schema *schema, neap_arena *arena);

/** These change `set`, share nothing with `other`, and return the result. */
sim_fields *sim_fields_add(sim_fields *set, const sim_fields *other, neap_arena *arena);
sim_fields *sim_fields_subtract(sim_fields *set, const sim_fields *other);
/** A path that is in both sets, or NULL. */
const char *sim_fields_overlap(const sim_fields *a, const sim_fields *b, neap_arena *arena);

/** Lays a copy of `patch` over `target`, merging lists by key. Null and `$patch: delete` remove. */
cJSON *sim_fields_merge(cJSON *target, const cJSON *patch, const neap_schema *schema, neap_arena *arena);
/** Removes from `object` what is in `dropped` and not in `kept`. */
void sim_fields_prune(cJSON *object, const sim_fields *dropped, const sim_fields *kept,
                      const neap_schema *schema, neap_arena *arena);

#endif
