/* The value of the annotation neap.dev/window, such as "Sat,Sun 02:00-05:00 Europe/Berlin". */
#ifndef NEAP_PLAN_FORECAST_WINDOW_H
#define NEAP_PLAN_FORECAST_WINDOW_H

#include <neap/error.h>

#include <stdint.h>

/** `now_s` if the window is open then, or else when it next opens. The error names what cannot be read. */
int neap_window_opening(int64_t *out, const char *text, int64_t now_s, neap_error *err);

#endif
