/* What the planner's forecast and a script need of each other. */
#ifndef NEAP_SCRIPT_POLICY_FORECAST_H
#define NEAP_SCRIPT_POLICY_FORECAST_H

#include "base/mask.h"
#include "script/bindings/forecast.h"

#include <neap/script.h>

/** Without a host, as in a teardown, everything is permitted. */
void neap_script_set_forecast_host(neap_script *script, const neap_forecast_host *host, void *arg);
/** It knows the secrets that the script has seen so far. */
neap_masker *neap_script_masker(neap_script *script);
/** The JSON text of which neap.hash has given `hash`, or a longer one, in this pass. NULL if it was not kept.
 */
const char *neap_script_hashed(const neap_script *script, const char *hash);

#endif
