/* What a command works with: the policies that it was given, their settings, and the known kinds. */
#ifndef NEAP_PREVIEW_WORKSPACE_H
#define NEAP_PREVIEW_WORKSPACE_H

#include "cli/args/command.h"

#include <neap/health.h>
#include <neap/kind.h>
#include <neap/policy.h>

typedef struct cli_workspace {
    neap_arena *arena; /* the arguments' */
    neap_policy **policies;
    size_t policy_count;
    neap_kinds *kinds;           /* the built-in ones and the policies' own; inputs and clusters add more */
    cJSON *params;               /* from --param: an object, never NULL */
    neap_health_scripts *health; /* from --health-dir, or NULL */
    const char *ns;              /* of objects that name none */

    /** If set, asked to add a kind that is not known. NEAP_ENOTFOUND says that there is none. */
    int (*discover)(struct cli_workspace *workspace, const char *id, neap_error *err);
    void *discover_arg;
} cli_workspace;

/** Loads each operand as a POLICY. `out` needs cli_workspace_free even after a failure. */
int cli_workspace_load(cli_workspace *out, const cli_args *args, neap_error *err);
/** Likewise, for a command whose operands are not policies. */
int cli_workspace_init(cli_workspace *out, const cli_args *args, neap_error *err);
void cli_workspace_free(cli_workspace *workspace);

/** The kind `id`, discovered if need be. The error says how to make an unknown one known. */
int cli_workspace_kind(const neap_kind **out, cli_workspace *workspace, const char *id, neap_error *err);
/** Makes sure of every kind that a policy names. */
int cli_workspace_require_kinds(cli_workspace *workspace, neap_error *err);

/** Whether `object` is of the policy's parent kind and has the labels that it selects. */
bool cli_policy_serves(const neap_policy *policy, const cJSON *object);

/** Milliseconds since 1970. */
int64_t cli_wall_clock(void);

#endif
