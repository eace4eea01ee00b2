/* Cron lines: minute, hour, day of the month, month and day of the week, or a word such as "@daily". */
#ifndef NEAP_BASE_CRON_H
#define NEAP_BASE_CRON_H

#include "zone.h"

#include <stdbool.h>

/** Each field has a bit for every value that it allows. Sunday is 0. */
typedef struct neap_cron {
    uint64_t minutes, hours, days, months, weekdays;
    bool either_day; /* both `days` and `weekdays` are given, and one of them is enough */
} neap_cron;

/** A line that no date matches is an error too. */
int neap_cron_parse(neap_cron *out, const char *line, neap_error *err);

/**
 * The first slot after `epoch_s`. A time that the zone's clocks skip is due when they jump, and one that they
 * repeat is due once. A line for every hour goes by the clocks as they are, so its rhythm does not change.
 */
int64_t neap_cron_next(const neap_cron *cron, const neap_zone *zone, int64_t epoch_s);

#endif
