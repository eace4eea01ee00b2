/* A loaded and validated policy. */
#ifndef NEAP_POLICY_H
#define NEAP_POLICY_H

#include <neap/json.h>

typedef struct neap_component {
    const char *name;
    const size_t *after; /* indexes of earlier components */
    size_t after_count;
    bool finalizes;
    bool repairs; /* it has a `repair` function */
} neap_component;

/** An entry of `reads`. */
typedef struct neap_read_rule {
    const char *kind;     /* an id: "v1/Node" */
    const char *ns;       /* or NULL */
    const char *selector; /* as text, or NULL */
    bool watch;           /* false: only ctx:fetch reads it */
    bool optional; /* if it cannot be listed, reads find nothing and the policy is served all the same */
} neap_read_rule;

/** Immutable and counted. What its components declare is merged into `owns`, `reads` and `rbac`. */
typedef struct neap_policy {
    const char *name;
    const char *revision; /* 16 hex digits that follow from `files` */
    const cJSON *files;   /* its own Lua text by path: "policy.lua", and the modules beside it */

    const char *parent_kind;     /* an id */
    const char *parent_selector; /* as text, or NULL */
    const cJSON *crd;            /* the CustomResourceDefinition, if the policy defines its parent's kind */

    const char *const *owns; /* ids, sorted */
    size_t owns_count;
    const neap_read_rule *reads;
    size_t reads_count;
    const cJSON *rbac; /* an array of PolicyRules */

    const neap_component *components; /* each after all that it depends on, otherwise by name */
    size_t component_count;
    bool has_status;
    bool validates; /* it has `parent.validate` */
} neap_policy;

/** From a file, a folder with policy.lua, or the name of a shipped policy. */
int neap_policy_load(neap_policy **out, const char *path_or_name, neap_error *err);
/** From text, laid out as `files` above. `origin` stands for the folder in messages. */
int neap_policy_compile(neap_policy **out, const cJSON *files, const char *origin, neap_error *err);
/**
 * Adds to `files`, under "<neap>/", the built-in modules and shipped policies that they name. A policy
 * compiled from them runs these copies, so it has the same code and revision under any release of neap.
 */
void neap_policy_pin(cJSON *files, neap_arena *arena);
neap_policy *neap_policy_retain(neap_policy *policy);
void neap_policy_free(neap_policy *policy);

/** The name of the `index`th shipped policy, or NULL. */
const char *neap_policy_shipped(size_t index);
/** A built-in file of policies/, by its path there ("meta/neap.lua"), or NULL. */
const char *neap_builtin_file(const char *path);
/** The path of the `index`th of those files, or NULL. */
const char *neap_builtin_path(size_t index);

#endif
