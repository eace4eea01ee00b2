/* Finding a policy's files, running them once, and keeping the state that they leave. */
#include "load.h"

#include "folder.h"
#include "loaded.h"
#include "script/bindings/pass.h"
#include "script/bindings/state.h"
#include "script/sandbox/builtin.h"
#include "script/sandbox/convert.h"
#include "script/sandbox/library.h"

#include <neap/text.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAIN_FILE "policy.lua"

enum {
    REVISION_DIGITS = 16
};

static const char *main_name(const neap_sources *sources, neap_arena *arena)
{
    return sources->main ? sources->main : neap_arena_printf(arena, "%s/" MAIN_FILE, sources->origin);
}

static int run_policy(lua_State *L)
{
    neap_loaded *loaded = lua_touserdata(L, 1);
    neap_sandbox *sandbox = neap_sandbox_of(L);
    neap_open_context(L);
    neap_run_file(L, NULL, MAIN_FILE);

    neap_sandbox_hold(sandbox);
    const char *file = main_name(&loaded->bundle.sources, &sandbox->scratch);
    if (!lua_istable(L, -1))
        neap_raise(L, "%s: the file must end by returning its policy: return neap.policy({ ... })", file);
    neap_error err;
    cJSON *table = NULL;
    if (neap_declaration_to_json(&table, L, -1, &sandbox->scratch, &err) < 0 ||
        neap_policy_declare(&loaded->policy, table, &loaded->arena, &err) < 0)
        neap_raise(L, "%s: %s", file, err.message);
    lua_setfield(L, LUA_REGISTRYINDEX, NEAP_POLICY_TABLE);
    loaded->extends = neap_arena_strdup(&loaded->arena, neap_extended_policy(L));
    return 0;
}

static int make_image(neap_loaded *loaded, neap_error *err)
{
    neap_sandbox *sandbox = NULL;
    int rc = neap_state_create(&sandbox, NEAP_REGION_POLICY, err);
    if (rc < 0)
        return rc;
    sandbox->sources = &loaded->bundle.sources;
    rc = neap_sandbox_run(sandbox, run_policy, loaded);
    if (rc == NEAP_OK)
        loaded->image = neap_sandbox_save(sandbox);
    else if (rc == NEAP_ERUNAWAY)
        neap_fail(err, rc, "%s: %s", main_name(&loaded->bundle.sources, &loaded->arena), sandbox->message);
    else
        neap_fail(err, rc, "%s", sandbox->message);
    neap_sandbox_close(sandbox);
    return rc;
}

/* The model plays no part in a cluster, so that editing it makes no new revision. */
static const char *revision_of(const cJSON *files, neap_arena *arena)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *counted = neap_json_copy(&scratch, files);
    neap_json_remove(counted, "model.lua");
    neap_digest digest = neap_digest_json(counted);
    neap_arena_release(&scratch);
    return neap_arena_strndup(arena, digest.hex, REVISION_DIGITS);
}

/* Where a policy's text comes from. */
typedef struct location {
    neap_sources sources;
    const char *folder; /* on disk, or NULL */
    const cJSON *libs;
    neap_reads *reads;
} location;

static int compile(neap_policy **out, const location *from, neap_error *err)
{
    const neap_sources *sources = &from->sources;
    *out = NULL;
    if (!neap_json_get(sources->files, MAIN_FILE))
        return neap_fail(err, NEAP_ENOTFOUND, "%s has no " MAIN_FILE, sources->origin);
    NEAP_JSON_EACH (file, sources->files)
        if (!cJSON_IsString(file))
            return neap_fail(err, NEAP_EINVALID, "%s/%s is not text", sources->origin, file->string);

    neap_loaded *loaded = neap_alloc(sizeof *loaded);
    neap_bundle *bundle = &loaded->bundle;
    loaded->references = 1;
    neap_bundle_open(bundle, sources, from->folder, from->libs, &loaded->arena);
    loaded->policy.files = bundle->sources.files;
    int rc = make_image(loaded, err);
    if (rc == NEAP_OK)
        rc = neap_bundle_close(bundle, loaded->policy.parent_kind, false, err);
    if (from->reads) {
        from->reads->paths = neap_json_copy(from->reads->arena, bundle->asked);
        from->reads->listed = bundle->listed;
    }
    if (rc < 0) {
        neap_policy_free(&loaded->policy);
        return rc;
    }
    loaded->policy.revision = revision_of(loaded->policy.files, &loaded->arena);
    *out = &loaded->policy;
    return NEAP_OK;
}

int neap_policy_compile(neap_policy **out, const cJSON *files, const char *origin, neap_error *err)
{
    return compile(out, &(location){.sources = {.files = (cJSON *)files, .origin = origin}}, err);
}

static bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

static bool is_policy_file(const char *path)
{
    return neap_is_lua_path(path) && !neap_is_spec_path(path);
}

