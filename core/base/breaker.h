/* Notices the same thing being done again and again. Its size is fixed: a collision only forgets a count. */
#ifndef NEAP_BASE_BREAKER_H
#define NEAP_BASE_BREAKER_H

#include <stdint.h>

typedef struct neap_breaker {
    struct neap_breaker_entry {
        uint64_t key;
        int64_t last_ms;
        unsigned count;
    } entries[1024];
} neap_breaker;

/** Mixes `text`, which may be NULL, into a key; start from 0. Never stored, so any good hash would do. */
uint64_t neap_mix(uint64_t key, const char *text);

/**
 * 0 if it may be done now, which counts as doing it; otherwise how long to wait. The first `free` times in a
 * row cost nothing. After that the wait doubles from a second to five minutes, until a quiet spell.
 */
int64_t neap_breaker_admit(neap_breaker *breaker, uint64_t key, unsigned free, int64_t now_ms);

/** `first_ms` for the first failure, doubled for each further one, and never over `limit_ms`. */
int64_t neap_backoff(unsigned failures, int64_t first_ms, int64_t limit_ms);

#endif
