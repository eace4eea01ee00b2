/* All that happens in the model without neap: the kubelet, Kubernetes' controllers, and the applications. */
#ifndef NEAP_SIM_CLUSTER_CLUSTER_H
#define NEAP_SIM_CLUSTER_CLUSTER_H

#include "sim/apiserver/api.h"

#include <neap/sim.h>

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

    /* Its latest plan. */
    neap_arena plan_arena;
    bool planned, ready, failed, polls;
    int64_t planned_at;
    const char *waiting, *degraded;
    const char *desired; /* JSON text */

    UT_hash_handle hh;
} sim_parent;

typedef struct sim_cluster {
    sim_server server;
    const neap_simulation *setup;
    sim_parent *parents;
    bool stand_in_nodes; /* the inputs had no Nodes, so placement is not held against a Pod */
    uint32_t addresses;  /* the next Pod's */
    int64_t began_at;
    int64_t changed_at; /* the last change to an object or an application */
    neap_timer tick;
    neap_error error; /* the first failure of a model */

    /** What an application did, or an invariant that it found broken. */
    void (*role_changed)(void *arg, const sim_entry *pod);
    void (*violated)(void *arg, const sim_parent *parent, const char *message);
    void *arg;
} sim_cluster;

void sim_cluster_release(sim_cluster *cluster);
/** Takes note of a change to the cluster. Writes nothing. */
void sim_cluster_changed(sim_cluster *cluster, sim_entry *entry);
/** Has the kubelet and the controllers look again, in so long at the latest. */
void sim_cluster_wake(sim_cluster *cluster, int64_t delay_ms);
/** Whether `at` has come. If not, the cluster wakes then. */
bool sim_cluster_reached(sim_cluster *cluster, int64_t at);

/** Puts the setup's existing objects into the cluster, and stand-ins for its Nodes if it has none. */
void sim_seed(sim_cluster *cluster);
/** Applies an object as a person would, making its namespace if need be. */
sim_result sim_seed_apply(sim_cluster *cluster, const cJSON *object);

/* One round of each stand-in. */
void sim_run_kubelet(sim_cluster *cluster);
void sim_run_workloads(sim_cluster *cluster);
void sim_run_services(sim_cluster *cluster);
void sim_run_collector(sim_cluster *cluster);

/** Whether a Pod with this spec may run on the node, by its selector and required node affinity. */
bool sim_node_suits(sim_server *server, const sim_entry *node, const cJSON *pod_spec);
/** The node for a Pod, or NULL. */
const sim_entry *sim_choose_node(sim_cluster *cluster, const sim_entry *pod);
/** Stops a running Pod's containers. */
void sim_pod_stop(sim_cluster *cluster, sim_entry *pod, bool graceful);
/** Ends a Pod for good, in phase Succeeded or Failed. */
void sim_pod_end(sim_cluster *cluster, sim_entry *pod, int exit_code);
/** The names of the ConfigMaps, Secrets or claims that a Pod uses, each true if it is optional. */
cJSON *sim_pod_uses(sim_server *server, const sim_entry *pod, const char *kind_id);
bool sim_pod_is_primary(const sim_entry *pod);

/** The parent that an object belongs to, through its owners if need be; or NULL. */
sim_parent *sim_parent_of(sim_cluster *cluster, const sim_entry *entry);

/* A parent's application. Without a model these do nothing, and probes are refused. */
void sim_app_started(sim_parent *parent, const sim_entry *pod);
void sim_app_stopped(sim_parent *parent, const sim_entry *pod, bool graceful);
/** Lets every application hear of what has changed, and act on it. */
void sim_apps_run(sim_cluster *cluster);
/** What the application says of a Pod, or NULL. */
const cJSON *sim_app_view(const sim_entry *pod);
const cJSON *sim_app_answer(sim_cluster *cluster, const cJSON *probe);
/** NULL, or why the application does not do it. */
const char *sim_app_command(sim_parent *parent, const cJSON *command);
void sim_app_check(sim_parent *parent, bool settled);
void sim_app_release(sim_parent *parent);

#endif
