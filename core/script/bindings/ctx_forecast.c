/* ctx:permits, ctx:forecast and ctx:changes: the disruptions that a policy has ahead. */
#include "pass.h"

static const neap_shape disruption_fields[] = {
    {"verb", NEAP_IS_STRING, .required = true,
     .choices = NEAP_CHOICES("restart", "remove", "replace", "stop", "switchover", "delete", "act")},
    {"kind", NEAP_IS_STRING, .syntax = &neap_not_empty},
    {"name", NEAP_IS_STRING, .required = true, .syntax = &neap_object_name_syntax},
    {"target", NEAP_IS_STRING, .required = true},
    {"from", NEAP_IS_STRING},
    {"reason", NEAP_IS_STRING},
    {"deletes", NEAP_IS_LIST, .each = &neap_any_string},
    {"primary", NEAP_IS_BOOLEAN},
    {"begun", NEAP_IS_BOOLEAN},
    {"broken", NEAP_IS_BOOLEAN},
    {"unlisted", NEAP_IS_BOOLEAN},
    {0},
};
static const neap_shape disruption_shape = {.types = NEAP_IS_TABLE, .fields = disruption_fields};
static const neap_shape disruptions_shape = {.types = NEAP_IS_LIST, .each = &disruption_shape};

static const neap_shape side_fields[] = {
    {"pod", NEAP_IS_TABLE, .required = true},
    {"objects", NEAP_IS_LIST},
    {0},
};
static const neap_shape side_shape = {.types = NEAP_IS_TABLE, .fields = side_fields};

static int permits(lua_State *L)
{
    neap_script *script = neap_component_method(L);
    const cJSON *given = neap_shaped_argument(L, 1, "disruption", &disruption_shape, script->arena);
    const char *refusal = script->forecast ? script->forecast->refuse(script->forecast_arg, given) : NULL;
    lua_pushboolean(L, !refusal);
    lua_pushstring(L, refusal);
    return 2;
}

static int forecast(lua_State *L)
{
    neap_script *script = neap_component_method(L);
    const cJSON *given = neap_shaped_argument(L, 1, "disruptions", &disruptions_shape, script->arena);
    if (script->forecast)
        script->forecast->announce(script->forecast_arg, given);
    return 0;
}

static int changes(lua_State *L)
{
    neap_script *script = neap_component_method(L);
    const cJSON *before = neap_shaped_argument(L, 1, "before", &side_shape, script->arena);
    const cJSON *after = neap_shaped_argument(L, 2, "after", &side_shape, script->arena);
    bool live = neap_json_at(before, "/pod/metadata/uid");
    lua_pushstring(L, script->forecast ? script->forecast->explain(script->forecast_arg, before, after, live)
                                       : NULL);
    return 1;
}

const neap_binding neap_forecast_methods[] = {
    {"ctx:permits", permits}, {"ctx:forecast", forecast}, {"ctx:changes", changes}, {0}};
