/* The process behind `neap run`: a controller with its election, its endpoints and its source of policies. */
#ifndef NEAP_CLI_COMMANDS_DAEMON_H
#define NEAP_CLI_COMMANDS_DAEMON_H

#include "cli/args/command.h"

/** Returns after SIGTERM or SIGINT, or at once if it cannot start. */
int cli_daemon_run(const cli_args *args, neap_error *err);

#endif
