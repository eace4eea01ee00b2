/* From a command's flags to a simulation. */
#ifndef NEAP_CLI_INPUT_SIMULATION_H
#define NEAP_CLI_INPUT_SIMULATION_H

#include "workspace.h"

#include <neap/sim.h>

typedef struct cli_simulation {
    preview_workspace workspace;
    neap_module **models;
    neap_scenario scenario;
    neap_simulation setup;
} cli_simulation;

/** From the operands, -f, --live, --then and --scenario. `out` needs cli_simulation_free even after a
 * failure. */
int cli_simulation_load(cli_simulation *out, const cli_args *args, neap_error *err);
void cli_simulation_free(cli_simulation *simulation);

#endif
