/* One run of a scenario: a cluster, a controller, the faults between them, and the record of it all. */
#ifndef NEAP_SIM_SCENARIO_TRIAL_H
#define NEAP_SIM_SCENARIO_TRIAL_H

#include "sim/cluster/app.h"
#include "sim/cluster/kubelet.h"
#include "sim/cluster/pod.h"
#include "sim/cluster/seed.h"
#include "sim/faults/link.h"
#include "sim/faults/schedule.h"

#include <neap/controller.h>

enum {
    SIM_RESTART_MS = 1000, /* from a crash to the next controller */
    SIM_KILLED = 137,      /* the exit code */
};

/** What to run, besides the simulation's own inputs. */
typedef struct sim_options {
    sim_schedule schedule;
    uint64_t seed;
    const cJSON *baseline; /* the undisturbed run's steps: if set, they stand in for the expectations */
    bool rest;             /* end by checking that a new controller writes nothing */
    bool brief;            /* leave the objects and models out of the report */
} sim_options;

typedef struct sim_outcome {
    cJSON *report;
    const char *check; /* the first one that failed, or NULL */
    sim_points points;
    bool revived;    /* a frozen leader's creation arrived, which no precondition can stop */
    cJSON *children; /* the hash last applied, by "Kind namespace/name" */
} sim_outcome;

/** A fault of the schedule, as it unfolds. */
typedef struct sim_pending {
    struct sim_trial *trial;
    const sim_fault *fault;
    neap_timer timer;
    sim_request request; /* a frozen controller's, while `held` */
    bool held;
    int64_t sent_at;
} sim_pending;

typedef struct sim_trial {
    const sim_options *options;
    neap_arena *arena; /* the outcome's */
    sim_outcome outcome;

    sim_cluster cluster;
    sim_link link;
    neap_controller *controller; /* NULL while it is down */
    neap_timer crash, restart;
    int64_t downtime_ms;

    cJSON *step;                /* the report of the step under way; NULL before the first */
    int64_t origin, step_began; /* when the first step began, and this one */
    int64_t written_at;         /* the last change to an object other than an Event */
    int64_t moved_at; /* the same, without neap's writes to parents: each retry of a disruption makes one */
    cJSON *critical, *actions;
    sim_pending pending[SIM_MAX_FAULTS];
    int64_t request_age; /* of the request that is arriving */
    bool at_rest;        /* any write is one too many */
    struct sim_disruption *disruptions;
    struct sim_drain *drains;
    cJSON *nodes_named; /* the node that a step's "Pod/NAME" last meant */
} sim_trial;

int sim_trial_run(sim_outcome *out, const neap_simulation *simulation, const sim_options *options,
                  neap_arena *arena, neap_error *err);
/** The controller dies before its next reply, and another starts so much later. */
void sim_trial_crash(sim_trial *trial, int64_t downtime_ms);

/* Scenario steps */

/** Does the step's action. An error names the step's place. */
int sim_act(sim_trial *trial, const cJSON *step, neap_error *err);
/** The object that "Kind/name" means in a step, or NULL. */
sim_entry *sim_find(sim_trial *trial, const cJSON *step, const char *reference);
/** Fails the run for each expectation that the finished step's report does not meet. */
void sim_expect(sim_trial *trial, const cJSON *step);

/* The record */

void sim_journal_open(sim_trial *trial);
void sim_journal_begin_step(sim_trial *trial, const char *title);
void sim_journal_end_step(sim_trial *trial);
void sim_journal_close(sim_trial *trial);
/** Adds to the timeline. `about` and `reason` may be NULL. Returns the entry, or NULL before the first step.
 */
cJSON *sim_note(sim_trial *trial, const char *actor, const char *verb, const sim_entry *about,
                const char *reason);
void sim_note_change(sim_trial *trial, const sim_entry *entry, const cJSON *before);
void sim_note_step(void *arg, const neap_plan *plan, const neap_step *step, const neap_error *err);
/** Records a failure, and ends the run. */
void sim_fail(sim_outcome *outcome, neap_arena *arena, const char *check, const char *format, ...)
    NEAP_PRINTF(4, 5);
/** The list as "[a, b]". */
const char *sim_list_text(neap_arena *arena, const cJSON *names);

/* Checks */

void sim_check_change(sim_trial *trial, const sim_entry *entry, const cJSON *before);
void sim_check_settled(sim_trial *trial);

/* Faults */

sim_fate sim_intercept(void *arg, const sim_request *request);
/** Remembers the plan's exec actions, which on the wire look like probes. */
void sim_learn_actions(sim_trial *trial, const neap_plan *plan);
bool sim_faults_pending(const sim_trial *trial);
/** Lets held requests arrive: those that wait for rest or, with `all`, every one. Whether there were any. */
bool sim_faults_thaw(sim_trial *trial, bool all);

#endif
