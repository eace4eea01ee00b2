/* A pass: from a parent, a view, answers and the time to a plan. It does no I/O and changes nothing. */
#ifndef NEAP_PLAN_H
#define NEAP_PLAN_H

#include <neap/health.h>
#include <neap/script.h>

typedef enum {
    NEAP_CREATE,   /* apply `body`, unless the object exists */
    NEAP_UPDATE,   /* apply `body` */
    NEAP_ANNOTATE, /* merge-patch `body`, which holds only metadata, or a Job's TTL */
    NEAP_ADOPT,    /* likewise, to make the object ours */
    NEAP_RECREATE, /* delete, once a dry run of `body` passes; a later pass creates */
    NEAP_PRUNE,
    NEAP_DELETE, /* this and the rest are a policy's actions */
    NEAP_EVICT,
    NEAP_PATCH,
    NEAP_HTTP, /* `body` is the probe */
    NEAP_EXEC,
} neap_verb;

/** "create", "update" and so on. */
const char *neap_verb_name(neap_verb verb);

typedef struct neap_step {
    neap_verb verb;
    const char *component; /* "" if it has none any more */
    const neap_kind *kind;
    const char *ns, *name; /* `ns` is "" for a cluster-scoped object */
    const char *reason;
    const char *held;  /* if set, why the step does not run in this pass */
    const cJSON *live; /* the object as it is, or NULL */
    /**
     * May hold a Secret's values: show it only through neap_step_sides. For a deletion or an eviction, if it
     * is set, the object that is to follow: the step runs only if a dry run accepts that.
     */
    const cJSON *body;

    const char *key;         /* an action's "<component>/<key>" */
    const char *patch_type;  /* NEAP_PATCH: the content type */
    const char *subresource; /* NEAP_PATCH, or NULL */
    const char *drift;       /* the pointer of a field that someone else changed, if that is the cause */
    bool repair;             /* restores what was: allowed while held */
    bool disruptive;         /* runs alone, behind the fence */
    const char *propagation; /* of a deletion: "Background", "Foreground" or "Orphan" */
    struct neap_step *next;
    bool restarts; /* an update after which Kubernetes restarts the object's Pods */
} neap_step;

/** Whether the step deletes or disrupts something, and so needs fresh reads and the fence. */
bool neap_step_destroys(const neap_step *step);

/**
 * The two sides of a step for people: the fields that it is about as they are and as they will be, without
 * neap's bookkeeping, with keys sorted and Secrets' values masked. Either may be NULL.
 */
void neap_step_sides(cJSON **before, cJSON **after, const neap_step *step, neap_arena *arena);

typedef struct neap_component_state {
    const char *name;
    bool ready, held;
    const char *waiting;  /* why it is not ready, or NULL */
    const cJSON *members; /* the rows of ctx:report, or NULL */
    const cJSON *summary; /* its second argument, {budget?}, or NULL */
} neap_component_state;

typedef struct neap_pass {
    const neap_policy *policy;
    const neap_view *view;
    const neap_health_scripts *health; /* or NULL */
    const cJSON *parent;
    const cJSON *params, *answers, *results; /* as in neap_script_input */
    const cJSON *taken;    /* [{kind, namespace?, name}]: names at which a create found an object; or NULL */
    int64_t now_ms;        /* since 1970 */
    int64_t finished_step; /* the fence counter of an action that this process saw to its end, or 0 */
    bool armed;            /* this process has just recorded a step, and means to take it now */
    uint8_t seed[32];

    /** Once-owned kinds that cannot be watched: by id, the reason, or "" if the kind is no more. Or NULL. */
    const cJSON *unavailable;
    const char *revision; /* what to record in place of the policy's own revision, or NULL */
    bool moving;          /* a rollout has moved the parent to this revision: recorded until it is ready */
    const char *fault;    /* if set, the pass fails with this message, and only `repair` is called */
    int64_t taken_step;   /* the fence counter of a step that this process saw succeed, or 0 */

    const cJSON *defaults; /* the Policy's annotations, for a window and an approval; or NULL */
    const cJSON *upcoming; /* the record that the revision it waits to move to would write, or NULL */
} neap_pass;

/** How often a pass may run again with more answers before it counts as endless. */
#define NEAP_MAX_ROUNDS 32

/** Lives in the arena that it was built in, and borrows the pass's policy and kinds. */
typedef struct neap_plan {
    const neap_policy *policy;
    const neap_kind *parent_kind;
    const cJSON *parent;
    const char *parent_id; /* the value of NEAP_LABEL_PARENT on its children */
    int64_t now_ms;

    /**
     * NEAP_OK, or why there are no steps: NEAP_EASK for open `effects.questions`, NEAP_ENOTFOUND for
     * `missing_kinds`, and otherwise a failure that `error` describes.
     */
    neap_code code;
    const char *error;
    const cJSON *missing_kinds; /* ids of once-owned kinds that the view needs as NEAP_SOURCE_FORMER */

    neap_step *steps;     /* in order */
    const cJSON *desired; /* every child, as it is applied */
    neap_component_state *components;
    size_t component_count;
    bool ready, paused, deleting;
    const char *waiting;  /* why the parent is not ready, or NULL */
    const char *degraded; /* what needs a person, or NULL */
    const char *degraded_reason;

    neap_effects effects;
    const cJSON *events; /* those of `effects` that are new */
    const neap_read *reads;

    bool spread;         /* it has children outside its own namespace */
    const cJSON *anchor; /* to create before anything else, or NULL: see docs/reconciling.md */

    struct neap_record *record; /* for record.h */

    /**
     * NEAP_OK, or how the policy failed or refused the spec, as `error` describes. If `code` is NEAP_OK all
     * the same, this is a fallback: every component is held, and only repairs run.
     */
    neap_code failure;

    const cJSON *forecast; /* as in docs/approvals.md, or NULL if nothing is to be disturbed */
} neap_plan;

neap_plan *neap_plan_build(const neap_pass *pass, neap_arena *arena);

/** Declares a policy's kinds: fills `view->sources`, all but their stores, leaving room for `spare` more. */
int neap_view_declare(neap_view *view, const neap_policy *policy, size_t spare, neap_arena *arena,
                      neap_error *err);
/** The source through which children of `kind` are seen. */
neap_source neap_source_of_children(const neap_kind *kind, neap_source_role role);

/** The value of NEAP_LABEL_PARENT on the children of that parent: 32 hex digits. */
void neap_parent_id(char out[33], const char *policy, const neap_kind *kind, const char *ns,
                    const char *name);

#endif
