/* ctx:http, ctx:exec, ctx:fetch and ctx:probe: questions that the caller answers before running the pass
 * again. */
#include "question.h"
#include "request.h"
#include "script/sandbox/library.h"

#include <neap/text.h>

#include <string.h>

enum {
    KEY_DIGITS = 32
};

static const neap_shape probe_fields[] = {
    {"http", NEAP_IS_TABLE}, {"exec", NEAP_IS_TABLE}, {"fetch", NEAP_IS_TABLE}, {0}};
static const neap_shape probe_shape = {.types = NEAP_IS_TABLE, .fields = probe_fields};

const char *neap_question_key(neap_arena *arena, const cJSON *question)
{
    neap_digest digest = neap_digest_json(question);
    if (neap_json_true(question, "/exec/optional"))
        digest.hex[0] = NEAP_OPTIONAL_QUESTION;
    return neap_arena_strndup(arena, digest.hex, KEY_DIGITS);
}

/* The answer, or NULL after adding the question to the open ones. The key lasts as long as the binding. */
static const cJSON *ask(const char **key, lua_State *L, neap_script *script, const char *type, cJSON *table,
                        const neap_path *path)
{
    cJSON *request = NULL;
    if (strcmp(type, "http") == 0)
        request = neap_http_request(L, script, table, "GET", path);
    else if (strcmp(type, "exec") == 0)
        request = neap_exec_request(L, script, table, path);
    else
        request = neap_fetch_request(L, script, table, path);
    cJSON *question = neap_json_object(script->arena);
    neap_json_add(script->arena, question, type, request);
    cJSON *heartbeat = neap_json_remove(request, "heartbeat"); /* it makes no other question of it */
    *key = neap_question_key(&script->sandbox->scratch, question);
    neap_json_add(script->arena, request, "heartbeat", heartbeat);
    const cJSON *answer = neap_json_get(script->input.answers, *key);
    if (!answer)
        neap_json_set(script->arena, script->effects.questions, *key, question);
    return answer;
}

static void await_answers(neap_script *script)
{
    const neap_waiter *waiter = &script->waiter;
    bool answered = false;
    if (waiter->wait) {
        neap_sandbox_pause(script->sandbox, waiter->give_way);
        answered = waiter->wait(waiter->arg);
        neap_sandbox_unpause(script->sandbox);
    }
    if (!answered)
        neap_sandbox_abandon(script->sandbox, NEAP_EASK, "its probes have no answers yet");
    script->effects.questions = neap_json_object(script->arena);
}

/* Returns the answer, or its member `field`; or nil, the answer's error and its kind. */
static int ask_one(lua_State *L, neap_script *script, const char *type, cJSON *table, const char *field)
{
    const char *key = NULL;
    const cJSON *answer = ask(&key, L, script, type, table, NEAP_PATH(NULL, "request"));
    if (!answer) {
        await_answers(script);
        answer = neap_json_get(script->input.answers, key);
    }
    const cJSON *error = neap_json_get(answer, "error");
    if (error) {
        luaL_pushfail(L);
        neap_push_json(L, error);
        const char *kind = neap_json_str(answer, "/kind");
        if (!kind)
            return 2;
        lua_pushstring(L, kind);
        return 3;
    }
    neap_push_result(L, script, answer);
    if (field)
        lua_getfield(L, -1, field);
    return 1;
}

static int ask_pod(lua_State *L, const char *type)
{
    neap_script *script = neap_method(L);
    cJSON *table = neap_probe_to_json(L, 1, NEAP_PATH(NULL, "request"), &script->sandbox->scratch);
    return ask_one(L, script, type, table, NULL);
}

static int http(lua_State *L)
{
    return ask_pod(L, "http");
}

static int exec(lua_State *L)
{
    return ask_pod(L, "exec");
}

static int fetch(lua_State *L)
{
    neap_script *script = neap_method(L);
    neap_arena *scratch = &script->sandbox->scratch;
    cJSON *target = neap_json_object(scratch);
    neap_json_set_str(scratch, target, "kind", neap_string_argument(L, 1, "the kind", NULL));
    neap_json_set_str(scratch, target, "name", neap_string_argument(L, 2, "the name", NULL));
    if (!lua_isnoneornil(L, 3))
        neap_json_set_str(scratch, target, "namespace", neap_string_argument(L, 3, "the namespace", NULL));
    return ask_one(L, script, "fetch", target, "object");
}

/* Asks the request on top of the stack, whose key is below it. */
static const cJSON *ask_entry(const char **key, lua_State *L, neap_script *script)
{
    neap_path path = {.up = NEAP_PATH(NULL, "requests"), .key = "?"};
    if (lua_type(L, -2) == LUA_TSTRING)
        path.key = lua_tostring(L, -2);
    else if (lua_isinteger(L, -2))
        path = (neap_path){.up = path.up, .index = (size_t)lua_tointeger(L, -2)};
    neap_error err;
    cJSON *entry = neap_probe_to_json(L, -1, &path, &script->sandbox->scratch);
    neap_raise_if(L, neap_shape_check(entry, &probe_shape, &path, &err), &err);
    cJSON *table =
        neap_only_one_of(L, entry, NEAP_CHOICES("http", "exec", "fetch"), "http, exec and fetch", &path);
    return ask(key, L, script, table->string, table, NEAP_PATH(&path, table->string));
}

/* Where an answer was missing, the results have its question's key. */
static void fill_in_answers(lua_State *L, neap_script *script, int results)
{
    for (lua_pushnil(L); lua_next(L, results); lua_pop(L, 1)) {
        if (lua_type(L, -1) != LUA_TSTRING)
            continue;
        lua_pushvalue(L, -2);
        neap_push_result(L, script, neap_json_get(script->input.answers, lua_tostring(L, -2)));
        lua_rawset(L, results);
    }
}

static int probe(lua_State *L)
{
    enum {
        REQUESTS = 1,
        RESULTS,
        ITERATOR
    };
    neap_script *script = neap_method(L);
    lua_settop(L, REQUESTS);
    if (!lua_istable(L, REQUESTS))
        neap_raise(L, "the requests must be a table, not %s", luaL_typename(L, REQUESTS));
    lua_newtable(L);
    neap_push_iterator(L, REQUESTS);
    for (size_t count = 1;; count++) {
        lua_settop(L, ITERATOR);
        lua_pushvalue(L, ITERATOR);
        lua_call(L, 0, 2);
        if (lua_isnil(L, -2))
            break;
        if (count > NEAP_MAX_QUESTIONS)
            neap_raise(L, "over %d requests at once", NEAP_MAX_QUESTIONS);
        const char *key = NULL;
        const cJSON *answer = ask_entry(&key, L, script);
        lua_pop(L, 1);
        if (answer)
            neap_push_result(L, script, answer);
        else
            lua_pushstring(L, key);
        lua_rawset(L, RESULTS);
    }
    lua_settop(L, RESULTS);
    if (neap_json_first(script->effects.questions)) {
        await_answers(script);
        fill_in_answers(L, script, RESULTS);
    }
    return 1;
}

const neap_binding neap_probe_methods[] = {
    {"ctx:http", http}, {"ctx:exec", exec}, {"ctx:fetch", fetch}, {"ctx:probe", probe}, {0},
};
