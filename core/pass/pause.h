/*
 * A round that has asked stays where it is, and goes on when the answers are there. That saves the replay,
 * and ends in the same plan: it is given up if anything that it has read changes, or if another round begins.
 */
#ifndef NEAP_PASS_PAUSE_H
#define NEAP_PASS_PAUSE_H

#include <neap/plan.h>

/**
 * As neap_plan_build, but goes on with the round that is paused in `arena`, if it can. `pass->answers` must
 * be the same object in each round.
 */
const neap_plan *neap_pause_plan(const neap_pass *pass, neap_arena *arena);
/** Releases the arena of a round that has asked: at once, or if it is paused, when it has to give way. */
void neap_pause_yield_arena(neap_arena *arena);
/** Gives up the round that is paused in `arena`, if one is. Call it before the arena or the view goes. */
void neap_pause_drop(const neap_arena *arena);

#endif
