#include "settle.h"

#include "trial.h"

int sim_settle(sim_settled *out, const neap_simulation *simulation, neap_arena *arena, neap_error *err)
{
    sim_trial trial = {.options = &(sim_options){.brief = true}, .arena = arena};
    int rc = sim_trial_open(&trial, simulation, err);
    if (rc == NEAP_OK)
        rc = sim_trial_play(&trial, err);
    *out = (sim_settled){neap_json_array(arena), neap_loop_wall(trial.cluster.server.loop)};
    SIM_EACH (entry, sim_list(&trial.cluster.server, NULL, NULL))
        neap_json_push(out->objects, neap_json_copy(arena, entry->json));
    sim_outcome outcome;
    return sim_trial_close(&outcome, &trial, rc, err);
}
