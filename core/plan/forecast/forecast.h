/*
 * The forecast: the disruptions that a parent has ahead, and whether they may begin. docs/approvals.md has
 * the rules. The member library announces its own and asks before it acts; all others are found among the
 * steps.
 */
#ifndef NEAP_PLAN_FORECAST_FORECAST_H
#define NEAP_PLAN_FORECAST_FORECAST_H

#include "plan/planner.h"

/** Once the script has begun. */
void neap_forecast_begin(planner *p);
/** After each component. */
void neap_forecast_component(planner *p, size_t index);
/** Before an operation's function is called; and once its steps are planned, which gives why they wait, or
 * NULL. */
void neap_forecast_enter_operation(planner *p, const char *component);
const char *neap_forecast_leave_operation(planner *p);
/** When all steps are known. It makes the next record's forecast and history. */
void neap_forecast_end(planner *p);

/**
 * A policy asks before the forecast is complete, and is answered by the stored one. If that turns out to be
 * another, and either is approved, the pass must be attempted again: this then gives what to assume.
 */
const cJSON *neap_forecast_revised(const planner *p);

#endif
