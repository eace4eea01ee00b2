/*
 * A snapshot is a document that holds all that the passes of one `plan --live` depended on:
 *
 *   apiVersion: neap.dev/v1, kind: Snapshot, version, time, seed, params, defaults,
 *   policies: {NAME: revision}, kinds: [description], parents: [object], objects: [object],
 *   answers: {KEY: answer}, checks: {STEP: check}, doubts: [text]
 */
#ifndef NEAP_PREVIEW_SNAPSHOT_H
#define NEAP_PREVIEW_SNAPSHOT_H

#include "inputs.h"

#define PREVIEW_SNAPSHOT_VERSION 1

bool preview_is_snapshot(const cJSON *object);

/** Checks a snapshot, registers its kinds, adds its objects to `inputs` and its params to the workspace. */
int preview_snapshot_load(preview_inputs *inputs, preview_workspace *workspace, const cJSON *snapshot,
                          const char *file, neap_error *err);

/** The key of an answer in a snapshot, from the question's own. It tells nothing of what was asked. */
const char *preview_snapshot_answer_key(neap_arena *arena, const neap_policy *policy, const cJSON *parent,
                                        const char *key);

/** Says what a replay is known to get wrong. */
void preview_snapshot_warn(const preview_workspace *workspace, const cJSON *snapshot);

/** How a snapshot holds a kind that is not built in. */
cJSON *preview_snapshot_kind(const neap_kind *kind, neap_arena *arena);

#endif
