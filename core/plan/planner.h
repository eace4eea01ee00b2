/* The state of one pass, shared by the files that each decide a part of its plan. */
#ifndef NEAP_PLAN_PLANNER_H
#define NEAP_PLAN_PLANNER_H

#include "base/annotation.h"
#include "basis.h"
#include "waiting.h"

#include <neap/fields.h>
#include <neap/format.h>
#include <neap/record.h>
#include <neap/text.h>

/* The table of slots lives in the pass's arena; `p` is the planner wherever one is added. */
#define uthash_malloc(size) neap_arena_alloc(p->arena, size)
#define uthash_free(block, size)
#include <uthash.h>

/* What the record says of an object that is made only once. */
#define LIFE_CREATED "created"
#define LIFE_DONE "done"

typedef enum {
    UPDATE_APPLY,
    UPDATE_MANUAL,
    UPDATE_ONCE,
} update_mode;

/** An object that the policy returned, checked and normalised, with its directives. */
typedef struct child {
    cJSON *object;
    neap_digest hash;
    size_t component;
    update_mode update;
    bool keep, adopt, orphan, repair;
    const char *protect;
    const cJSON *recreate, *ignore, *ready;
} child;

/** A name at which there is a child, or should be one. */
typedef struct slot {
    const char *key; /* group/Kind/namespace/name */
    const neap_kind *kind;
    const char *ns, *name;
    const cJSON *live; /* ours, or NULL */
    child *desired;    /* or NULL */
    bool restored;     /* `live` has the marks of the namespace that it was restored from */
    bool foreign;      /* the name is, or may be, taken by an object that is not ours */
    const char *once;  /* what the next record says of a `once` object, or NULL */
    UT_hash_handle hh;
} slot;

/** What the pass has learnt about one component, beyond its neap_component_state. */
typedef struct progress {
    const char *held;         /* why, or NULL */
    const char *blocked;      /* why one of its objects cannot be as it should, or NULL */
    const neap_source *lacks; /* of a kind that it needs and the cluster does not have, or NULL */
    bool unchanged;           /* its desired state is the one last applied */
    bool pending;             /* it has objects to write */
    bool waits;               /* it called ctx:wait, or an action of its own is open */
    bool only_waits;          /* nothing keeps it from being ready but a window or an approval */
    neap_output output;
} progress;

/** The part of a plan from which the parent's writes are made. */
struct neap_record {
    const cJSON *stored;  /* never NULL */
    cJSON *next;          /* NULL if the pass failed, and the record stays as it is */
    const cJSON *status;  /* the policy's own fields, or NULL */
    const char *misspelt; /* about the first misspelt key on the parent or a child, or NULL */
    bool keeps_status;    /* `status` could not be called, so the fields that it last gave stay */
    bool finalizer;       /* the parent should have ours */
    cJSON *operations;    /* these three: see operations/outcome.h */
    neap_step *operation_writes;
    int64_t next_slot_ms;
    bool untouchable; /* nothing may be written to the parent */
    neap_basis basis;

    const char *invalid_rule;              /* why its window or approval cannot be read, or NULL */
    const struct neap_history_note *notes; /* for its disruptive steps */
};

typedef enum {
    CALL_DESIRED,
    CALL_REPAIR,
    CALL_NOTHING,
} component_call;

/** How much of the policy an attempt calls. It starts zeroed, which is all of it. */
typedef struct fallback {
    neap_error cause;      /* why the first attempt failed; its code is NEAP_OK until then */
    const cJSON *parent;   /* with the last accepted spec, or NULL */
    component_call *calls; /* by component */
    bool skips_validate, skips_status, skips_memory;
    bool ran_away;
    cJSON *failed_operations;     /* the error of each one that is not called again, by its key; or NULL */
    const char *failed_schedules; /* likewise */
    int attempts;                 /* that have failed */
} fallback;

