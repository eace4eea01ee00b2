/* The objects that `neap new --from` was given, and what it decides about them. */
#ifndef NEAP_CLI_SCAFFOLD_RELEASE_H
#define NEAP_CLI_SCAFFOLD_RELEASE_H

#include "cli/args/command.h"
#include "preview/workspace.h"

/** In the order in which they are rolled out. */
typedef enum {
    STAGE_NAMESPACES,
    STAGE_CRDS,
    STAGE_CONFIG,
    STAGE_SECRETS,
    STAGE_PRE_HOOK,
    STAGE_WORKLOADS,
    STAGE_RESOURCES,
    STAGE_POST_HOOK,
    STAGE_UNUSED,
} release_stage;

typedef struct release_object {
    cJSON *object;
    const neap_kind *kind;
    const char *name, *ns; /* `ns` is NULL unless the object names one */
    const char *place;     /* "file:line" */
    const char *hook;      /* when Helm or Argo CD runs it, or NULL */
    bool install_only;     /* a hook that no upgrade runs */
    bool guessed;          /* its kind is neither built in nor defined among the objects */
    release_stage stage;
    const char *component;
    size_t position; /* in the input */
} release_object;

typedef struct cli_release {
    const char *name, *kind, *api_version; /* of the policy, and of its parent */
    bool cluster_scoped, without_secrets;
    const char *ns; /* of the sample parent, or NULL */
    release_object *objects;
    size_t count, used; /* once they are in order, the first `used` are children */
    cJSON *guesses;     /* stand-in CRDs */
    cJSON *settings;    /* the parent's spec, with the values that the objects had */
    neap_arena *arena;
} cli_release;

#define RELEASE_EACH(item, release)                                                                          \
    for (release_object * (item) = (release)->objects; (item) < (release)->objects + (release)->used;        \
         (item)++)

/** Reads and checks the objects, and drops what a server has added to them. */
int cli_release_read(cli_release *release, preview_workspace *workspace, cli_strings paths, neap_error *err);
/** Gives each object a component, and sorts them. */
void cli_release_order(cli_release *release);
/** Gives objects the directives under which adopting and changing them is safe. */
void cli_release_direct(cli_release *release);
/** Makes the objects templates: escapes their text, and moves images and replicas into `settings`. */
void cli_release_parametrise(cli_release *release);

const char *cli_release_annotation(const release_object *item, const char *key);
/** Whether it is a Secret or a ConfigMap with something in it. */
bool cli_release_has_data(const release_object *item);
/** The JSON pointer to the spec of its Pods, or NULL if it runs none. */
const char *cli_release_pod_spec(const release_object *item);

#endif
