/* ctx:get, ctx:list and ctx:children: reads from the cache. */
#include "kube/cache/excerpt.h"
#include "pass.h"
#include "request.h"

#include <neap/text.h>

static const neap_shape option_fields[] = {
    {"selector", NEAP_IS_STRING | NEAP_IS_TABLE},
    {"namespace", NEAP_IS_STRING, .syntax = &neap_not_empty},
    {"fields", NEAP_IS_LIST, .each = &neap_pointer_shape},
    {0},
};
static const neap_shape options_shape = {.types = NEAP_IS_TABLE, .fields = option_fields};

static const neap_kind *kind_argument(lua_State *L, const neap_script *script)
{
    neap_error err;
    const neap_kind *kind = NULL;
    const char *id = neap_string_argument(L, 1, "the kind", NULL);
    neap_raise_if(L, neap_view_kind(&kind, script->input.reader->view, id, &err), &err);
    return kind;
}

static int push_objects(lua_State *L, neap_script *script, const cJSON *objects)
{
    lua_createtable(L, (int)neap_json_count(objects), 0);
    lua_Integer length = 0;
    NEAP_JSON_EACH (object, objects) {
        neap_sandbox_poll(script->sandbox);
        neap_push_object(L, script, object);
        lua_rawseti(L, -2, ++length);
    }
    neap_mark_list(L, -1);
    return 1;
}

static int get(lua_State *L)
{
    neap_script *script = neap_method(L);
    const neap_kind *kind = kind_argument(L, script);
    const char *name = neap_string_argument(L, 2, "the name", NULL);
    const char *ns = lua_isnoneornil(L, 3) ? NULL : neap_string_argument(L, 3, "the namespace", NULL);
    ns = neap_namespace_for(L, script, kind, ns);
    neap_error err;
    cJSON *object = NULL;
    neap_raise_if(L, neap_reader_get(&object, script->input.reader, kind, ns, name, &err), &err);
    neap_push_object(L, script, object);
    return 1;
}

static int list(lua_State *L)
{
    neap_script *script = neap_method(L);
    const neap_kind *kind = kind_argument(L, script);
    const cJSON *options =
        lua_isnoneornil(L, 2) ? NULL : neap_shaped_argument(L, 2, "options", &options_shape, script->arena);
    const char *ns = neap_json_get(options, "namespace") ? neap_json_str(options, "/namespace") : script->ns;
    if (!kind->namespaced || neap_same(ns, "*"))
        ns = NULL;

    neap_error err;
    const neap_selector *selector = NULL;
    const cJSON *wanted = neap_json_get(options, "selector");
    if (wanted && neap_selector_from_json(&selector, wanted, script->arena, &err) < 0)
        neap_raise(L, "options.selector: %s", err.message);
    neap_objects found;
    neap_raise_if(L, neap_reader_select(&found, script->input.reader, kind, ns, selector, &err), &err);
    const cJSON *fields = neap_json_get(options, "fields");
    cJSON *objects = neap_json_array(script->arena);
    for (size_t i = 0; i < found.count; i++) {
        neap_sandbox_poll(script->sandbox);
        neap_json_push(objects, fields ? neap_object_excerpt(found.items[i], kind, fields, script->arena)
                                       : neap_object_parse(found.items[i], script->arena));
    }
    return push_objects(L, script, objects);
}

static int children(lua_State *L)
{
    neap_script *script = neap_method(L);
    const neap_kind *kind = kind_argument(L, script);
    if (!neap_view_source(script->input.reader->view, kind, NEAP_SOURCE_OWNED))
        neap_raise(L, "%s is not in the policy's `owns`", kind->id);
    return push_objects(L, script, script->input.children(script->input.arg, kind));
}

const neap_binding neap_read_methods[] = {
    {"ctx:get", get}, {"ctx:list", list}, {"ctx:children", children}, {0}};
