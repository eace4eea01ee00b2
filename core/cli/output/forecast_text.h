/* A forecast, for people. */
#ifndef NEAP_CLI_OUTPUT_FORECAST_TEXT_H
#define NEAP_CLI_OUTPUT_FORECAST_TEXT_H

#include <neap/json.h>

/** Each line starts with `indent`. Prints nothing for NULL. */
void cli_forecast_print(const cJSON *forecast, const char *indent);
/** "db-0", "Deployment web": what a step of a forecast, or an entry of the history, is about. */
const char *cli_forecast_subject(const cJSON *step, neap_arena *arena);

#endif
