/* Health scripts in Argo CD's layout. One is compiled when it is used, so that a large collection costs
 * little. */
#include "base/mask.h"
#include "deadline.h"
#include "folder.h"
#include "script/bindings/argo.h"
#include "script/bindings/state.h"
#include "script/sandbox/convert.h"
#include "script/sandbox/library.h"

#include <neap/health.h>
#include <neap/text.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FILE_NAME "health.lua"

typedef struct health_script {
    const char *pattern; /* "<group>/<Kind>", or "<Kind>" for the core group, with "*" for each "_" */
    size_t wildcards;
    const char *path, *text;
} health_script;

struct neap_health_scripts {
    health_script *scripts; /* the most specific first */
    size_t count;
    neap_image image;
    neap_arena arena;
};

typedef struct judgement {
    const health_script *script;
    const cJSON *object;
    neap_arena *arena;
    neap_health_status status;
    cJSON *message;
} judgement;

static const struct {
    const char *name;
    neap_health_status status;
} statuses[] = {
    {"Healthy", NEAP_HEALTHY},   {"Progressing", NEAP_PROGRESSING}, {"Suspended", NEAP_SUSPENDED},
    {"Degraded", NEAP_DEGRADED}, {"Missing", NEAP_PROGRESSING},     {"Unknown", NEAP_UNKNOWN},
};

static bool is_health_file(const char *path)
{
    return neap_same(strrchr(path, '/'), "/" FILE_NAME);
}

static void add_script(neap_health_scripts *all, const char *folder, const cJSON *file)
{
    const char *end = strrchr(file->string, '/');
    char *pattern = neap_arena_strndup(&all->arena, file->string, (size_t)(end - file->string));
    health_script *script = &all->scripts[all->count++];
    for (char *c = strchr(pattern, '_'); c; c = strchr(c, '_'), script->wildcards++)
        *c = '*';
    script->pattern = pattern;
    script->path = neap_arena_printf(&all->arena, "%s/%s", folder, file->string);
    script->text = file->valuestring;
}

/* An exact match, and then whichever spells out more. */
static int compare_scripts(const void *left, const void *right)
{
    const health_script *a = left, *b = right;
    size_t a_spelt = strlen(a->pattern) - a->wildcards, b_spelt = strlen(b->pattern) - b->wildcards;
    if (!a->wildcards != !b->wildcards)
        return a->wildcards ? 1 : -1;
    if (a_spelt != b_spelt)
        return a_spelt > b_spelt ? -1 : 1;
    return strcmp(a->pattern, b->pattern);
}

static int read_scripts(neap_health_scripts *all, const char *folder, neap_error *err)
{
    cJSON *files = NULL;
    int rc = neap_read_lua_folder(&files, folder, is_health_file, &all->arena, err);
    if (rc < 0)
        return rc;
    all->scripts = NEAP_NEW(&all->arena, health_script, neap_json_count(files) + 1);
    NEAP_JSON_EACH (file, files)
        add_script(all, folder, file);
    if (all->count == 0)
        return neap_fail(err, NEAP_ENOTFOUND, "%s holds no <group>/<Kind>/" FILE_NAME, folder);
    qsort(all->scripts, all->count, sizeof *all->scripts, compare_scripts);
    return NEAP_OK;
}

static int make_image(neap_image *out, neap_error *err)
{
    neap_sandbox *sandbox = NULL;
    int rc = neap_state_create(&sandbox, NEAP_REGION_HEALTH, err);
    if (rc < 0)
        return rc;
    rc = neap_sandbox_run(sandbox, neap_open_argo, NULL);
    if (rc < 0)
        neap_fail(err, rc, "cannot start Lua: %s", sandbox->message);
    else
        *out = neap_sandbox_save(sandbox);
    neap_sandbox_close(sandbox);
    return rc;
}

int neap_health_scripts_load(neap_health_scripts **out, const char *folder, neap_error *err)
{
    neap_health_scripts *all = neap_alloc(sizeof *all);
    int rc = read_scripts(all, folder, err);
    if (rc == NEAP_OK)
        rc = make_image(&all->image, err);
    if (rc < 0)
        neap_health_scripts_free(all);
    *out = rc < 0 ? NULL : all;
    return rc;
}

