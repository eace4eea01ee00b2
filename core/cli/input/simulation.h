/* From a command's flags to a simulation. */
#ifndef NEAP_CLI_INPUT_SIMULATION_H
#define NEAP_CLI_INPUT_SIMULATION_H

#include "inputs.h"

#include <neap/sim.h>

typedef struct cli_simulation {
    preview_workspace workspace;
    neap_module **models;
    neap_scenario scenario;
    cJSON *existing;
    neap_simulation setup;
} cli_simulation;

/** From the operands, -f, --live, --then and --scenario. `out` needs cli_simulation_free even after a
 * failure. */
int cli_simulation_load(cli_simulation *out, const cli_args *args, neap_error *err);
/** The same in two parts, for objects that no flag names: the policies and their models, then a first step.
 */
int cli_simulation_init(cli_simulation *out, const cli_args *args, neap_error *err);
void cli_simulation_begin(cli_simulation *simulation, const preview_inputs *inputs);
void cli_simulation_free(cli_simulation *simulation);

#endif
