/* Making a schedule's faults happen, as the controller's writes arrive. */
#ifndef NEAP_SIM_FAULTS_INJECT_H
#define NEAP_SIM_FAULTS_INJECT_H

#include "link.h"
#include "schedule.h"
#include "sim/cluster/cluster.h"

#include <neap/plan.h>

enum {
    SIM_RESTART_MS = 1000, /* from a crash to the next controller */
    SIM_KILLED = 137,      /* the exit code */
};

typedef struct sim_fault_observer {
    /** A fault has struck. Returns its entry in the timeline, or NULL. `about` and `reason` may be NULL. */
    cJSON *(*struck)(void *arg, const char *verb, const sim_entry *about, const char *reason);
    /** The controller is to die, and another to start so much later. */
    void (*crash)(void *arg, int64_t downtime_ms);
    void (*wrote_at_rest)(void *arg, const char *write);
    void *arg;
} sim_fault_observer;

/** A fault of the schedule, as it unfolds. */
typedef struct sim_pending {
    struct sim_injector *injector;
    const sim_fault *fault;
    neap_timer timer;
    sim_request request; /* a frozen controller's, while `held` */
    bool held;
    int64_t sent_at;
} sim_pending;

typedef struct sim_injector {
    const sim_schedule *schedule;
    sim_cluster *cluster;
    sim_link *link;
    neap_arena *arena;
    sim_fault_observer observer;

    sim_points points; /* the writes so far */
    cJSON *critical, *actions;
    sim_pending pending[SIM_MAX_FAULTS];
    int64_t request_age; /* of the request that is arriving */
    bool at_rest;        /* any write is one too many */
} sim_injector;

void sim_faults_init(sim_injector *injector, const sim_schedule *schedule, sim_cluster *cluster,
                     sim_link *link, neap_arena *arena, sim_fault_observer observer);
void sim_faults_stop(sim_injector *injector);
sim_fate sim_faults_intercept(sim_injector *injector, const sim_request *request);
/** Remembers the plan's exec actions, which on the wire look like probes. */
void sim_faults_learn_actions(sim_injector *injector, const neap_plan *plan);
bool sim_faults_pending(const sim_injector *injector);
/** Lets held requests arrive: those that wait for rest or, with `all`, every one. Whether there were any. */
bool sim_faults_thaw(sim_injector *injector, bool all);

#endif
