/* What the author of a story is shown before each move. policies/lib/neap/explore/init.lua has the fields. */
#ifndef NEAP_SIM_STORIES_SCENE_H
#define NEAP_SIM_STORIES_SCENE_H

#include "sim/scenario/trial.h"

/** Lasts until the next sweep. */
const cJSON *sim_scene_of(sim_trial *trial, sim_parent *parent);

#endif
