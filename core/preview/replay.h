/* Comparing the plans that a snapshot gives with the real ones. */
#ifndef NEAP_PREVIEW_REPLAY_H
#define NEAP_PREVIEW_REPLAY_H

#include "secrets.h"

/**
 * Where the children that the two plans want differ, a policy has derived something from a secret: a hash, a
 * URL. Teaches the masker to replace it by what the stand-in gives. False if there was nothing to learn.
 */
bool preview_replay_learn(neap_masker *masker, const preview_job *real, const preview_job *replayed,
                          neap_arena *arena);

/** Adds a sentence to `doubts` for each way in which the replayed plan is wrong. `replayed` may be NULL. */
void preview_replay_judge(cJSON *doubts, const preview_job *real, const preview_job *replayed,
                          neap_arena *arena);

#endif