typedef enum {
    STAGE_PREPARE,
    STAGE_VALIDATE,
    STAGE_COMPONENT,
    STAGE_OPERATION,
    STAGE_STATUS,
    STAGE_MEMORY,
} attempt_stage;

typedef struct neap_forecaster neap_forecaster;

/** One attempt at a pass. */
typedef struct planner {
    const neap_pass *pass;
    neap_arena *arena;
    neap_plan *plan;
    neap_reader reader;
    neap_script *script;
    const neap_patience *patience; /* or NULL */
    const fallback *fallback;
    neap_forecaster *forecaster; /* NULL in a teardown */
    const cJSON *assumed;        /* see neap_forecast_revised */
    attempt_stage stage;         /* how far it has come, and in which component */
    size_t component;

    const cJSON *parent; /* the pass's, with the defaults of a spec that was left out */
    const char *ns, *name,
        *uid; /* the parent's; `ns` is "" if it has none, `uid` NULL if it is not stored yet */
    const char *manager;
    const char *identity; /* policy:group/Kind/namespace/name */
    const char *origin;   /* the namespace from which it was restored, or NULL */
    const char *sighted;  /* an origin that came to light too late for this attempt, or NULL */

    slot *slots; /* existing children first, each kind sorted, then the missing ones as they are returned */
    progress *progress;             /* by component, and one more for neap_plan_aside */
    struct neap_requests *requests; /* its Operations; NULL if the policy has none */
    const char *scratch_held;       /* why no operation's objects are pruned, or NULL */
    neap_step **tail;
    cJSON *desired;
    cJSON *questions; /* the planner's own */
    cJSON *notices;   /* the planner's own events */
    size_t notice_count;
    int64_t requeue_ms;
    neap_basis basis;
    neap_members answers, unavailable; /* of the pass */
    neap_members once, taken;          /* of the stored record */
} planner;

/* planner.c */

neap_step *neap_planner_step(planner *p, neap_verb verb, const slot *at, const char *component,
                             const char *reason);
/** These keep the first reason that they are given. */
void neap_planner_unready(planner *p, size_t component, const char *reason);
void neap_planner_degrade(planner *p, const char *reason, const char *message);
void neap_planner_notice(planner *p, const char *reason, const char *message);
void neap_planner_requeue(planner *p, int64_t delay_ms);
/** Whatever decides by the time takes it from here, and not from the pass, or its plan would be used again.
 */
int64_t neap_planner_now(planner *p);
/** Whether that time has come. Until then it asks for a pass at that time. */
bool neap_planner_reached(planner *p, int64_t time_ms);
/** Likewise, without asking for a pass. */
bool neap_planner_past(planner *p, int64_t time_ms);
/** Whether a source has an object of that name, ours or not. */
bool neap_planner_glance(planner *p, const neap_source *source, const char *ns, const char *name);
/** The answer to a read past the cache, or NULL if the question is open and the pass will run again. */
const cJSON *neap_planner_fetch(planner *p, const neap_kind *kind, const char *ns, const char *name);
/** "Deployment web", with the namespace if it is not the parent's. */
const char *neap_planner_describe(const planner *p, const slot *at);

/* identity.c */

const char *neap_label(const cJSON *object, const char *key);
const char *neap_annotation(const cJSON *object, const char *key);
const char *neap_identity_of(const planner *p, const slot *at);
bool neap_is_ours(const planner *p, const slot *at, const cJSON *live);
bool neap_has_other_controller(const planner *p, const cJSON *live);
/** "ReplicaSet web-5d4" if something other than the parent controls or has made `live`, or NULL. */
const char *neap_other_owner(const planner *p, const slot *at, const cJSON *live);
/** Whether an ownerReference names the parent, whatever its uid. */
bool neap_names_parent(const planner *p, const cJSON *reference);
/** Whether `live` has an ownerReference with the parent's uid. */
bool neap_refers_to_parent(const planner *p, const cJSON *live);
/** Whether the garbage collector would honour a reference from there to the parent. */
bool neap_may_refer(const planner *p, const slot *at);
cJSON *neap_owner_reference(const planner *p);
bool neap_kept_by_default(const neap_kind *kind);
/** Whether an existing child outlives its place in the policy, and the parent. */
bool neap_is_kept(const slot *at);

