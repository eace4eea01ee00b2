/* The module "neap". */
#include "base/annotation.h"
#include "script/sandbox/convert.h"
#include "script/sandbox/hashed.h"
#include "script/sandbox/library.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <string.h>

static int push_failure(lua_State *L, const char *message)
{
    luaL_pushfail(L);
    lua_pushstring(L, message);
    return 2;
}

static int push_text(lua_State *L, const neap_buf *text)
{
    lua_pushlstring(L, neap_buf_text(text), text->length);
    return 1;
}

/* Roughly the size of the value's text, if each line starts with `margin` and each level adds `indent`. */
static size_t printed_size(const cJSON *value, size_t margin, size_t indent)
{
    size_t size = margin + 1 + (value->string ? strlen(value->string) : 0);
    for (const char *c = value->valuestring; c && *c; c++)
        size += *c == '\n' ? margin + 1 : 1;
    NEAP_JSON_EACH (item, value)
        size += printed_size(item, margin + indent, indent);
    return size;
}

/* Printing cannot be interrupted, and indentation can multiply a value's size. */
static const cJSON *value_argument(lua_State *L, size_t indent)
{
    lua_settop(L, 1);
    const cJSON *value = neap_to_json(L, 1, "value", &neap_sandbox_of(L)->scratch);
    if (printed_size(value, 0, indent) > NEAP_MAX_DOCUMENT)
        neap_raise(L, "the value's text would be over %d MiB", NEAP_MAX_DOCUMENT >> 20);
    return value;
}

/* Parsing cannot be interrupted, and a tree takes many times the memory of its text. */
static const char *document_argument(lua_State *L, size_t *length)
{
    const char *text = neap_string_argument(L, 1, "the text", length);
    if (*length > NEAP_MAX_DOCUMENT)
        neap_raise(L, "the text is over %d MiB", NEAP_MAX_DOCUMENT >> 20);
    return text;
}

static int policy(lua_State *L)
{
    if (!lua_istable(L, 1))
        neap_raise(L, "the policy must be a table, not %s", luaL_typename(L, 1));
    lua_settop(L, 1);
    return 1;
}

static int array(lua_State *L)
{
    lua_settop(L, 1);
    if (lua_isnil(L, 1))
        lua_newtable(L);
    else if (!lua_istable(L, 1))
        neap_raise(L, "the list must be a table, not %s", luaL_typename(L, 1));
    neap_mark_list(L, -1);
    return 1;
}

/* Replaces the value on top of the stack with its member `key`, or with nil if it is no table. */
static void descend(lua_State *L, const char *key)
{
    if (lua_istable(L, -1)) {
        lua_pushstring(L, key);
        lua_rawget(L, -2);
    } else {
        lua_pushnil(L);
    }
    lua_remove(L, -2);
}

static int asked(lua_State *L)
{
    if (!lua_istable(L, 1) && !lua_isnil(L, 1))
        neap_raise(L, "the object must be a table or nil, not %s", luaL_typename(L, 1));
    const char *key = neap_string_argument(L, 2, "the key", NULL);
    lua_pushvalue(L, 1);
    descend(L, "metadata");
    descend(L, "annotations");
    descend(L, key);
    lua_pushboolean(L, lua_isstring(L, -1) ? !neap_means_no(lua_tostring(L, -1)) : lua_toboolean(L, -1));
    return 1;
}

static const neap_buf *canonical_argument(lua_State *L)
{
    neap_buf *text = &neap_sandbox_of(L)->text;
    if (!neap_plain_to_text(text, L, 1))
        neap_json_print(text, value_argument(L, 0), NEAP_JSON_CANONICAL);
    return text;
}

static int hash(lua_State *L)
{
    const neap_buf *text = canonical_argument(L);
    neap_digest digest = neap_digest_of(text->data, text->length);
    if (neap_sandbox_of(L)->hashed)
        neap_hashed_keep(neap_sandbox_of(L)->hashed, &digest, text);
    lua_pushstring(L, digest.hex);
    return 1;
}

static int quantity(lua_State *L)
{
    lua_settop(L, 1);
    if (lua_type(L, 1) == LUA_TNUMBER)
        return 1;
    neap_error err;
    long double value = 0;
    if (neap_quantity_parse(&value, neap_string_argument(L, 1, "the quantity", NULL), &err) < 0)
        return push_failure(L, err.message);
    if (value >= -0x1p63L && value < 0x1p63L && value == (long double)(lua_Integer)value)
        lua_pushinteger(L, (lua_Integer)value);
    else
        lua_pushnumber(L, (lua_Number)value);
    return 1;
}

