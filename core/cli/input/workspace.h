/* From a command's operands and flags to a workspace. */
#ifndef NEAP_CLI_INPUT_WORKSPACE_H
#define NEAP_CLI_INPUT_WORKSPACE_H

#include "cli/args/command.h"
#include "preview/workspace.h"

/** Loads each operand as a POLICY. `out` needs preview_workspace_free even after a failure. */
int cli_workspace_load(preview_workspace *out, const cli_args *args, neap_error *err);
/** Likewise, for a command whose operands are not policies. */
int cli_workspace_init(preview_workspace *out, const cli_args *args, neap_error *err);
/** One policy, with the modules of --lib. */
int cli_policy_load(neap_policy **out, const cli_args *args, const char *path_or_name, neap_error *err);

#endif
