/* What a preview works with: the policies that it was given, their settings, and the known kinds. */
#ifndef NEAP_PREVIEW_WORKSPACE_H
#define NEAP_PREVIEW_WORKSPACE_H

#include <neap/health.h>
#include <neap/kind.h>
#include <neap/policy.h>

/** Tells the user something, as printf would. */
typedef void preview_say_fn(const char *format, ...) NEAP_PRINTF(1, 2);

typedef struct preview_workspace {
    neap_arena *arena; /* outlives the workspace */
    neap_policy **policies;
    size_t policy_count;
    neap_kinds *kinds;           /* the built-in ones and the policies' own; inputs and clusters add more */
    cJSON *params;               /* from --param: an object, never NULL */
    neap_health_scripts *health; /* from --health-dir, or NULL */
    const char *ns;              /* of objects that name none */

    preview_say_fn *warn, *progress;

    /** If set, asked to add a kind that is not known. NEAP_ENOTFOUND says that there is none. */
    int (*discover)(struct preview_workspace *workspace, const char *id, neap_error *err);
    void *discover_arg;

    cJSON *defaults; /* by policy name: the window and the approval on its Policy object; or NULL */
} preview_workspace;

void preview_workspace_free(preview_workspace *workspace);

/** The kind `id`, discovered if need be. The error says how to make an unknown one known. */
int preview_workspace_kind(const neap_kind **out, preview_workspace *workspace, const char *id,
                           neap_error *err);
/** Makes sure of every kind that a policy names. */
int preview_workspace_require_kinds(preview_workspace *workspace, neap_error *err);

/** Takes the defaults from a Policy object's annotations, unless that policy has some already. */
void preview_workspace_learn_defaults(preview_workspace *workspace, const char *name,
                                      const cJSON *annotations);

/** Whether `object` is of the policy's parent kind and has the labels that it selects. */
bool preview_policy_serves(const neap_policy *policy, const cJSON *object);

/** Milliseconds since 1970. */
int64_t preview_wall_clock(void);

#endif