static int epoch_seconds(lua_State *L)
{
    int64_t ms = 0;
    size_t length = 0;
    const char *text = neap_string_argument(L, 1, "the timestamp", &length);
    if (strlen(text) != length || !neap_time_parse(&ms, text))
        return push_failure(L, "the text is not a timestamp such as 2025-01-31T12:00:00Z");
    lua_pushinteger(L, ms / 1000 - (ms % 1000 < 0));
    return 1;
}

static int timestamp(lua_State *L)
{
    const lua_Integer last = 253402300799; /* of the year 9999 */
    lua_Integer seconds = lua_isinteger(L, 1) ? lua_tointeger(L, 1) : -1;
    if (seconds < 0 || seconds > last)
        neap_raise(L, "the time must be a whole number of seconds since 1970");
    lua_pushstring(L, neap_time_format(seconds * 1000, 0).text);
    return 1;
}

static int json_encode(lua_State *L)
{
    return push_text(L, canonical_argument(L));
}

static int json_decode(lua_State *L)
{
    size_t length = 0;
    const char *text = document_argument(L, &length);
    neap_error err;
    cJSON *value = NULL;
    if (neap_json_parse(&value, text, length, &neap_sandbox_of(L)->scratch, &err) < 0)
        return push_failure(L, err.message);
    neap_push_json_exactly(L, value);
    return 1;
}

static int yaml_encode(lua_State *L)
{
    neap_buf *text = &neap_sandbox_of(L)->text;
    neap_yaml_print(text, value_argument(L, 2));
    return push_text(L, text);
}

static int parse_yaml(cJSON **documents, lua_State *L, neap_error *err)
{
    size_t length = 0;
    const char *text = document_argument(L, &length);
    return neap_yaml_parse(documents, text, length, "yaml", &neap_sandbox_of(L)->scratch, err);
}

static int yaml_decode_all(lua_State *L)
{
    neap_error err;
    cJSON *documents = NULL;
    if (parse_yaml(&documents, L, &err) < 0)
        return push_failure(L, err.message);
    neap_push_json_exactly(L, documents);
    return 1;
}

static int yaml_decode(lua_State *L)
{
    neap_error err;
    cJSON *documents = NULL;
    if (parse_yaml(&documents, L, &err) < 0)
        return push_failure(L, err.message);
    if (neap_json_count(documents) > 1)
        return push_failure(L, "the text holds more than one document");
    if (neap_json_first(documents))
        neap_push_json_exactly(L, neap_json_first(documents));
    else
        neap_push_null(L);
    return 1;
}

static int base64_encode(lua_State *L)
{
    size_t length = 0;
    const char *bytes = neap_string_argument(L, 1, "the value", &length);
    neap_buf *text = &neap_sandbox_of(L)->text;
    neap_base64_encode(text, bytes, length);
    return push_text(L, text);
}

static int base64_decode(lua_State *L)
{
    size_t length = 0;
    const char *text = neap_string_argument(L, 1, "the text", &length);
    neap_buf *bytes = &neap_sandbox_of(L)->text;
    neap_error err;
    if (neap_base64_decode(bytes, text, length, &err) < 0)
        return push_failure(L, err.message);
    return push_text(L, bytes);
}

static const neap_binding functions[] = {
    {"neap.policy", policy},
    {"neap.merge", neap_lua_merge},
    {"neap.array", array},
    {"neap.asked", asked},
    {"neap.hash", hash},
    {"neap.quantity", quantity},
    {"neap.time", epoch_seconds},
    {"neap.timestamp", timestamp},
    {"neap.file", neap_lua_file},
    {"neap.template", neap_lua_template},
    {0},
};

static const struct {
    const char *name;
    neap_binding functions[4];
} codecs[] = {
    {"json", {{"neap.json.encode", json_encode}, {"neap.json.decode", json_decode}}},
    {"yaml",
     {{"neap.yaml.encode", yaml_encode},
      {"neap.yaml.decode", yaml_decode},
      {"neap.yaml.decode_all", yaml_decode_all}}},
    {"base64", {{"neap.base64.encode", base64_encode}, {"neap.base64.decode", base64_decode}}},
};

void neap_push_helpers(lua_State *L)
{
    lua_newtable(L);
    neap_bind(L, functions);
    for (size_t i = 0; i < NEAP_COUNT(codecs); i++) {
        lua_newtable(L);
        neap_bind(L, codecs[i].functions);
        lua_setfield(L, -2, codecs[i].name);
    }
    neap_push_null(L);
    lua_setfield(L, -2, "null");
}
