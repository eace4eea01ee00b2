/*
 * The files are polled, through their links. That sees an editor's rename, the kubelet's swap of a
 * ConfigMap's folder and a network file system alike, which no one set of inotify watches does.
 */
#include "controller/controller.h"
#include "script/policy/load.h"

#include <neap/log.h>
#include <neap/reload.h>
#include <neap/text.h>

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAIN_FILE "policy.lua"

enum {
    POLL_MS = 1000,
    QUIET_MS = 250,    /* for which a change must stand still, so that no half-written file is read */
    REST_FACTOR = 100, /* a large folder is searched less often */
    MAX_DEPTH = 8,
};

struct neap_reload {
    neap_reload_options options;
    neap_arena arena;
    const char *path, *watched, *name;
    const cJSON *libs;
    neap_arena reads_arena;
    neap_reads reads; /* of the last attempt to load */
    uint64_t failure; /* a digest of its error */
    char revision[17];
    uint64_t seen, loaded; /* digests of the files' attributes */
    bool broken;
    neap_timer timer;
};

static bool has_suffix(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

static uint64_t digest_file(const char *path, const struct stat *file, neap_arena *arena)
{
    return neap_mix(0, neap_arena_printf(arena, "%s %llu %lld %lld.%ld", path,
                                         (unsigned long long)file->st_ino, (long long)file->st_size,
                                         (long long)file->st_ctim.tv_sec, file->st_ctim.tv_nsec));
}

/* Of the Lua files, and with `names` of what others there are. */
static uint64_t digest_tree(const char *path, int depth, bool names, neap_arena *arena)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return depth == 0 || has_suffix(path, ".lua") ? digest_file(path, &status, arena)
               : names                                ? neap_mix(0, path)
                                                      : 0;
    DIR *folder = depth < MAX_DEPTH ? opendir(path) : NULL;
    if (!folder)
        return 0;
    uint64_t sum = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (entry->d_name[0] != '.' &&
            (names || entry->d_type != DT_REG || has_suffix(entry->d_name, ".lua")))
            sum +=
                digest_tree(neap_arena_printf(arena, "%s/%s", path, entry->d_name), depth + 1, names, arena);
    closedir(folder);
    return sum;
}

static uint64_t digest(const neap_reload *reload)
{
    neap_arena arena = NEAP_ARENA_INIT;
    uint64_t sum = digest_tree(reload->watched, 0, reload->reads.listed, &arena);
    NEAP_JSON_EACH (lib, reload->libs)
        sum += digest_tree(lib->valuestring, 0, false, &arena);
    NEAP_JSON_EACH (file, reload->reads.paths)
        sum +=
            digest_tree(neap_arena_printf(&arena, "%s/%s", reload->watched, file->string), 0, false, &arena);
    neap_arena_release(&arena);
    return sum;
}

static void set_broken(neap_reload *reload, bool broken)
{
    reload->broken = broken;
    if (reload->options.metrics)
        neap_metrics_set_loaded(reload->options.metrics, reload->name, !broken);
}

static void serve(neap_reload *reload, neap_policy *policy)
{
    memcpy(reload->revision, policy->revision, sizeof reload->revision);
    neap_controller_serve(reload->options.controller, policy, reload->options.params);
    set_broken(reload, false);
}

static int load(neap_reload *reload, neap_error *err)
{
    neap_policy *policy = NULL;
    neap_arena_release(&reload->reads_arena);
    reload->reads = (neap_reads){.arena = &reload->reads_arena};
    int rc = neap_policy_load_with(&policy, reload->path, reload->libs, &reload->reads, err);
    if (rc == NEAP_OK && !neap_same(policy->name, reload->name))
        rc = neap_fail(err, NEAP_EINVALID,
                       "%s: the policy is now named \"%s\", and would own none of its children", reload->path,
                       policy->name);
    bool news = rc == NEAP_OK && (reload->broken || !neap_same(policy->revision, reload->revision));
    if (news && policy->crd)
        rc = neap_kinds_add_crd(reload->options.controller->options.kinds, policy->crd, err);
    if (news && rc == NEAP_OK) {
        neap_log(NEAP_LOG_INFO, "reloaded", "policy", reload->name, "revision", policy->revision, NULL);
        serve(reload, policy);
    }
    neap_policy_free(policy);
    return rc;
}

static void poll_files(void *arg)
{
    neap_reload *reload = arg;
    neap_loop *loop = reload->options.controller->scheduler.loop;
    int64_t start = neap_loop_now(loop);
    uint64_t before = reload->seen;
    reload->seen = digest(reload);
    int64_t rest = (neap_loop_now(loop) - start) * REST_FACTOR;
    rest = rest < POLL_MS ? POLL_MS : rest > 10 * POLL_MS ? 10 * POLL_MS : rest;
    neap_timer_start(loop, &reload->timer, reload->seen == before ? rest : QUIET_MS, poll_files, reload);
    if (reload->seen != before || reload->seen == reload->loaded)
        return;
    reload->loaded = reload->seen;
    neap_error err = NEAP_ERROR_INIT;
    if (load(reload, &err) == NEAP_OK)
        return;
    if (reload->broken && reload->failure == neap_mix(0, err.message))
        return;
    reload->failure = neap_mix(0, err.message);
    neap_log(NEAP_LOG_ERROR, "cannot reload; the last good revision keeps serving", "policy", reload->name,
             "revision", reload->revision, "error", err.message, NULL);
    set_broken(reload, true);
}

/* A path that names policy.lua stands for its folder. */
static const char *watched_path(const char *path, neap_arena *arena)
{
    return has_suffix(path, "/" MAIN_FILE) ? neap_arena_strndup(arena, path, strlen(path) - strlen(MAIN_FILE))
                                           : path;
}

static bool is_on_disk(const char *path, neap_arena *arena)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (!S_ISDIR(status.st_mode) || stat(neap_arena_printf(arena, "%s/" MAIN_FILE, path), &status) == 0);
}

neap_reload *neap_reload_new(neap_policy *policy, const char *path, const neap_reload_options *options)
{
    neap_reload *reload = neap_alloc(sizeof *reload);
    reload->options = *options;
    reload->name = neap_arena_strdup(&reload->arena, policy->name);
    serve(reload, policy);
    if (!is_on_disk(path, &reload->arena))
        return reload;
    /* If the files vanish, a shipped policy of the same name must not take their place. */
    reload->path = neap_arena_printf(&reload->arena, "%s%s", strchr(path, '/') ? "" : "./", path);
    reload->watched = watched_path(reload->path, &reload->arena);
    reload->libs = neap_json_copy(&reload->arena, neap_policy_libs(policy));
    /* Unknown, since the files may have changed after they were read; 0 would mean that they are gone. */
    reload->loaded = UINT64_MAX;
    reload->seen = digest(reload);
    neap_timer_start(options->controller->scheduler.loop, &reload->timer, POLL_MS, poll_files, reload);
    return reload;
}

void neap_reload_free(neap_reload *reload)
{
    if (!reload)
        return;
    neap_timer_stop(reload->options.controller->scheduler.loop, &reload->timer);
    neap_arena_release(&reload->reads_arena);
    neap_arena_release(&reload->arena);
    free(reload);
}
