/* Help, made from the table of commands. */
#ifndef NEAP_CLI_ARGS_HELP_H
#define NEAP_CLI_ARGS_HELP_H

#include "command.h"

/** The program as a whole: it has a summary, a usage, a description and examples. */
extern const cli_command cli_program;

void cli_help_program(const cli_command *const *commands);
void cli_help_command(const cli_command *command, neap_arena *arena);

/** What stands for a flag's value: its choices or its placeholder. NULL for a switch. */
const char *cli_flag_placeholder(const cli_flag *flag);

#endif
