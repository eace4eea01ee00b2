/* Kinds that a command learns from files, and not from a cluster or its inputs. */
#ifndef NEAP_CLI_INPUT_SCHEMAS_H
#define NEAP_CLI_INPUT_SCHEMAS_H

#include "cli/args/command.h"
#include "preview/workspace.h"

/** In a policy's folder: CRDs of other people's kinds, for commands that have no cluster. */
#define CLI_KINDS_FILE ".neap/kinds.yaml"

/** From each --schema. */
int cli_schemas_load(preview_workspace *workspace, const cli_args *args, neap_error *err);
/** From CLI_KINDS_FILE, if the policy at `path` has one. Kinds that are known stay as they are. */
int cli_schemas_load_beside(preview_workspace *workspace, const char *path, neap_error *err);
/** Likewise from the CRDs among the files that the policies carry. */
void cli_schemas_load_carried(preview_workspace *workspace);

#endif
