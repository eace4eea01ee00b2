/* ctx:now, ctx:reached, ctx:requeue and ctx:random. Time and chance are inputs of the pass, so that it can be
 * replayed. */
#include "pass.h"

#include <neap/text.h>

#include <math.h>
#include <string.h>

enum {
    SEED_SIZE = 32,
    FEW_DRAWS = 64, /* more are not worth the search */
    LONGEST_REQUEUE_SECONDS = 365 * 24 * 3600
};

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

static int now(lua_State *L)
{
    neap_script *script = neap_method(L);
    script->deadline_ms = 0;
    lua_pushinteger(L, script->input.now_ms / 1000);
    return 1;
}

static lua_Number seconds_argument(lua_State *L, const char *what)
{
    lua_Number seconds = lua_tonumber(L, 1);
    if (lua_type(L, 1) != LUA_TNUMBER || isnan(seconds))
        neap_raise(L, "%s must be a number of seconds", what);
    return seconds;
}

/* Returns the delay as it is asked for. */
static int64_t ask_for_pass(neap_effects *effects, lua_Number seconds)
{
    int64_t ms = (int64_t)ceil(fmin(fmax(seconds, 0), LONGEST_REQUEUE_SECONDS) * 1000);
    if (effects->requeue_ms < 0 || ms < effects->requeue_ms)
        effects->requeue_ms = ms;
    return ms;
}

static int requeue(lua_State *L)
{
    neap_script *script = neap_method(L);
    ask_for_pass(&script->effects, seconds_argument(L, "the delay"));
    return 0;
}

static int reached(lua_State *L)
{
    neap_script *script = neap_method(L);
    int64_t second = script->input.now_ms / 1000;
    lua_Number left = seconds_argument(L, "the time") - (lua_Number)second;
    if (left > 0) {
        int64_t deadline_ms = second * 1000 + ask_for_pass(&script->effects, left);
        if (deadline_ms < script->deadline_ms)
            script->deadline_ms = deadline_ms;
    }
    lua_pushboolean(L, left <= 0);
    return 1;
}

/* SHA-256 of the seed and a counter. */
static void next_block(uint8_t out[32], neap_script *script)
{
    uint8_t input[SEED_SIZE + sizeof script->random_blocks];
    memcpy(input, script->input.seed, SEED_SIZE);
    for (size_t i = 0; i < sizeof script->random_blocks; i++)
        input[SEED_SIZE + i] = (uint8_t)(script->random_blocks >> (8 * i));
    script->random_blocks++;
    neap_sha256(out, input, sizeof input);
}

static int random_text(lua_State *L)
{
    neap_script *script = neap_method(L);
    lua_Integer length = lua_tointeger(L, 1);
    if (lua_type(L, 1) != LUA_TNUMBER || length < 1 || length > NEAP_MAX_RANDOM)
        neap_raise(L, "the length must be an integer from 1 to %d", NEAP_MAX_RANDOM);
    if (++script->draws > NEAP_MAX_DRAWS)
        neap_raise(L, "called over %d times in one pass", NEAP_MAX_DRAWS);
    char *text = neap_arena_alloc(script->arena, (size_t)length + 1);
    for (lua_Integer made = 0; made < length;) {
        uint8_t block[32];
        next_block(block, script);
        for (size_t i = 0; i < sizeof block && made < length; i++) {
            size_t choice = block[i] % 64; /* the two beyond the alphabet are dropped, so none is favoured */
            if (choice < sizeof alphabet - 1)
                text[made++] = alphabet[choice];
        }
    }
    neap_mask_learn(&script->masker, text);
    neap_json_push(script->loose_draws, neap_json_string(script->arena, text));
    lua_pushstring(L, text);
    return 1;
}

void neap_strike_draws(neap_script *script, const cJSON *once)
{
    if (!script->loose_draws->child || script->draws > FEW_DRAWS)
        return;
    NEAP_JSON_EACH (part, once)
        neap_strike_draws(script, part);
    cJSON *draw = cJSON_IsString(once) ? script->loose_draws->child : NULL;
    while (draw && !neap_same(draw->valuestring, once->valuestring))
        draw = draw->next;
    if (draw)
        neap_json_detach(script->loose_draws, draw);
}

const neap_binding neap_time_methods[] = {
    {"ctx:now", now}, {"ctx:reached", reached}, {"ctx:requeue", requeue}, {"ctx:random", random_text}, {0}};
