/* One pass of a policy's Lua, as the methods of `ctx` see it. */
#ifndef NEAP_SCRIPT_BINDINGS_PASS_H
#define NEAP_SCRIPT_BINDINGS_PASS_H

#include "base/mask.h"
#include "forecast.h"
#include "script/bindings/waiter.h"
#include "script/sandbox/convert.h"
#include "script/sandbox/shape.h"

#include <neap/script.h>

/** In the registry: the table `ctx`. */
#define NEAP_CONTEXT_TABLE "neap.context"

struct neap_script {
    const neap_policy *policy;
    neap_script_input input;
    neap_arena *arena;
    neap_sandbox *sandbox;
    const char *ns; /* the parent's, or NULL */

    const char *component; /* the one being evaluated, or NULL */
    neap_output *output;   /* likewise */
    cJSON *operations;     /* the running ones, as in policy/operations.h; or NULL */
    neap_effects effects;
    neap_waiter waiter; /* or zeroed */
    size_t objects, lines, draws;
    neap_masker masker;
    uint64_t random_blocks;
    const neap_forecast_host *forecast; /* or NULL */
    void *forecast_arg;
    cJSON *loose_draws;  /* what ctx:random gave, until it turns up in a `once` object */
    int64_t deadline_ms; /* as in deadline.h */
};

extern const neap_binding neap_read_methods[], neap_probe_methods[], neap_act_methods[],
    neap_report_methods[], neap_time_methods[], neap_operation_methods[], neap_forecast_methods[];

/** A JSON pointer. */
extern const neap_shape neap_pointer_shape;

/** Starts a method of `ctx`: takes `ctx` itself off the arguments. */
neap_script *neap_method(lua_State *L);
/** Likewise, for one that only a component's functions may call. */
neap_script *neap_component_method(lua_State *L);

/** The argument at `index` as JSON in `arena`, or raises unless it has the shape. */
cJSON *neap_shaped_argument(lua_State *L, int index, const char *what, const neap_shape *shape,
                            neap_arena *arena);
/** The argument at `index`, a text for people, as a JSON string that is yet to be masked. */
cJSON *neap_message_argument(lua_State *L, int index, const char *what, neap_script *script);
/** Appends to one of the pass's lists, or raises if that is full. */
void neap_add_effect(lua_State *L, cJSON *list, cJSON *effect);

/** Adds a line to the pass's log. */
void neap_script_print(void *host, const char *text, size_t length);

/** Pushes an object of the cluster, or nil for NULL, and notes its secrets. It must outlive the pass. */
void neap_push_object(lua_State *L, neap_script *script, const cJSON *object);
/** Pushes the result of a probe or an action. */
void neap_push_result(lua_State *L, neap_script *script, const cJSON *result);

/** Chance in an object that is made only once is no reason to run the policy again. */
void neap_strike_draws(neap_script *script, const cJSON *once);

/** Checks the list that `function` returned, on top of the stack, and converts it. */
cJSON *neap_returned_objects(lua_State *L, neap_script *script, const char *function);

#endif