/* restore.c */

/** The other namespace in which `live` was this child of this parent, or NULL. */
const char *neap_origin_of(const planner *p, const slot *at, const cJSON *live);
/** The id that the parent had in its origin. */
const char *neap_origin_parent_id(const planner *p);
/** Whether it is a restored ControllerRevision: Pods made from one would look for their peers in the origin.
 */
bool neap_describes_origin(const slot *at);
/** Looks for the parent's origin. Returns `own`, or else what it inherits of its record there, or NULL. */
const cJSON *neap_restore_record(planner *p, const cJSON *own);

/* children.c */

slot *neap_slot_find(const planner *p, const neap_kind *kind, const char *ns, const char *name);
/** A slot that is in no table, to name an object by. */
slot neap_slot_make(const planner *p, const neap_kind *kind, const char *ns, const char *name);
slot *neap_slot_ensure(planner *p, const neap_kind *kind, const char *ns, const char *name);
/** NEAP_ENOTFOUND if the view lacks once-owned kinds. */
int neap_children_load(planner *p, neap_error *err);
const cJSON *neap_children_of_kind(void *arg, const neap_kind *kind);
/** Adds to the next record what it says of the children: `kinds`, `spread`, `origin` and `once`. */
void neap_children_record(planner *p);

/* desired.c */

/** `*out` is NULL for a repetition of an object that the pass has already returned. */
int neap_desired_add(slot **out, planner *p, size_t component, cJSON *object, neap_error *err);

/* bookkeeping.c */

bool neap_is_bookkeeping(const char *key);
/** Removes neap's labels and annotations, and the maps that this leaves empty. */
void neap_bookkeeping_strip(cJSON *object);
/** Adds neap's labels, annotations and ownerReference to the desired object of `at`, or to a copy of it. */
void neap_bookkeeping_stamp(const planner *p, const slot *at, cJSON *object);
/** Adds to `metadata`, a merge patch, what the bookkeeping on `live` lacks or has too much. */
void neap_bookkeeping_mend(const planner *p, const slot *at, const cJSON *live, cJSON *metadata);
/** Digests of the desired values at the `recreate` pointers, by pointer. */
cJSON *neap_recreate_digests(const planner *p, const child *desired);
/** A merge patch of `metadata`, with the uid and resourceVersion of `live` as preconditions. */
cJSON *neap_metadata_patch(neap_arena *arena, const cJSON *live, cJSON *metadata);

/* once.c */

/** These set `at->once`: from the live object, and from the record if there is none. */
void neap_once_observe(const planner *p, slot *at);
void neap_once_recall(planner *p, slot *at);
bool neap_once_done(const slot *at);
/** Whether it is a Job that should have a TTL, and has none yet. */
bool neap_once_lacks_ttl(const slot *at);
/** Takes the TTL out of a desired Job that has not finished, and returns it; or NULL. */
cJSON *neap_once_withhold_ttl(const slot *at);
void neap_once_put_ttl(const planner *p, cJSON *object, const cJSON *ttl);

/* create.c, update.c, adopt.c: each adds at most one step for a desired child */

/** For a child that the cache lacks. It may turn out to exist after all, and then `at->live` is set. */
neap_step *neap_plan_create(planner *p, slot *at);
/** Holds every step that would mount someone else's claim. Call it when all desired objects are known. */
void neap_plan_guard_claims(planner *p);
neap_step *neap_plan_update(planner *p, slot *at);
neap_step *neap_plan_adopt(planner *p, const slot *at, const cJSON *live);
/** For a child of ours that the server does not know us to have applied; NULL for any other. */
neap_step *neap_plan_reclaim(planner *p, const slot *at);

