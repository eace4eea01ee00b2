/*
 * A Lua state under limits of time and memory.
 *
 * A script is stopped by abandoning its state: a jump back to neap_sandbox_run that Lua knows nothing of, so
 * that no pcall, handler or __close can delay it. That may happen in any Lua API call that allocates, so C
 * code keeps what it allocates in `scratch`, `text` or an arena that outlives the run. Unless the sandbox is
 * held it may also happen at any instruction, so code that calls malloc, or takes any lock, must hold it.
 */
#ifndef NEAP_SCRIPT_SANDBOX_SANDBOX_H
#define NEAP_SCRIPT_SANDBOX_SANDBOX_H

#include "caps.h"
#include "heap.h"

#include <neap/json.h>

#include <lauxlib.h>
#include <lua.h>
#include <setjmp.h>
#include <signal.h>

/** Each has one sandbox, so that a health script or a module can run in the middle of a pass. */
typedef enum {
    NEAP_REGION_POLICY,
    NEAP_REGION_MODULE,
    NEAP_REGION_HEALTH,
} neap_region;

/** A saved state. It can be opened any number of times, in the region that it came from. */
typedef struct neap_image {
    void *bytes;
    size_t size;
    lua_State *state;
} neap_image;

/** Before the path of a file that is not text, and so is kept in base64. */
#define NEAP_BINARY_PREFIX "<base64>/"

/** The files that `require` finds by a bare name, and that `neap.file` reads. */
typedef struct neap_sources {
    cJSON *files;
    const char *origin; /* the folder, in messages */
    const char *main;   /* policy.lua, in messages, if it has another name; or NULL */
    cJSON *places;      /* by path, the names in messages of files from other folders; or NULL */
    /* Each adds to `files` what is not there yet, or says why not. The sandbox must be held. */
    int (*find_module)(const struct neap_sources *sources, const char *name, neap_error *err);
    int (*find_file)(const struct neap_sources *sources, const char *path, neap_error *err);
} neap_sources;

typedef struct neap_sandbox {
    lua_State *state;

    /* For whoever opened it to set. */
    const neap_sources *sources;
    const neap_arena *results; /* where bindings put what they keep: its growth is limited */
    void *host;
    struct neap_hashed *hashed;                                 /* or NULL */
    void (*print)(void *host, const char *text, size_t length); /* NULL: the process's log */

    /* Emptied after every binding and every run. */
    neap_arena scratch;
    neap_buf text;

    /** Why the last run failed. It has room beyond NEAP_MAX_MESSAGE, so that masking sees what is cut. */
    char message[2 * NEAP_MAX_MESSAGE];

    neap_heap *heap;
    size_t last_used; /* of the heap */
    bool open;
    void (*give_way)(void); /* set while it is paused */
    sigjmp_buf escape;
    size_t results_before, printed;
    volatile sig_atomic_t outcome, holds, used_ms, expired;
} neap_sandbox;

/** Restores `image`; or if it is NULL, makes an empty state. */
int neap_sandbox_open(neap_sandbox **out, neap_region region, const neap_image *image, neap_error *err);
/** Accepts NULL. */
void neap_sandbox_close(neap_sandbox *sandbox);

/**
 * Calls `body` with `arg` as light userdata, protected and limited; all runs since opening share the time.
 * After a failure `message` says why, and the sandbox can only be closed.
 */
neap_code neap_sandbox_run(neap_sandbox *sandbox, lua_CFunction body, void *arg);

/** Collects garbage and copies the state. free() releases the image's bytes. */
neap_image neap_sandbox_save(neap_sandbox *sandbox);

neap_sandbox *neap_sandbox_of(lua_State *L);

/** Ends the run with `code` and `message`, whatever the script does to catch it. */
_Noreturn void neap_sandbox_abandon(neap_sandbox *sandbox, neap_code code, const char *message);

/** In a binding: its time stands still until it is unpaused. Whoever needs its region calls `give_way`. */
void neap_sandbox_pause(neap_sandbox *sandbox, void (*give_way)(void));
void neap_sandbox_unpause(neap_sandbox *sandbox);

/** While it is held, only neap_sandbox_poll enforces the time limit: so no script may be called. */
void neap_sandbox_hold(neap_sandbox *sandbox);
void neap_sandbox_release(neap_sandbox *sandbox);
/** Abandons the run if it is over a limit. */
void neap_sandbox_poll(neap_sandbox *sandbox);

/** A C function for scripts. It runs held, and its errors get the caller's position and its name. */
typedef struct neap_binding {
    const char *name; /* as scripts spell it: "ctx:get", "neap.json.encode" */
    lua_CFunction function;
} neap_binding;

/** Sets each binding, up to one with no name, in the table on top of the stack, by the end of its name. */
void neap_bind(lua_State *L, const neap_binding *bindings);

/** Raises a Lua error that has no position of its own. */
_Noreturn void neap_raise(lua_State *L, const char *format, ...) NEAP_PRINTF(2, 3);
/** Raises the message of `err` if `rc` is a failure. */
void neap_raise_if(lua_State *L, int rc, const neap_error *err);

/** The argument at `index`, called `what` in errors. If `length` is NULL it must hold no NUL. */
const char *neap_string_argument(lua_State *L, int index, const char *what, size_t *length);

#endif
