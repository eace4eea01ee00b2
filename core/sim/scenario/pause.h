/* The step `wait`, whose length is a number of seconds or a text such as "90d". */
#ifndef NEAP_SIM_SCENARIO_PAUSE_H
#define NEAP_SIM_SCENARIO_PAUSE_H

#include <neap/json.h>

/** Negative unless `value` is such a length, of at most 100 years. */
int64_t sim_pause_ms(const cJSON *value);
/** How much may be skipped of a wait of `length_ms`, now that nothing has been written for `quiet_ms`. */
int64_t sim_pause_skip_ms(int64_t length_ms, int64_t quiet_ms);

#endif
