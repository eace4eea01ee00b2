/* The parents that a command names as KIND[/NAME], and neap's records on them. */
#ifndef NEAP_CLI_INPUT_PARENTS_H
#define NEAP_CLI_INPUT_PARENTS_H

#include "cli/args/command.h"
#include "preview/cluster.h"

/** From the operands. `*name` is NULL if only a kind was given. */
int cli_parents_target(const char **kind, const char **name, const cli_args *args, neap_error *err);
/** Adds that object to the list; or without `name`, those that -n, -A and -l select. */
int cli_parents_read(cJSON *objects, const preview_cluster *cluster, const neap_kind *kind, const char *name,
                     const cli_args *args, neap_error *err);
/** Adds the objects of -f. */
int cli_parents_read_files(cJSON *objects, const cli_args *args, neap_error *err);

#endif
