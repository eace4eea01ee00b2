/* What answers ctx:permits, ctx:forecast and ctx:changes. The values have been checked, and outlive the pass.
 */
#ifndef NEAP_SCRIPT_BINDINGS_FORECAST_H
#define NEAP_SCRIPT_BINDINGS_FORECAST_H

#include <neap/json.h>

typedef struct neap_forecast_host {
    /** Why that disruption of the present component may not begin now, or NULL. */
    const char *(*refuse)(void *arg, const cJSON *disruption);
    void (*announce)(void *arg, const cJSON *disruptions);
    /** What differs between two {pod, objects?} and why, or NULL. With `partial` the first Pod is a live one.
     */
    const char *(*explain)(void *arg, const cJSON *before, const cJSON *after, bool partial);
} neap_forecast_host;

#endif