void neap_health_scripts_free(neap_health_scripts *scripts)
{
    if (!scripts)
        return;
    free(scripts->image.bytes);
    neap_arena_release(&scripts->arena);
    free(scripts);
}

static const health_script *script_for(const neap_health_scripts *all, const cJSON *object, neap_arena *arena)
{
    const char *api_version = neap_json_str(object, "/apiVersion"), *kind = neap_json_str(object, "/kind");
    if (!all || !api_version || !kind)
        return NULL;
    const char *slash = strchr(api_version, '/');
    const char *key =
        slash ? neap_arena_printf(arena, "%.*s/%s", (int)(slash - api_version), api_version, kind) : kind;
    for (size_t i = 0; i < all->count; i++)
        if (fnmatch(all->scripts[i].pattern, key, FNM_PATHNAME) == 0)
            return &all->scripts[i];
    return NULL;
}

static neap_health_status status_named(lua_State *L, const char *name)
{
    for (size_t i = 0; i < NEAP_COUNT(statuses); i++)
        if (neap_same(statuses[i].name, name))
            return statuses[i].status;
    neap_raise(L,
               "the status must be Healthy, Progressing, Suspended, Degraded, Missing or Unknown, not \"%s\"",
               name ? name : "");
}

static int run_script(lua_State *L)
{
    judgement *verdict = lua_touserdata(L, 1);
    neap_push_json(L, verdict->object);
    lua_setglobal(L, "obj");
    neap_load_text(L, verdict->script->text, verdict->script->path);
    lua_call(L, 0, 1);
    if (!lua_istable(L, -1))
        neap_raise(L, "the script must return a table with status and message, not %s", luaL_typename(L, -1));
    lua_getfield(L, -1, "status");
    verdict->status = status_named(L, lua_tostring(L, -1));
    lua_getfield(L, -2, "message");
    size_t length = 0;
    const char *message = lua_tolstring(L, -1, &length);
    neap_sandbox_hold(neap_sandbox_of(L));
    verdict->message = neap_json_bytes(verdict->arena, message ? message : "", length);
    return 0;
}

/* The object may be a Secret, and nobody reads what such scripts print. */
static void print_nothing(void *host, const char *text, size_t length)
{
    (void)host;
    (void)text;
    (void)length;
}

static void fail(judgement *verdict, const char *cause)
{
    const char *path = verdict->script->path;
    const char *text =
        neap_has_prefix(cause, path) ? cause : neap_arena_printf(verdict->arena, "%s: %s", path, cause);
    const char *traceback = strstr(text, "\nstack traceback:");
    verdict->status = NEAP_UNKNOWN;
    verdict->message =
        neap_json_bytes(verdict->arena, text, traceback ? (size_t)(traceback - text) : strlen(text));
}

static void judge(judgement *verdict, const neap_image *image, time_t now)
{
    neap_error err;
    neap_sandbox *sandbox = NULL;
    if (neap_sandbox_open(&sandbox, NEAP_REGION_HEALTH, image, &err) < 0) {
        fail(verdict, err.message);
        return;
    }
    sandbox->host = &now;
    sandbox->print = print_nothing;
    if (neap_sandbox_run(sandbox, run_script, verdict) != NEAP_OK)
        fail(verdict, sandbox->message);
    neap_sandbox_close(sandbox);
}

bool neap_health_scripts_cover(const neap_health_scripts *scripts, const cJSON *object, neap_arena *arena)
{
    return script_for(scripts, object, arena) != NULL;
}

bool neap_health_scripts_judge(neap_verdict *out, const neap_health_scripts *scripts, const cJSON *object,
                               int64_t now_ms, neap_arena *arena)
{
    judgement verdict = {.script = script_for(scripts, object, arena), .object = object, .arena = arena};
    if (!verdict.script)
        return false;
    judge(&verdict, &scripts->image, now_ms / 1000);
    neap_masker masker = {.arena = arena};
    neap_mask_learn_object(&masker, object);
    neap_mask_message(&masker, verdict.message, NEAP_MAX_MESSAGE);
    *out = (neap_verdict){verdict.status, verdict.message->valuestring};
    return true;
}
