#include "pause.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
    YEAR = 365 * DAY,
    LATENESS = 4 /* what falls due in a skip is late by a quarter of the quiet before it, at most */
};

static double seconds_in(const char *text)
{
    static const char letters[] = "smhdy";
    static const int units[] = {1, MINUTE, HOUR, DAY, YEAR};
    double total = *text ? 0 : -1;
    for (char *end; *text; text = end + 1) {
        double count = (double)strtoull(text, &end, 10);
        const char *unit = *end ? strchr(letters, *end) : NULL;
        if (!isdigit((unsigned char)*text) || !unit)
            return -1;
        total += count * units[unit - letters];
    }
    return total;
}

int64_t sim_pause_ms(const cJSON *value)
{
    double seconds = cJSON_IsNumber(value) ? value->valuedouble : -1;
    if (cJSON_IsString(value))
        seconds = seconds_in(value->valuestring);
    return seconds >= 0 && seconds <= 100.0 * YEAR ? (int64_t)(seconds * 1000) : -1;
}

int64_t sim_pause_skip_ms(int64_t length_ms, int64_t quiet_ms)
{
    const int64_t day_ms = DAY * INT64_C(1000);
    if (length_ms <= 7 * day_ms || quiet_ms < MINUTE * INT64_C(1000))
        return 0;
    return quiet_ms / LATENESS < day_ms ? quiet_ms / LATENESS : day_ms;
}
