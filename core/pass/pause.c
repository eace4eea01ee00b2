#include "pause.h"

#include "base/fiber.h"
#include "inputs.h"
#include "plan/waiting.h"

/* There is one Lua heap for policies, and so one round that can be paused. */
static struct {
    neap_pass pass;
    neap_arena *arena;
    const neap_plan *plan; /* while it is paused, the interim one */
    neap_inputs inputs;
    bool paused, answered;
} current;

static void resume(bool answered)
{
    current.paused = false;
    current.answered = answered;
    neap_fiber_resume();
}

static void give_way(void)
{
    if (!current.paused)
        return;
    resume(false);
    neap_arena_release(current.arena);
}

static neap_inputs inputs_now(const neap_pass *pass)
{
    return neap_inputs_of(neap_footprint_of(current.plan), pass, current.arena);
}

static bool await(const neap_plan *interim)
{
    if (!current.answered)
        return false;
    current.plan = interim;
    current.inputs = inputs_now(&current.pass);
    current.paused = true;
    neap_fiber_yield();
    return current.answered;
}

static void build(void *unused)
{
    static const neap_patience patience = {await, give_way};
    (void)unused;
    current.plan = neap_plan_build_waiting(&current.pass, &patience, current.arena);
}

static bool is_paused_in(const neap_arena *arena)
{
    return current.paused && current.arena == arena;
}

const neap_plan *neap_pause_plan(const neap_pass *pass, neap_arena *arena)
{
    if (is_paused_in(arena) && pass->view == current.pass.view &&
        neap_inputs_same(current.inputs, inputs_now(pass), true)) {
        resume(true);
        return current.plan;
    }
    neap_pause_drop(arena);
    give_way();
    current.pass = *pass;
    current.arena = arena;
    current.answered = true;
    neap_fiber_start(build, NULL);
    return current.plan;
}

void neap_pause_yield_arena(neap_arena *arena)
{
    if (!is_paused_in(arena))
        neap_arena_release(arena);
}

void neap_pause_drop(const neap_arena *arena)
{
    if (is_paused_in(arena))
        resume(false);
}
