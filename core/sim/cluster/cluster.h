/* The model cluster's state: its API server, its parents and its clock. */
#ifndef NEAP_SIM_CLUSTER_CLUSTER_H
#define NEAP_SIM_CLUSTER_CLUSTER_H

#include "sim/apiserver/api.h"

#include <neap/sim.h>

#define SIM_DEFINITION_KIND "apiextensions.k8s.io/v1/CustomResourceDefinition"
#define SIM_CONTROLLER_MANAGER "kube-controller-manager"

/** A parent under one policy. Like its data, it outlives the object: a parent made again is the same one. */
typedef struct sim_parent {
    char id[33];
    const neap_policy *policy;
    sim_entry *entry;
    struct sim_cluster *cluster;

    /* Its application. */
    const neap_module *model; /* or NULL */
    cJSON *state, *view;
    neap_arena state_arena, view_arena;
    bool dirty;   /* its state has changed since the model's last step */
    size_t heard; /* how much of the cluster's history it has been told of */
    neap_timer wake;
    bool had_primary;
    bool ruined; /* a fault or a person has destroyed data, so its invariants mean nothing any more */

    /* Its latest plan. */
    neap_arena plan_arena;
    bool planned, ready, failed, polls;
    int64_t planned_at;
    const char *waiting, *degraded;
    const char *desired;   /* JSON text */
    const cJSON *accepted; /* the parent as it was in the last plan that did not fail; or NULL */
    neap_arena accepted_arena;
    int64_t noticed_at; /* when the first pass ended that began after the last surprise */
    bool paused;

    UT_hash_handle hh;
} sim_parent;

typedef struct sim_cluster {
    sim_server server;
    const neap_simulation *setup;
    neap_kinds *own_kinds; /* the server's, if they are not the setup's */
    sim_parent *parents;
    bool stand_in_nodes; /* the inputs had no Nodes, so placement is not held against a Pod */
    uint32_t addresses;  /* the next Pod's */
    int64_t began_at;
    int64_t changed_at; /* the last change to an object or an application */
    neap_timer tick;
    void (*round)(void *cluster); /* what runs at a tick */
    sim_entry *vanished;          /* Pods that were removed while they ran, linked by `pod.next_vanished` */
    neap_error error;             /* the first failure of a model */

    /** What an application did, or an invariant that it found broken. */
    void (*role_changed)(void *arg, const sim_entry *pod);
    void (*violated)(void *arg, sim_parent *parent, const char *message);
    /** A request has changed an application, whose state was `before`; or a claim of its has gone. */
    void (*obeyed)(void *arg, sim_parent *parent, const cJSON *before);
    void (*wiped)(void *arg, sim_parent *parent);
    void *arg;
} sim_cluster;

void sim_cluster_release(sim_cluster *cluster);
/** Takes note of a change to the cluster. Writes nothing. */
void sim_cluster_changed(sim_cluster *cluster, sim_entry *entry);
/** Has the kubelet and the controllers look again, in so long at the latest. */
void sim_cluster_wake(sim_cluster *cluster, int64_t delay_ms);
/** Whether `at` has come. If not, the cluster wakes then. */
bool sim_cluster_reached(sim_cluster *cluster, int64_t at);

/** The parent that an object belongs to, through its owners if need be; or NULL. */
sim_parent *sim_parent_of(sim_cluster *cluster, const sim_entry *entry);

#endif
