/* `neap check --against OLD`. */
#ifndef NEAP_CLI_AGAINST_AGAINST_H
#define NEAP_CLI_AGAINST_AGAINST_H

#include "cli/args/command.h"
#include "findings.h"
#include "preview/cluster.h"

/**
 * Compares the workspace's one policy with that of --against, over the parents of --live or -f, or else over
 * a sample. `*parents` says in words which those were. The workspace learns the kinds that the inputs define.
 */
int cli_against(cli_findings *findings, const char **parents, preview_workspace *workspace,
                preview_cluster *cluster, const cli_args *args, neap_error *err);

#endif
