/* What `desired` and `repair` return. */
#include "pass.h"

static bool is_pointer(const char *text)
{
    return text[0] == '/';
}

static const neap_syntax pointer_syntax = {is_pointer, "a JSON pointer, such as \"/spec/replicas\""};
const neap_shape neap_pointer_shape = {.types = NEAP_IS_STRING, .syntax = &pointer_syntax};

static const neap_shape directive_fields[] = {
    {"update", NEAP_IS_STRING, .choices = NEAP_CHOICES("apply", "manual", "once")},
    {"recreate", NEAP_IS_LIST, .each = &neap_pointer_shape},
    {"orphan", NEAP_IS_BOOLEAN},
    {"prune", NEAP_IS_STRING, .choices = NEAP_CHOICES("delete", "keep")},
    {"protect", NEAP_IS_STRING | NEAP_IS_BOOLEAN, .syntax = &neap_not_empty},
    {"ignore", NEAP_IS_LIST, .each = &neap_pointer_shape},
    {"adopt", NEAP_IS_BOOLEAN},
    {"ready", NEAP_IS_BOOLEAN},
    {"repair", NEAP_IS_BOOLEAN},
    {0},
};
static const neap_shape directives_shape = {.types = NEAP_IS_TABLE, .fields = directive_fields};

static int check_object(const cJSON *object, const neap_path *path, neap_error *err)
{
    if (!cJSON_IsObject(object))
        return neap_fail_at(err, path, "must be an object, not a %s", neap_json_type_name(object));
    cJSON *directives = neap_json_get(object, "neap");
    const neap_path *place = NEAP_PATH(path, "neap");
    if (directives && neap_shape_check(directives, &directives_shape, place, err) < 0)
        return NEAP_EINVALID;
    if (neap_json_true(directives, "/protect"))
        return neap_fail_at(err, NEAP_PATH(place, "protect"), "must be a reason, or false");
    return NEAP_OK;
}

cJSON *neap_returned_objects(lua_State *L, neap_script *script, const char *function)
{
    const neap_path *path = NEAP_PATH(NULL, neap_arena_printf(script->arena, "%s()", function));
    if (lua_isnil(L, -1))
        neap_raise(L, "%s returned nil, not a list of objects; to have none, and prune any, return {}",
                   function);
    if (!lua_istable(L, -1))
        neap_raise(L, "%s returned a %s, not a list of objects", function, luaL_typename(L, -1));
    if (script->objects + lua_rawlen(L, -1) > NEAP_MAX_OBJECTS)
        neap_raise(L, "a parent may have up to %d objects", NEAP_MAX_OBJECTS);
    cJSON *objects = neap_to_json(L, -1, path->key, script->arena);
    if (neap_json_get(objects, "kind"))
        neap_raise(L, "%s returned one object, not a list of objects: put it in braces", function);
    NEAP_JSON_EACH (object, objects) {
        neap_mask_learn_object(&script->masker, object);
        if (neap_json_is(object, "/neap/update", "once"))
            neap_strike_draws(script, object);
    }

    neap_error err;
    neap_raise_if(L, neap_shape_check(objects, &(neap_shape){.types = NEAP_IS_LIST}, path, &err), &err);
    size_t position = 0;
    NEAP_JSON_EACH (object, objects)
        neap_raise_if(L, check_object(object, NEAP_PATH_AT(path, ++position), &err), &err);
    script->objects += position;
    return objects;
}
