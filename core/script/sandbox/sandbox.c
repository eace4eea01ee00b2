#include "sandbox.h"

#include "ticker.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Sanitizers slow our bindings several times over, but not Lua, which is a system library. */
#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier): gcc lacks it before 14
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum {
    BINDING_SLOWDOWN = 10
};
#else
enum {
    BINDING_SLOWDOWN = 1
};
#endif

enum {
    TRACEBACK_LEVELS = 16,
    GC_PAUSE = 200,        /* Lua's default: collect when the heap has doubled */
    FIRST_GC_PAUSE = 1000, /* most passes end before that, and so never collect */
};

static neap_sandbox sandboxes[NEAP_REGION_HEALTH + 1];
static neap_sandbox *volatile running;

neap_sandbox *neap_sandbox_of(lua_State *L)
{
    return *(neap_sandbox **)lua_getextraspace(L);
}

/* Messages */

static NEAP_PRINTF(2, 3) void say(neap_sandbox *sandbox, const char *format, ...)
{
    size_t used = strlen(sandbox->message);
    va_list args;
    va_start(args, format);
    vsnprintf(sandbox->message + used, sizeof sandbox->message - used, format, args);
    va_end(args);
}

/* Only the script's own frames: those of C functions would tell its author nothing. */
static void say_traceback(neap_sandbox *sandbox)
{
    const char *heading = "\nstack traceback:";
    lua_Debug frame;
    for (int level = 0; lua_getstack(sandbox->state, level, &frame); level++) {
        if (level == TRACEBACK_LEVELS) {
            say(sandbox, "\n  ...");
            break;
        }
        lua_getinfo(sandbox->state, "Sln", &frame);
        if (frame.currentline <= 0)
            continue;
        say(sandbox, "%s\n  %s:%d", heading, frame.source + 1, frame.currentline);
        if (frame.name)
            say(sandbox, ": in %s", frame.name);
        heading = "";
    }
}

static void say_error(neap_sandbox *sandbox)
{
    lua_State *L = sandbox->state;
    sandbox->message[0] = '\0';
    if (lua_isstring(L, -1))
        say(sandbox, "%s", lua_tostring(L, -1));
    else
        say(sandbox, "an error was raised with a %s value in place of a message", luaL_typename(L, -1));
}

static int on_error(lua_State *L)
{
    if (!lua_isstring(L, 1))
        luaL_callmeta(L, 1, "__tostring");
    say_error(neap_sandbox_of(L));
    say_traceback(neap_sandbox_of(L));
    return 1;
}

/* Limits */

static _Noreturn void escape(neap_sandbox *sandbox, neap_code code)
{
    sandbox->outcome = code;
    siglongjmp(sandbox->escape, 1);
}

void neap_sandbox_abandon(neap_sandbox *sandbox, neap_code code, const char *message)
{
    sandbox->holds++;
    snprintf(sandbox->message, sizeof sandbox->message, "%s", message);
    escape(sandbox, code);
}

static void say_out_of_time(neap_sandbox *sandbox)
{
    sandbox->message[0] = '\0';
    say(sandbox, "stopped after %d ms of CPU time", NEAP_MAX_SCRIPT_MS);
}

static _Noreturn void out_of_memory(neap_sandbox *sandbox)
{
    sandbox->holds++;
    sandbox->message[0] = '\0';
    say(sandbox, "stopped for needing over %d MiB of memory", NEAP_MAX_SCRIPT_MIB);
    escape(sandbox, NEAP_ERUNAWAY);
}

void neap_sandbox_poll(neap_sandbox *sandbox)
{
    if (sandbox->expired) {
        sandbox->holds++;
        say_out_of_time(sandbox);
        say_traceback(sandbox);
        escape(sandbox, NEAP_ERUNAWAY);
    }
    size_t kept = sandbox->results ? sandbox->results->size - sandbox->results_before : 0;
    if (kept + sandbox->scratch.size > (size_t)NEAP_MAX_SCRIPT_MIB << 20)
        out_of_memory(sandbox);
}

static void on_instruction(lua_State *L, lua_Debug *frame)
{
    (void)frame;
    neap_sandbox_poll(neap_sandbox_of(L));
}

/*
 * The first tick over the limit asks Lua to stop at its next instruction, where the state is whole and can
 * give a traceback. If another tick comes, it is stuck in its own C code, such as a pattern, and is left
 * there.
 */
static void on_tick(int ms)
{
    neap_sandbox *sandbox = running;
    if (!sandbox)
        return;
    if (sandbox->expired && !sandbox->holds) {
        sandbox->message[0] = '\0';
        escape(sandbox, NEAP_ERUNAWAY);
    }
    sandbox->used_ms += sandbox->holds ? ms / BINDING_SLOWDOWN : ms;
    if (sandbox->used_ms >= NEAP_MAX_SCRIPT_MS) {
        sandbox->expired = 1;
        lua_sethook(sandbox->state, on_instruction, LUA_MASKCOUNT, 1);
    }
}

void neap_sandbox_hold(neap_sandbox *sandbox)
{
    sandbox->holds++;
}

void neap_sandbox_release(neap_sandbox *sandbox)
{
    neap_sandbox_poll(sandbox);
    sandbox->holds--;
}

void neap_sandbox_pause(neap_sandbox *sandbox, void (*give_way)(void))
{
    running = NULL;
    sandbox->give_way = give_way;
    neap_ticker_stop();
}

