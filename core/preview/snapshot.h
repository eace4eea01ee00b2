/*
 * A snapshot is a document that holds all that the passes of one `plan --live` depended on:
 *
 *   apiVersion: neap.dev/v1, kind: Snapshot, version, time, seed, params,
 *   policies: {NAME: revision}, kinds: [description], parents: [object], objects: [object],
 *   answers: {KEY: answer}, checks: {STEP: check}, doubts: [text]
 */
#ifndef NEAP_PREVIEW_SNAPSHOT_H
#define NEAP_PREVIEW_SNAPSHOT_H

#include "cli/input/files.h"
#include "cli/input/inputs.h"

#define CLI_SNAPSHOT_VERSION 1

bool cli_is_snapshot(const cJSON *object);

/** Checks a snapshot, registers its kinds, adds its objects to `inputs` and its params to the workspace. */
int cli_snapshot_load(cli_inputs *inputs, cli_workspace *workspace, const cli_entry *entry, neap_error *err);

/** The key of an answer in a snapshot, from the question's own. It tells nothing of what was asked. */
const char *cli_snapshot_answer_key(neap_arena *arena, const neap_policy *policy, const cJSON *parent,
                                    const char *key);

/** Says what a replay is known to get wrong. */
void cli_snapshot_warn(const cJSON *snapshot);

/** How a snapshot holds a kind that is not built in. */
cJSON *cli_snapshot_kind(const neap_kind *kind, neap_arena *arena);

#endif
