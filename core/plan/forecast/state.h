/* What the files of this folder share during one attempt at a pass. */
#ifndef NEAP_PLAN_FORECAST_STATE_H
#define NEAP_PLAN_FORECAST_STATE_H

#include "plan/planner.h"

enum {
    KEY_LENGTH = 8,
    MAX_KEYS = 500, /* in one text of the record */
};

/** One line of the forecast. */
typedef struct disruption {
    const char *verb, *kind, *ns, *name, *component, *reason;
    const char *target;   /* what it leads to. With the verb and the component, this is what is approved. */
    const char *from;     /* the target that would undo it, or NULL */
    const cJSON *deletes; /* the names of the claims that go with it, or NULL */
    int64_t pods;         /* of a workload */
    bool primary;
    bool begun;    /* it need not wait */
    bool broken;   /* it stops nothing that serves, and so need not wait if it undoes an earlier one */
    bool unlisted; /* only a change of roles would bring it about */
    bool minor;    /* a deletion that disturbs nothing, and is listed only beside others */

    const char *refusal; /* why it waits, or NULL */
    neap_step *step;     /* the write that it is, if the core has found it */
    struct disruption *next;
} disruption;

typedef enum {
    APPROVAL_NONE,
    APPROVAL_PRIMARY,
    APPROVAL_ALL,
} approval_mode;

/** The annotations of the parent, or else of its Policy. */
typedef struct rules {
    approval_mode approval;
    const char *window;  /* NULL if there is none */
    int64_t opening_ms;  /* if the window is closed, when it opens; or 0 */
    const char *invalid; /* why the window cannot be read, or NULL */
    const char *doubt;   /* why the approval's value cannot be, or NULL */
} rules;

/** What a component has to do with waiting. */
typedef struct component_outlook {
    const cJSON *announced; /* by ctx:forecast, or NULL */
    const char *refusal;    /* why it, or one that it comes after, waits; or NULL */
} component_outlook;

struct neap_forecaster {
    planner *p;
    component_outlook *components;
    neap_step **unread; /* the first step that has not been looked at */
    disruption *first, *last;
    const char *seen; /* see lost.c */

    /* Each is worked out when it is first needed. */
    const rules *rules;
    cJSON *tracking;
    const cJSON *history;
    bool knows_secrets;
};

/* rules.c */

const rules *neap_rules_of(neap_forecaster *f);
/** Notes that the plan depends on the window, and asks for a pass when that opens. */
void neap_heed_window(neap_forecaster *f);
/** A member of the record from which the forecast goes on. */
const cJSON *neap_forecast_earlier(const neap_forecaster *f, const char *key);
neap_digest neap_short_key(const char *text);
/** `keys` is short keys in a row, or NULL. */
bool neap_has_key(const char *keys, const neap_digest *key);
neap_digest neap_disruption_key(const disruption *d, neap_arena *arena);
/** Whether the earlier forecast has it. */
bool neap_forecast_covers(const neap_forecaster *f, const disruption *d);
bool neap_is_approved(const neap_forecaster *f, const char *id);
/** Who has said that they gave that approval, or NULL. */
const char *neap_approver(const neap_forecaster *f, const char *id);
bool neap_needs_approval(neap_forecaster *f, const disruption *d);
bool neap_is_exempt(neap_forecaster *f, const disruption *d);
/** Why it may not begin now, or NULL. */
const char *neap_refusal_for(neap_forecaster *f, const disruption *d);
/** Why a component that the given one comes after waits, or NULL. */
const char *neap_refusal_before(const neap_forecaster *f, size_t component);
/** Adds a copy to the forecast. */
disruption *neap_forecast_add(neap_forecaster *f, disruption d);

/* reason.c */

/** The next record's `tracking`, so far with what the present disruptions are due to. */
cJSON *neap_forecast_tracking(neap_forecaster *f);
/** "spec generation 5", "policy revision ID", or both. */
const char *neap_forecast_cause(neap_forecaster *f);
/** As ctx:changes. NULL if there are none. */
const char *neap_explain(neap_forecaster *f, const cJSON *before, const cJSON *after, bool partial);
const char *neap_forecast_mask(neap_forecaster *f, const char *text);

/* workload.c */

/** Completes `d`, which names the object, if the step restarts a workload's Pods, and makes the step's reason
 * say why. */
bool neap_workload_restart(disruption *d, neap_forecaster *f, neap_step *step);
/** For such a step that waits: holds what must change together with it, and lets its count of Pods follow. */
void neap_workload_defer(neap_forecaster *f, const neap_step *step);
bool neap_is_workload(const neap_kind *kind);

/* backstop.c */

/** Adds the disruptions among a component's steps that the policy has not announced, and holds those that
 * must wait. Returns why the first of them does, or NULL. */
const char *neap_backstop_component(neap_forecaster *f, size_t index);
void neap_backstop_prunes(neap_forecaster *f);

/* lost.c */

/** For a component that comes after one that waits: names an object that it has lost since, or is NULL. */
const char *neap_forecast_lost(neap_forecaster *f, size_t index);

/* identity.c */

/** Completes the tracking. Returns the forecast's id, or NULL if there is to be no forecast. */
const char *neap_forecast_identify(neap_forecaster *f);

/* publish.c */

cJSON *neap_forecast_describe(neap_forecaster *f, const char *id);
/** The forecast of the revision that the parent waits to move to. */
cJSON *neap_forecast_adopt(neap_forecaster *f, const cJSON *upcoming);

/* journal.c */

/** Adds to the history the writes that the last pass meant to make, and has made. */
void neap_journal_settle(neap_forecaster *f);
/** Prepares the history's entries for this pass's steps. */
void neap_journal_prepare(neap_forecaster *f, const char *id);

#endif
