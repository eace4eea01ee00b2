/*
 * Local time in a named zone, from the system's zone data: $TZDIR, or /usr/share/zoneinfo.
 *
 * A local time is what the zone's clocks show, in seconds since they showed 1970-01-01 00:00. So gmtime_r and
 * timegm convert it to and from a date.
 */
#ifndef NEAP_BASE_ZONE_H
#define NEAP_BASE_ZONE_H

#include <neap/error.h>

#include <stdint.h>

typedef struct neap_zone neap_zone;

/**
 * The zone of a name such as "Europe/Berlin"; "UTC" needs no data. NEAP_EINVALID if there is none. Its file
 * is read once, and `*out` lasts as long as the process. Not for use from several threads.
 */
int neap_zone_find(const neap_zone **out, const char *name, neap_error *err);

/** The local time at `epoch_s`. */
int64_t neap_zone_local(const neap_zone *zone, int64_t epoch_s);

/**
 * The first moment at which the clocks show `local_s` or later. A time that they show twice is its first
 * occurrence, and one that they skip is the moment at which they jump.
 */
int64_t neap_zone_epoch(const neap_zone *zone, int64_t local_s);

#endif
