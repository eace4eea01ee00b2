#include "story.h"

#include "scene.h"
#include "sim/scenario/scenario.h"

#include <neap/text.h>

#define PLACE "a story"

typedef struct sim_telling {
    sim_options options;
    const sim_teller *teller;
    sim_story *story;
    sim_trial trial;
    neap_scenario checked;
    neap_arena *arena;
} telling;

/* False if the cluster does not take the step, which then leaves no trace. */
static bool play(telling *self, const cJSON *written)
{
    neap_error ignored = NEAP_ERROR_INIT;
    if (sim_trial_stopped(&self->trial) ||
        sim_scenario_add_step(&self->checked, written, PLACE, &ignored) < 0 ||
        sim_trial_step(&self->trial, self->checked.steps->child->prev, &ignored) < 0)
        return false;
    neap_json_push(self->story->steps, neap_json_copy(self->arena, written));
    return true;
}

static void make_move(telling *self, const cJSON *move, const sim_parent *parent)
{
    if (!play(self, neap_json_get(move, "step")))
        return;
    neap_json_push(self->story->moves, neap_json_copy(self->arena, move));
    self->story->edited |= parent && neap_json_true(move, "/edit") && !parent->failed;
}

static int improvise(telling *self, neap_error *err)
{
    sim_cluster *cluster = &self->trial.cluster;
    sim_parent *parent = cluster->parents;
    uint32_t dice = (uint32_t)(self->story->seed >> 32), place = (uint32_t)self->story->seed;
    for (size_t skip = parent ? dice % HASH_COUNT(cluster->parents) : 0; skip > 0; skip--)
        parent = parent->hh.next;
    cJSON *state = neap_json_object(self->arena);
    neap_json_set_int(self->arena, state, "seed", dice);
    neap_json_set_int(self->arena, state, "place", place);
    while (parent && !sim_trial_stopped(&self->trial)) {
        neap_returned next;
        if (neap_module_call(&next, self->teller->author, "move",
                             (const cJSON *[]){state, sim_scene_of(&self->trial, parent)}, 2, self->arena,
                             err) < 0)
            return err->code;
        if (!cJSON_IsObject(neap_json_first(next.values)))
            break;
        state = next.first;
        make_move(self, neap_json_first(next.values), parent);
    }
    return NEAP_OK;
}

/* Returns whether there was anything to undo. */
static bool undo(telling *self, bool late)
{
    bool any = false;
    NEAP_JSON_EACH (move, self->story->moves) {
        if (neap_json_get(move, "undo") && neap_json_true(move, "/late") == late)
            any |= play(self, neap_json_get(move, "undo"));
    }
    return any;
}

static void conclude(telling *self)
{
    cJSON *recovers = neap_json_object(self->arena);
    neap_json_set(self->arena, neap_json_ensure(self->arena, recovers, "/expect"), "stuck",
                  neap_json_bool(self->arena, false));
    undo(self, false);
    play(self, recovers);
    if (undo(self, true))
        play(self, recovers);
}

static int tell(telling *self, const cJSON *moves, neap_error *err)
{
    NEAP_JSON_EACH (move, moves)
        make_move(self, move, NULL);
    if (!moves && improvise(self, err) < 0)
        return err->code;
    conclude(self);
    return NEAP_OK;
}

int sim_story_replay(cJSON **report, const sim_teller *teller, const sim_story *story, neap_arena *arena,
                     neap_error *err)
{
    neap_simulation simulation = *teller->simulation;
    neap_scenario scenario = *simulation.scenario;
    scenario.arena = arena;
    scenario.steps = neap_json_copy(arena, scenario.steps);
    simulation.scenario = &scenario;
    simulation.progress = NULL;
    NEAP_JSON_EACH (step, story->steps) {
        if (sim_scenario_add_step(&scenario, step, PLACE, err) < 0)
            return err->code;
    }
    return teller->faults ? neap_explore(report, &simulation, teller->faults, story->seed, arena, err)
                          : neap_simulate(report, &simulation, arena, err);
}

int sim_story_begin(sim_telling **out, const sim_teller *teller, neap_arena *arena, neap_error *err)
{
    const neap_scenario *given = teller->simulation->scenario;
    telling *self = *out = NEAP_NEW(arena, telling, 1);
    *self = (telling){.options = {.brief = true, .planned = sim_reach_note, .arg = teller->reach},
                      .teller = teller,
                      .trial = {.options = &self->options, .arena = arena},
                      .checked = neap_scenario_make(given->kinds, given->ns, arena),
                      .arena = arena};
    if (sim_trial_open(&self->trial, teller->simulation, err) == NEAP_OK &&
        sim_trial_play(&self->trial, err) == NEAP_OK)
        return NEAP_OK;
    sim_story_abandon(self);
    return err->code;
}

void sim_story_abandon(sim_telling *begun)
{
    sim_outcome outcome;
    neap_error ignored = NEAP_ERROR_INIT;
    sim_trial_close(&outcome, &begun->trial, NEAP_ERROR, &ignored);
}

int sim_story_finish(sim_story *out, sim_telling *begun, uint64_t seed, const cJSON *moves, neap_error *err)
{
    *out = (sim_story){seed, neap_json_array(begun->arena), neap_json_array(begun->arena)};
    begun->story = out;
    sim_outcome outcome;
    if (sim_trial_close(&outcome, &begun->trial, tell(begun, moves, err), err) < 0)
        return err->code;
    out->check = outcome.check;
    if (out->check || !begun->teller->faults)
        return NEAP_OK;
    cJSON *report = NULL;
    int rc = sim_story_replay(&report, begun->teller, out, begun->arena, err);
    out->check = neap_json_str(report, "/faults/check");
    return rc;
}
