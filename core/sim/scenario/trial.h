/* One run of a scenario: a cluster, a controller, the faults between them, and the record of it all. */
#ifndef NEAP_SIM_SCENARIO_TRIAL_H
#define NEAP_SIM_SCENARIO_TRIAL_H

#include "sim/cluster/app.h"
#include "sim/cluster/kubelet.h"
#include "sim/cluster/pod.h"
#include "sim/cluster/seed.h"
#include "sim/faults/inject.h"

#include <neap/controller.h>

/** What to run, besides the simulation's own inputs. */
typedef struct sim_options {
    sim_schedule schedule;
    uint64_t seed;
    const cJSON *baseline; /* the undisturbed run's steps: if set, they stand in for the expectations */
    bool rest;             /* end by checking that a new controller writes nothing */
    bool brief;            /* leave the objects and models out of the report */
    void (*planned)(void *arg, const neap_plan *plan); /* or NULL */
    void *arg;
} sim_options;

typedef struct sim_outcome {
    cJSON *report;
    const char *check; /* the first one that failed, or NULL */
    sim_points points;
    bool revived;    /* a frozen leader's creation arrived, which no precondition can stop */
    cJSON *children; /* the hash last applied, by "Kind namespace/name" */
} sim_outcome;

typedef struct sim_trial {
    const sim_options *options;
    neap_arena *arena; /* the outcome's */
    sim_outcome outcome;

    sim_cluster cluster;
    sim_link link;
    sim_injector faults;
    neap_controller *controller; /* NULL while it is down */
    neap_timer crash, restart;
    int64_t downtime_ms;

    cJSON *step;                /* the report of the step under way; NULL before the first */
    int64_t origin, step_began; /* when the first step began, and this one */
    size_t step_from;           /* where this one began in the server's history */
    int64_t written_at;         /* the last change to an object other than an Event */
    int64_t moved_at; /* the same, without neap's writes to parents: each retry of a disruption makes one */
    int64_t surprised_at; /* see sim_harm_surprise */
    int64_t elections;    /* before the step, if that expects a number of them */
    struct sim_absence *absences;
    struct sim_disruption *disruptions;
    struct sim_drain *drains;
    const sim_entry *operation; /* of the latest `do`, or NULL */
    bool operation_waits;       /* for a window or an approval, so its outcome is a later step's */
    int operation_count;
    cJSON *nodes_named; /* the node that a step's "Pod/NAME" last meant */
} sim_trial;

int sim_trial_run(sim_outcome *out, const neap_simulation *simulation, const sim_options *options,
                  neap_arena *arena, neap_error *err);

/* The same in stages, for steps that are made up on the way. The trial starts with its `options` and `arena`.
 */

int sim_trial_open(sim_trial *trial, const neap_simulation *setup, neap_error *err);
/** Plays the simulation's own steps. */
int sim_trial_play(sim_trial *trial, neap_error *err);
/** If the action is refused, no time has passed and the trial can go on. */
int sim_trial_step(sim_trial *trial, const cJSON *step, neap_error *err);
/** Whether a check or a model has failed. */
bool sim_trial_stopped(const sim_trial *trial);
/** Releases the trial, also after a failure, which `rc` passes on. */
int sim_trial_close(sim_outcome *out, sim_trial *trial, int rc, neap_error *err);

#endif
