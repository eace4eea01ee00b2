#include "cli/args/command.h"

const cli_command *const cli_commands[] = {
    &cli_plan_command,
    &cli_render_command,
    &cli_simulate_command,
    &cli_run_command,
    &cli_manifests_command,
    &cli_status_command,
    &cli_check_command,
    &cli_new_command,
    &cli_completion_command,
    &cli_man_command,
    NULL,
};
