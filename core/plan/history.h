/*
 * The latest disruptions of a parent. The record keeps them as one text of JSON, which a pass at rest copies
 * and never parses.
 */
#ifndef NEAP_PLAN_HISTORY_H
#define NEAP_PLAN_HISTORY_H

#include <neap/plan.h>

enum {
    NEAP_HISTORY_LENGTH = 40
};

/** The entry that a step of the fence will have. */
typedef struct neap_history_note {
    const neap_step *step;
    const cJSON *entry;
    const struct neap_history_note *next;
} neap_history_note;

/** A list, the oldest first. It is empty if the record has none that can be read. */
cJSON *neap_history_of(const cJSON *record, neap_arena *arena);
/** Adds a copy of `entry`, which may be NULL, with the time `now_ms` unless it has one. */
void neap_history_append(cJSON *record, const cJSON *entry, int64_t now_ms, neap_arena *arena);

#endif
