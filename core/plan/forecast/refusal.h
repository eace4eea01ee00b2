/* Why a disruption may not begin, in the words of a plan's steps and of an Operation's message. */
#ifndef NEAP_PLAN_FORECAST_REFUSAL_H
#define NEAP_PLAN_FORECAST_REFUSAL_H

#include <neap/json.h>

#define NEAP_REFUSAL_APPROVAL "it waits for an approval"
#define NEAP_REFUSAL_WINDOW "it waits for the window"
#define NEAP_REFUSAL_INVALID "the window cannot be read"

/** Whether the Operation has stopped at a disruption, and the forecast of its parent, which may be NULL,
 * waits. */
bool neap_forecast_holds_operation(const cJSON *forecast, const cJSON *operation);

#endif
