/*
 * Running a policy's Lua for one pass, in a fresh sandbox. One script runs at a time, on one thread.
 *
 * A script cannot do I/O. When it asks a question that `answers` does not hold, the call returns NEAP_EASK
 * with the open questions in the effects, and the caller runs the pass again with the same time and seed. A
 * question is a probe (transport.h) or {"fetch": {kind, namespace?, name}}, answered by {object?} or {error}.
 */
#ifndef NEAP_SCRIPT_H
#define NEAP_SCRIPT_H

#include <neap/policy.h>
#include <neap/view.h>

/** Borrowed until neap_script_end. The JSON values other than `parent` may be NULL. */
typedef struct neap_script_input {
    neap_reader *reader; /* its arena also holds every result */
    const cJSON *parent;
    const cJSON *params;
    const cJSON *memory;
    const cJSON *answers; /* by the question's key */
    const cJSON *results; /* the last result of each action, by "<component>/<key>" */
    int64_t now_ms;       /* since 1970 */
    const uint8_t *seed;  /* 32 bytes */

    /** The parent's existing children of an owned kind, as a sorted array. */
    const cJSON *(*children)(void *arg, const neap_kind *kind);
    void *arg;

    const char *parent_id; /* for ctx.selector, or NULL */
    const cJSON *removed;  /* the uids for which ctx:removed is true */
} neap_script_input;

/** What any of the script's functions asked for. No member is NULL. */
typedef struct neap_effects {
    cJSON *questions;   /* an object: the open questions, by key */
    cJSON *conditions;  /* [{type, status: "True" | "False" | "Unknown", reason, message}] */
    cJSON *events;      /* [{type: "Normal" | "Warning", reason, message}] */
    cJSON *logs;        /* [text] */
    int64_t requeue_ms; /* the shortest asked for, or -1 */
    cJSON *gauges;      /* an object: numbers by name; may be NULL */
} neap_effects;

/** What one component's function gave. */
typedef struct neap_output {
    cJSON *objects; /* as returned, each with its `neap` table, whose keys and types have been checked */
    cJSON *waits;   /* [reason] */
    /**
     * [{key, reason, repair?, disruptive?}] with exactly one of
     *   http, exec: as in a probe
     *   patch: {kind, namespace?, name, body, type: "merge" | "json" | "strategic", subresource?}
     *   evict, delete: {kind, namespace?, name, uid?}
     */
    cJSON *acts;
    cJSON *members; /* from ctx:report, or NULL */
    bool done;      /* `finalize` returned true */
    cJSON *summary; /* from ctx:report, or NULL */
} neap_output;

typedef struct neap_script neap_script;

/** `*out` is set even on failure. After any failure only neap_script_effects and neap_script_end may follow.
 */
int neap_script_begin(neap_script **out, const neap_policy *policy, const neap_script_input *input,
                      neap_error *err);
/** NEAP_EREFUSED if `parent.validate` refuses the spec. */
int neap_script_validate(neap_script *script, neap_error *err);
int neap_script_desired(neap_output *out, neap_script *script, size_t component, bool held, neap_error *err);
/** Assumes that the component `repairs`. Leaves out the objects and actions that lack `repair = true`. */
int neap_script_repair(neap_output *out, neap_script *script, size_t component, neap_error *err);
/** Assumes that the component `finalizes`. */
int neap_script_finalize(neap_output *out, neap_script *script, size_t component, neap_error *err);
/** An object, or NULL if the policy has no `status`. */
int neap_script_status(cJSON **out, neap_script *script, neap_error *err);
/** ctx.memory as it is now, or NULL if it is empty. */
int neap_script_memory(cJSON **out, neap_script *script, neap_error *err);
const neap_effects *neap_script_effects(const neap_script *script);
void neap_script_end(neap_script *script);

/** The key under which a question is asked and answered. */
const char *neap_question_key(neap_arena *arena, const cJSON *question);

#endif