void neap_sandbox_unpause(neap_sandbox *sandbox)
{
    neap_error err = NEAP_ERROR_INIT;
    if (neap_ticker_start(on_tick, &err) < 0) {
        fprintf(stderr, "neap: %s\n", err.message); /* it has run before, so the system is out of timers */
        abort();
    }
    sandbox->give_way = NULL;
    running = sandbox;
}

static void *allocate(void *arg, void *block, size_t old_size, size_t size)
{
    neap_sandbox *sandbox = arg;
    void *moved = neap_heap_resize(sandbox->heap, block, block ? old_size : 0, size);
    if (!moved && size > 0 && running == sandbox)
        out_of_memory(sandbox);
    return moved;
}

/* Running */

static void tidy(neap_sandbox *sandbox)
{
    neap_arena_release(&sandbox->scratch);
    neap_buf_free(&sandbox->text);
}

static neap_code call_protected(neap_sandbox *sandbox, lua_CFunction body, void *arg)
{
    lua_State *L = sandbox->state;
    lua_settop(L, 0);
    lua_pushcfunction(L, on_error);
    lua_pushcfunction(L, body);
    lua_pushlightuserdata(L, arg);
    int status = lua_pcall(L, 1, 0, 1);
    if (status != LUA_OK && status != LUA_ERRRUN)
        say_error(sandbox); /* these do not pass through the handler */
    return status == LUA_OK ? NEAP_OK : NEAP_EPOLICY;
}

neap_code neap_sandbox_run(neap_sandbox *sandbox, lua_CFunction body, void *arg)
{
    neap_sandbox *volatile outer = running;
    sandbox->holds = 0;
    sandbox->results_before = sandbox->results ? sandbox->results->size : 0;
    if (sigsetjmp(sandbox->escape, 0) == 0) {
        running = sandbox;
        sandbox->outcome = call_protected(sandbox, body, arg);
    }
    running = outer;
    if (sandbox->outcome == NEAP_ERUNAWAY && !sandbox->message[0])
        say_out_of_time(sandbox);
    tidy(sandbox);
    return sandbox->outcome;
}

int neap_sandbox_open(neap_sandbox **out, neap_region region, const neap_image *image, neap_error *err)
{
    neap_sandbox *sandbox = &sandboxes[region];
    *out = NULL;
    if (sandbox->give_way)
        sandbox->give_way();
    if (sandbox->open)
        return neap_fail(err, NEAP_ERROR, "another script is still running");
    if (neap_ticker_start(on_tick, err) < 0)
        return NEAP_ERROR;
    if (!sandbox->heap)
        sandbox->heap = neap_heap_reserve();
    sandbox->open = true;
    sandbox->used_ms = sandbox->expired = 0;
    sandbox->printed = 0;
    if (image) {
        memcpy(sandbox->heap, image->bytes, image->size);
        sandbox->state = image->state;
    } else {
        sandbox->state = lua_newstate(allocate, sandbox);
        *(neap_sandbox **)lua_getextraspace(sandbox->state) = sandbox;
    }
    *out = sandbox;
    return NEAP_OK;
}

void neap_sandbox_close(neap_sandbox *sandbox)
{
    if (!sandbox)
        return;
    neap_ticker_stop();
    sandbox->last_used = neap_heap_clear(sandbox->heap, sandbox->last_used);
    sandbox->open = false;
    sandbox->sources = NULL;
    sandbox->results = NULL;
    sandbox->host = NULL;
    sandbox->hashed = NULL;
    sandbox->print = NULL;
}

neap_image neap_sandbox_save(neap_sandbox *sandbox)
{
    lua_State *L = sandbox->state;
    lua_settop(L, 0);
    lua_sethook(L, NULL, 0, 0);
    lua_gc(L, LUA_GCINC, FIRST_GC_PAUSE, 0, 0);
    lua_gc(L, LUA_GCCOLLECT);
    lua_gc(L, LUA_GCINC, GC_PAUSE, 0, 0);
    size_t size = neap_heap_used(sandbox->heap);
    return (neap_image){.bytes = memcpy(neap_alloc(size), sandbox->heap, size), .size = size, .state = L};
}

/* Bindings */

/* The protected call is there so that an error cannot leave the sandbox held. */
static int call_binding(lua_State *L)
{
    const neap_binding *binding = lua_touserdata(L, lua_upvalueindex(1));
    neap_sandbox *sandbox = neap_sandbox_of(L);
    sig_atomic_t holds = sandbox->holds;
    lua_pushcfunction(L, binding->function);
    lua_insert(L, 1);
    neap_sandbox_hold(sandbox);
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    tidy(sandbox);
    neap_sandbox_poll(sandbox);
    sandbox->holds = holds;
    if (status != LUA_OK)
        return luaL_error(L, "%s: %s", binding->name, lua_tostring(L, -1));
    return lua_gettop(L);
}

void neap_bind(lua_State *L, const neap_binding *bindings)
{
    for (const neap_binding *binding = bindings; binding->name; binding++) {
        const char *key = binding->name + strlen(binding->name);
        while (key > binding->name && !strchr(".:", key[-1]))
            key--;
        lua_pushlightuserdata(L, (void *)binding);
        lua_pushcclosure(L, call_binding, 1);
        lua_setfield(L, -2, key);
    }
}
