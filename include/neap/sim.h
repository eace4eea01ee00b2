/* The controller, unchanged, against a model cluster on a virtual clock. docs/simulate.md has the formats. */
#ifndef NEAP_SIM_H
#define NEAP_SIM_H

#include <neap/health.h>
#include <neap/kind.h>
#include <neap/module.h>

/** Steps that have been checked. It lives in `arena`. */
typedef struct neap_scenario {
    neap_arena *arena;
    neap_kinds *kinds; /* learns the CRDs that steps apply */
    const char *ns;    /* for objects that name none */
    cJSON *steps, *bad_images;
    int64_t start_ms; /* since 1970; if set, it outranks the simulation's `epoch_ms` */
} neap_scenario;

neap_scenario neap_scenario_make(neap_kinds *kinds, const char *ns, neap_arena *arena);
/** Appends a step that applies nothing yet, and returns it. */
cJSON *neap_scenario_add_apply(neap_scenario *scenario, const char *title);
/** Adds to such a step an object of a known kind. `place` is its "<file>:<line>", for errors. */
void neap_scenario_add_object(neap_scenario *scenario, cJSON *step, const cJSON *object, const char *place);
/** Appends the steps of a scenario file. An error starts "<file>:<line>: ". */
int neap_scenario_read(neap_scenario *scenario, const char *path, neap_error *err);

typedef struct neap_simulation {
    neap_policy *const *policies;
    neap_module *const *models; /* each policy's model.lua, or NULL in its place */
    size_t policy_count;
    neap_kinds *kinds;
    const cJSON *params;               /* or NULL */
    const neap_health_scripts *health; /* or NULL */

    const cJSON *existing; /* objects that are there from the start, with their uids and status; or NULL */
    const neap_scenario *scenario;
    int64_t epoch_ms; /* when it starts; 0 for a fixed date */
    bool children;    /* report `children`: what the policies end up wanting, Secrets' values included */
    bool unfenced;    /* see neap_controller_options */

    /** If set, told how many fault schedules have been run. */
    void (*progress)(size_t done, size_t count);
    bool changes; /* report each step's `changes`: the objects that it altered, before and after */

    const cJSON *defaults; /* the annotations of Policy objects, by policy name; or NULL */
} neap_simulation;

/*
 * Each of these gives a report that lives in `arena`, and is the same for the same arguments. A run that does
 * not settle, or breaks a check, is a report whose `ok` is false: an error means bad input or a broken model.
 */

int neap_simulate(cJSON **report, const neap_simulation *simulation, neap_arena *arena, neap_error *err);
/** Runs `count` random fault schedules. Reports the shortest failing one found, or else the undisturbed run.
 */
int neap_explore(cJSON **report, const neap_simulation *simulation, size_t count, uint64_t seed,
                 neap_arena *arena, neap_error *err);
/** Runs the one schedule that a report's `faults.schedule` spells. */
int neap_replay(cJSON **report, const neap_simulation *simulation, const char *schedule, neap_arena *arena,
                neap_error *err);

#endif
