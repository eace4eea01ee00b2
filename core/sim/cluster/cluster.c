#include "cluster.h"

#include <neap/format.h>
#include <neap/plan.h>
#include <neap/text.h>

enum {
    REACTION_MS = 20,
    MAX_OWNER_DEPTH = 8
};

static void do_chores(void *arg)
{
    sim_world *world = arg;
    sim_run_collector(world);
    sim_run_workloads(world);
    sim_apps_run(world);
    sim_run_kubelet(world);
    sim_run_services(world);
}

void sim_world_wake(sim_world *world, int64_t delay_ms)
{
    if (!neap_timer_running(&world->chores) || world->chores.due > sim_now(&world->cluster) + delay_ms)
        neap_timer_start(world->cluster.loop, &world->chores, delay_ms, do_chores, world);
}

bool sim_world_reached(sim_world *world, int64_t at)
{
    int64_t left = at - sim_now(&world->cluster);
    if (left > 0)
        sim_world_wake(world, left);
    return left <= 0;
}

static sim_parent *parent_by_id(const sim_world *world, const char *id)
{
    sim_parent *parent = NULL;
    if (id)
        HASH_FIND_STR(world->parents, id, parent);
    return parent;
}

static sim_parent *served_as(sim_world *world, const sim_entry *entry, size_t index, bool make)
{
    const neap_policy *policy = world->setup->policies[index];
    const neap_selector *selector = NULL;
    if (!sim_is(entry, policy->parent_kind) ||
        neap_selector_parse(&selector, policy->parent_selector, &world->cluster.scratch, NULL) < 0 ||
        !neap_selector_matches(selector, entry->labels))
        return NULL;
    char id[33];
    neap_parent_id(id, policy->name, entry->kind, entry->ns, entry->name);
    sim_parent *parent = parent_by_id(world, id);
    if (parent || !make)
        return parent;
    parent = NEAP_NEW(&world->cluster.arena, sim_parent, 1);
    *parent = (sim_parent){.policy = policy, .world = world, .model = world->setup->models[index]};
    memcpy(parent->id, id, sizeof id);
    parent->state = neap_json_object(&parent->state_arena);
    HASH_ADD_STR(world->parents, id, parent);
    return parent;
}

void sim_world_changed(sim_world *world, sim_entry *entry)
{
    for (size_t i = 0; i < world->setup->policy_count; i++) {
        sim_parent *parent = served_as(world, entry, i, true);
        if (parent && parent->entry != entry) {
            parent->entry = entry;
            parent->planned = false;
        }
    }
    world->stirred_at = sim_now(&world->cluster);
    sim_world_wake(world, REACTION_MS);
}

sim_parent *sim_parent_of(sim_world *world, const sim_entry *entry)
{
    for (int depth = 0; entry && depth < MAX_OWNER_DEPTH; depth++) {
        sim_parent *parent =
            parent_by_id(world, neap_json_str(neap_json_get(entry->labels, NEAP_LABEL_PARENT), ""));
        for (size_t i = 0; !parent && i < world->setup->policy_count; i++)
            parent = served_as(world, entry, i, false);
        if (parent)
            return parent;
        entry = sim_by_uid(&world->cluster, entry->owner);
    }
    return NULL;
}

void sim_world_release(sim_world *world)
{
    for (sim_parent *parent = world->parents; parent; parent = parent->hh.next) {
        sim_app_release(parent);
        neap_arena_release(&parent->plan_arena);
    }
    HASH_CLEAR(hh, world->parents);
    neap_timer_stop(world->cluster.loop, &world->chores);
    sim_cluster_release(&world->cluster);
}