static bool find_shipped(location *out, const char *name, neap_arena *arena)
{
    const char *prefix = neap_arena_printf(arena, "%s/", name);
    cJSON *files = neap_json_object(arena);
    for (const neap_builtin *file = neap_builtins; file->path; file++)
        if (neap_has_prefix(file->path, prefix) && is_policy_file(file->path + strlen(prefix)))
            neap_json_set_str(arena, files, file->path + strlen(prefix), file->text);
    out->sources = (neap_sources){.files = files, .origin = name};
    return neap_json_get(files, MAIN_FILE) != NULL;
}

static int read_folder(location *out, const char *path, size_t length, neap_arena *arena, neap_error *err)
{
    while (length > 1 && path[length - 1] == '/')
        length--;
    cJSON *files = NULL;
    const char *folder = length > 0 ? neap_arena_strndup(arena, path, length) : ".";
    int rc = neap_read_lua_folder(&files, folder, is_policy_file, arena, err);
    out->sources = (neap_sources){.files = files, .origin = folder};
    out->folder = folder;
    return rc;
}

static int read_file(location *out, const char *path, neap_arena *arena, neap_error *err)
{
    cJSON *files = neap_json_object(arena), *text = NULL;
    int rc = neap_read_lua_file(&text, path, arena, err);
    neap_json_set(arena, files, MAIN_FILE, text);
    out->sources = (neap_sources){.files = files, .origin = path, .main = path};
    return rc;
}

static int no_such_policy(const char *name, int cause, neap_arena *arena, neap_error *err)
{
    if (cause != ENOENT || strpbrk(name, "./"))
        return neap_fail(err, NEAP_ENOTFOUND, "cannot read %s: %s", name, strerror(cause));
    neap_buf shipped = NEAP_BUF_INIT;
    for (size_t i = 0; neap_policy_shipped(i); i++)
        neap_buf_printf(&shipped, "%s%s", i ? ", " : "; the shipped ones are ", neap_policy_shipped(i));
    return neap_fail(err, NEAP_ENOTFOUND, "no file, folder or shipped policy is named \"%s\"%s", name,
                     neap_buf_finish(&shipped, arena));
}

/* A folder that holds no policy does not hide the shipped one of its name. */
static int find_sources(location *out, const char *path, neap_arena *arena, neap_error *err)
{
    struct stat status;
    int cause = stat(path, &status) == 0 ? 0 : errno;
    if (!cause && !S_ISDIR(status.st_mode)) {
        if (strcmp(path, MAIN_FILE) == 0 || has_suffix(path, "/" MAIN_FILE))
            return read_folder(out, path, strlen(path) - strlen(MAIN_FILE), arena, err);
        return read_file(out, path, arena, err);
    }
    if (!cause && lstat(neap_arena_printf(arena, "%s/" MAIN_FILE, path), &status) == 0)
        return read_folder(out, path, strlen(path), arena, err);
    if (find_shipped(out, path, arena))
        return NEAP_OK;
    return cause ? no_such_policy(path, cause, arena, err)
                 : neap_fail(err, NEAP_ENOTFOUND, "%s has no " MAIN_FILE, path);
}

static int check_libs(const cJSON *libs, neap_error *err)
{
    NEAP_JSON_EACH (lib, libs) {
        struct stat status;
        int cause = stat(lib->valuestring, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
        if (cause)
            return neap_fail(err, NEAP_ENOTFOUND, "--lib %s: %s", lib->valuestring, strerror(cause));
    }
    return NEAP_OK;
}

int neap_policy_load_with(neap_policy **out, const char *path_or_name, const cJSON *libs, neap_reads *reads,
                          neap_error *err)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    location from = {.libs = libs, .reads = reads};
    *out = NULL;
    int rc = check_libs(libs, err);
    if (rc == NEAP_OK)
        rc = find_sources(&from, path_or_name, &scratch, err);
    if (rc == NEAP_OK)
        rc = compile(out, &from, err);
    neap_arena_release(&scratch);
    return rc;
}

int neap_policy_load(neap_policy **out, const char *path_or_name, neap_error *err)
{
    return neap_policy_load_with(out, path_or_name, NULL, NULL, err);
}

const cJSON *neap_policy_libs(const neap_policy *policy)
{
    return ((const neap_loaded *)policy)->bundle.libs;
}

const char *neap_policy_borrowed(const neap_policy *policy, const char *key)
{
    return neap_json_str(neap_json_get(((const neap_loaded *)policy)->bundle.sources.places, key), "");
}

const char *neap_policy_data_path(const char *key)
{
    if (neap_has_prefix(key, NEAP_BINARY_PREFIX))
        return key + strlen(NEAP_BINARY_PREFIX);
    return neap_is_lua_path(key) ? NULL : key;
}

neap_policy *neap_policy_retain(neap_policy *policy)
{
    ((neap_loaded *)policy)->references++;
    return policy;
}

void neap_policy_free(neap_policy *policy)
{
    neap_loaded *loaded = (neap_loaded *)policy;
    if (!loaded || --loaded->references > 0)
        return;
    free(loaded->image.bytes);
    neap_arena_release(&loaded->arena);
    free(loaded);
}
