/* ctx:now, ctx:requeue and ctx:random. Time and chance are inputs of the pass, so that it can be replayed. */
#include "pass.h"

#include <neap/text.h>

#include <math.h>
#include <string.h>

enum {
    SEED_SIZE = 32,
    LONGEST_REQUEUE_SECONDS = 365 * 24 * 3600
};

static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

static int now(lua_State *L)
{
    lua_pushinteger(L, neap_method(L)->input.now_ms / 1000);
    return 1;
}

static int requeue(lua_State *L)
{
    neap_effects *effects = &neap_method(L)->effects;
    lua_Number seconds = lua_tonumber(L, 1);
    if (lua_type(L, 1) != LUA_TNUMBER || isnan(seconds))
        neap_raise(L, "the delay must be a number of seconds");
    int64_t ms = (int64_t)ceil(fmin(fmax(seconds, 0), LONGEST_REQUEUE_SECONDS) * 1000);
    if (effects->requeue_ms < 0 || ms < effects->requeue_ms)
        effects->requeue_ms = ms;
    return 0;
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
    lua_pushstring(L, text);
    return 1;
}

const neap_binding neap_time_methods[] = {
    {"ctx:now", now}, {"ctx:requeue", requeue}, {"ctx:random", random_text}, {0}};
