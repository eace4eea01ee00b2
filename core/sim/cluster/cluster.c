#include "cluster.h"

#include <neap/format.h>
#include <neap/plan.h>
#include <neap/text.h>

enum {
    REACTION_MS = 20,
    MAX_OWNER_DEPTH = 8
};

void sim_cluster_wake(sim_cluster *cluster, int64_t delay_ms)
{
    if (!neap_timer_running(&cluster->tick) || cluster->tick.due > sim_now(&cluster->server) + delay_ms)
        neap_timer_start(cluster->server.loop, &cluster->tick, delay_ms, cluster->round, cluster);
}

bool sim_cluster_reached(sim_cluster *cluster, int64_t at)
{
    int64_t left = at - sim_now(&cluster->server);
    if (left > 0)
        sim_cluster_wake(cluster, left);
    return left <= 0;
}

static sim_parent *parent_by_id(const sim_cluster *cluster, const char *id)
{
    sim_parent *parent = NULL;
    if (id)
        HASH_FIND_STR(cluster->parents, id, parent);
    return parent;
}

static sim_parent *served_as(sim_cluster *cluster, const sim_entry *entry, size_t index, bool make)
{
    const neap_policy *policy = cluster->setup->policies[index];
    const neap_selector *selector = NULL;
    if (!sim_is(entry, policy->parent_kind) ||
        neap_selector_parse(&selector, policy->parent_selector, &cluster->server.scratch, NULL) < 0 ||
        !neap_selector_matches(selector, entry->labels))
        return NULL;
    char id[33];
    neap_parent_id(id, policy->name, entry->kind, entry->ns, entry->name);
    sim_parent *parent = parent_by_id(cluster, id);
    if (parent || !make)
        return parent;
    parent = NEAP_NEW(&cluster->server.arena, sim_parent, 1);
    *parent = (sim_parent){.policy = policy, .cluster = cluster, .model = cluster->setup->models[index]};
    memcpy(parent->id, id, sizeof id);
    parent->state = neap_json_object(&parent->state_arena);
    HASH_ADD_STR(cluster->parents, id, parent);
    return parent;
}

void sim_cluster_changed(sim_cluster *cluster, sim_entry *entry)
{
    for (size_t i = 0; i < cluster->setup->policy_count; i++) {
        sim_parent *parent = served_as(cluster, entry, i, true);
        if (parent && parent->entry != entry) {
            parent->entry = entry;
            parent->planned = false;
        }
    }
    if (entry->gone && entry->pod.running) {
        entry->pod.next_vanished = cluster->vanished;
        cluster->vanished = entry;
    }
    cluster->changed_at = sim_now(&cluster->server);
    sim_cluster_wake(cluster, REACTION_MS);
}

sim_parent *sim_parent_of(sim_cluster *cluster, const sim_entry *entry)
{
    for (int depth = 0; entry && depth < MAX_OWNER_DEPTH; depth++) {
        sim_parent *parent =
            parent_by_id(cluster, neap_json_str(neap_json_get(entry->labels, NEAP_LABEL_PARENT), ""));
        for (size_t i = 0; !parent && i < cluster->setup->policy_count; i++)
            parent = served_as(cluster, entry, i, false);
        if (parent)
            return parent;
        entry = sim_by_uid(&cluster->server, entry->owner);
    }
    return NULL;
}

void sim_cluster_release(sim_cluster *cluster)
{
    for (sim_parent *parent = cluster->parents; parent; parent = parent->hh.next) {
        neap_timer_stop(cluster->server.loop, &parent->wake);
        neap_arena_release(&parent->state_arena);
        neap_arena_release(&parent->view_arena);
        neap_arena_release(&parent->plan_arena);
        neap_arena_release(&parent->accepted_arena);
    }
    HASH_CLEAR(hh, cluster->parents);
    neap_timer_stop(cluster->server.loop, &cluster->tick);
    sim_server_release(&cluster->server);
    neap_kinds_free(cluster->own_kinds);
}
