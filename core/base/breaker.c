#include "breaker.h"

#include <neap/arena.h>

enum {
    QUIET_MS = 30 * 1000,
    LONGEST_MS = 300 * 1000,
};

uint64_t neap_mix(uint64_t key, const char *text)
{
    const uint64_t prime = 0x100000001B3; /* FNV-1a */
    key ^= 0xCBF29CE484222325;
    for (; text && *text; text++)
        key = (key ^ (unsigned char)*text) * prime;
    return (key ^ (key >> 32)) * prime;
}

int64_t neap_breaker_admit(neap_breaker *breaker, uint64_t key, unsigned free, int64_t now_ms)
{
    struct neap_breaker_entry *entry = &breaker->entries[(key >> 32) % NEAP_COUNT(breaker->entries)];
    int64_t pause = entry->count < free ? 0 : neap_backoff(entry->count - free + 1, 1000, LONGEST_MS);
    if (entry->key != key || now_ms > entry->last_ms + pause + QUIET_MS)
        *entry = (struct neap_breaker_entry){.key = key};
    else if (now_ms < entry->last_ms + pause)
        return entry->last_ms + pause - now_ms;
    entry->last_ms = now_ms;
    entry->count++;
    return 0;
}

int64_t neap_backoff(unsigned failures, int64_t first_ms, int64_t limit_ms)
{
    int64_t delay = first_ms;
    for (; failures > 1 && delay < limit_ms; failures--)
        delay *= 2;
    return delay < limit_ms ? delay : limit_ms;
}