/* component.c, actions.c, prune.c, teardown.c, fence.c */

int neap_plan_component(planner *p, size_t index, neap_error *err);
/**
 * Plans the objects and actions of an operation as those of a component `name` that nothing comes after, and
 * that has no say in the parent's readiness. `*waiting` is what it waits for, or NULL.
 */
int neap_plan_aside(const char **waiting, planner *p, const char *name, const neap_output *output,
                    neap_error *err);
/** Makes the component unready for each of its existing children that is. */
void neap_plan_judge_children(planner *p, size_t index);
/** The component's entry in the next record. */
cJSON *neap_component_record(planner *p, size_t index);
int neap_plan_actions(planner *p, size_t component, const neap_output *output, neap_error *err);
/** Holds every step that would remove a protected object. Call it when all desired objects are known. */
void neap_plan_guard(planner *p);
void neap_plan_prune(planner *p);
/** Whether the step writes or prunes an object of an operation. */
bool neap_step_is_scratch(const neap_step *step);
int neap_plan_teardown(planner *p, neap_error *err);
/** Decides whether the parent needs the finalizer, and an anchor. */
void neap_plan_finalizer(planner *p);
void neap_plan_settle(planner *p);
/** The uids of the last object that neap removed, and of one that it may just have. */
cJSON *neap_fence_removed(const planner *p);

/* script.c */

/** Starts the script if it is not running yet. */
int neap_planner_script(planner *p, neap_error *err);
/** Ends it, and puts what it and the planner asked for into the plan's effects. */
void neap_planner_end_script(planner *p);

/* fallback.c */

/** Changes `f` so that the next attempt may get past the failure of `p`. False if there is to be none. */
bool neap_fallback_retreat(fallback *f, const planner *p, const neap_error *err);
/** Whether the script would see a spec other than the last accepted one, where one is stored. */
bool neap_fallback_doubts_spec(const planner *p);
/** For a teardown that has failed: makes `f` use the accepted spec, with nothing held. False if that is no
 * help. */
bool neap_fallback_revert(fallback *f, const planner *p, const neap_error *err);
/** Why every component is held, or NULL. */
const char *neap_fallback_hold(const fallback *f);
/** Adds the accepted spec to the next record, and in a fallback what the pass could not learn anew. */
void neap_fallback_record(planner *p);

/* access.c */

/** Takes the objects of kinds that the cluster lacks out of `objects`. Fails for a kind that is forbidden. */
int neap_access_sift(planner *p, size_t component, cJSON *objects, neap_error *err);
/** Whether the parent has children in a source that neap may not list. */
bool neap_access_hides_children(const planner *p, const neap_source *source);
/** Fails if it has. */
int neap_access_check_teardown(const planner *p, neap_error *err);
/** The condition's reason if the pass failed over a kind that cannot be listed, or NULL. */
const char *neap_access_reason(const planner *p, const neap_error *err);
/** Names what is lacking, and holds what a forbidden probe makes unsafe. Call it when all steps are known. */
void neap_plan_access(planner *p);

/* misspelt.c */

void neap_plan_misspelt(planner *p);

/* conclude.c */

void neap_plan_conclude(planner *p);
/** Leaves a plan with no steps, which changes nothing but the parent's conditions. */
void neap_plan_give_up(planner *p, const neap_error *err);

/* status.c */

/** The status that the parent should have, without the record. */
cJSON *neap_status_build(const neap_plan *plan, const cJSON *parent, const neap_failure *failure,
                         int64_t generation, neap_arena *arena);

/* record.c */

/** The policy's record on `parent`, whoever it was written for; or NULL. */
const cJSON *neap_record_find(const neap_policy *policy, const cJSON *parent, neap_arena *arena);
/** The write that stores `record`, or removes it if it is NULL, and changes nothing else. */
neap_parent_write neap_record_write(const neap_plan *plan, const cJSON *parent, const cJSON *record,
                                    neap_arena *arena);

#endif
