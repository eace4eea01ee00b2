/* neap new --from: a policy over objects that exist as YAML. */
#ifndef NEAP_CLI_SCAFFOLD_FROM_H
#define NEAP_CLI_SCAFFOLD_FROM_H

#include "cli/args/command.h"
#include "cli/output/templates.h"

/** The files of the policy `name`, whose parent is a `kind`, ended by a zeroed one. They need no filling in.
 */
int cli_scaffold_from(const cli_template **out, const char *name, const char *kind, const cli_args *args,
                      neap_error *err);

#endif
