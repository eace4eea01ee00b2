#include "bundle.h"

#include "folder.h"
#include "mentions.h"
#include "private.h"
#include "script/bindings/file.h"

#include <neap/text.h>

#include <string.h>

#define NO_FOLDER ": only a folder with policy.lua has other files"

static const char *const module_endings[] = {".lua", "/init.lua"};

static char *replaced(const char *text, char from, char to, neap_arena *arena)
{
    char *copy = neap_arena_strdup(arena, text);
    for (char *c = strchr(copy, from); c; c = strchr(c + 1, from))
        *c = to;
    return copy;
}

static bool has_file(const neap_bundle *bundle, const char *path, neap_arena *scratch)
{
    return neap_json_get(bundle->sources.files, path) ||
           neap_json_get(bundle->sources.files, neap_arena_printf(scratch, NEAP_BINARY_PREFIX "%s", path));
}

static int check_room(const neap_bundle *bundle, neap_error *err)
{
    if (neap_json_count(bundle->sources.files) < NEAP_MAX_FILES)
        return NEAP_OK;
    return neap_fail(err, NEAP_EINVALID, "%s would have over %d files", bundle->sources.origin,
                     NEAP_MAX_FILES);
}

/* Modules */

static int take_lua(neap_bundle *bundle, const char *lib, const char *path, neap_error *err)
{
    cJSON *text = NULL;
    const char *place = neap_arena_printf(bundle->arena, "%s/%s", lib, path);
    if (neap_is_model_path(path) && !strchr(path, '/'))
        return neap_fail(err, NEAP_EINVALID, "%s would count as the policy's model: give it another name",
                         place);
    if (check_room(bundle, err) < 0 || neap_read_lua_file(&text, place, bundle->arena, err) < 0)
        return err->code;
    neap_json_add(bundle->arena, bundle->sources.files, path, text);
    neap_json_set_str(bundle->arena, bundle->sources.places, path, place);
    return NEAP_OK;
}

/* From the first library that has it, unless the policy does. NEAP_ENOTFOUND if none has. */
static int take_module(neap_bundle *bundle, const char *name, neap_arena *scratch, neap_error *err)
{
    const char *stem = replaced(name, '.', '/', scratch), *paths[NEAP_COUNT(module_endings)];
    for (size_t i = 0; i < NEAP_COUNT(paths); i++) {
        paths[i] = neap_arena_printf(scratch, "%s%s", stem, module_endings[i]);
        if (has_file(bundle, paths[i], scratch))
            return NEAP_OK;
    }
    NEAP_JSON_EACH (lib, bundle->libs) {
        for (size_t i = 0; i < NEAP_COUNT(paths); i++) {
            int rc = neap_check_inside(lib->valuestring, paths[i], scratch, err);
            if (rc != NEAP_ENOTFOUND)
                return rc < 0 ? rc : take_lua(bundle, lib->valuestring, paths[i], err);
        }
    }
    return NEAP_ENOTFOUND;
}

static int no_module(const neap_bundle *bundle, const char *name, neap_arena *scratch, neap_error *err)
{
    const char *stem = replaced(name, '.', '/', scratch);
    if (!neap_json_first(bundle->libs))
        return neap_fail(err, NEAP_ENOTFOUND, "there is no %s.lua in the policy's folder%s", stem,
                         bundle->sources.main ? NO_FOLDER : "");
    neap_buf libs = NEAP_BUF_INIT;
    NEAP_JSON_EACH (lib, bundle->libs)
        neap_buf_printf(&libs, " or %s", lib->valuestring);
    return neap_fail(err, NEAP_ENOTFOUND, "there is no %s.lua in the policy's folder%s%s", stem,
                     neap_buf_finish(&libs, scratch),
                     bundle->open ? "" : ", or its name is computed: require it at the top of a file");
}

static int find_module(const neap_sources *sources, const char *name, neap_error *err)
{
    neap_bundle *bundle = (neap_bundle *)sources;
    neap_arena scratch = NEAP_ARENA_INIT;
    int rc = bundle->open ? take_module(bundle, name, &scratch, err) : NEAP_ENOTFOUND;
    if (rc == NEAP_ENOTFOUND)
        no_module(bundle, name, &scratch, err);
    neap_arena_release(&scratch);
    return rc;
}

static bool is_module_path(const char *path)
{
    return neap_is_lua_path(path) && !neap_is_spec_path(path);
}

static int take_if_any(neap_bundle *bundle, const char *name, neap_arena *scratch, neap_error *err)
{
    bool builtin = neap_same(name, "neap") || neap_has_prefix(name, "neap.");
    int rc = builtin ? NEAP_OK : take_module(bundle, name, scratch, err);
    return rc == NEAP_ENOTFOUND ? NEAP_OK : rc;
}

static int take_covered_modules(neap_bundle *bundle, const neap_mentions *mentions,
                                const neap_mention *mention, const char *lib, neap_error *err)
{
    cJSON *paths = NULL;
    int rc = neap_list_folder(&paths, lib, is_module_path, mentions->arena, err);
    for (const cJSON *path = neap_json_first(paths); path && rc == NEAP_OK; path = path->next) {
        const char *ending = module_endings[neap_same(strrchr(path->string, '/'), module_endings[1])];
        char *name = replaced(path->string, '/', '.', mentions->arena);
        name[strlen(name) - strlen(ending)] = '\0';
        if (neap_mention_covers(mentions, mention, name, '.'))
            rc = take_if_any(bundle, name, mentions->arena, err);
    }
    return rc;
}

static int take_modules(neap_bundle *bundle, const neap_mentions *mentions, neap_error *err)
{
    int rc = NEAP_OK;
    for (const neap_mention *mention = mentions->modules; mention && rc == NEAP_OK; mention = mention->next)
        for (const cJSON *lib = neap_json_first(bundle->libs); lib && rc == NEAP_OK; lib = lib->next)
            rc = mention->exact ? take_if_any(bundle, mention->start, mentions->arena, err)
                                : take_covered_modules(bundle, mentions, mention, lib->valuestring, err);
    return rc;
}

/* Files */

static void keep(neap_bundle *bundle, const char *path, const neap_buf *bytes)
{
    neap_arena *arena = bundle->arena;
    const char *text = neap_buf_text(bytes);
    if (strlen(text) == bytes->length && neap_utf8_valid(text, bytes->length)) {
        neap_json_set_str(arena, bundle->sources.files, path, text);
        return;
    }
    neap_buf encoded = NEAP_BUF_INIT;
    neap_base64_encode(&encoded, text, bytes->length);
    neap_json_set_str(arena, bundle->sources.files, neap_arena_printf(arena, NEAP_BINARY_PREFIX "%s", path),
                      neap_buf_text(&encoded));
    neap_buf_free(&encoded);
}

/* If `parent_kind` is given the path was only guessed, and a file that looks private stays behind. */
static int take_file(neap_bundle *bundle, const char *path, const char *parent_kind, neap_error *err)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_buf bytes = NEAP_BUF_INIT;
    const char *place = neap_arena_printf(&scratch, "%s/%s", bundle->folder, path);
    int rc = neap_check_inside(bundle->folder, path, &scratch, err);
    if (rc == NEAP_OK)
        rc = neap_buf_read_file(&bytes, place, NEAP_MAX_FILE, err);
    const char *secret = rc == NEAP_OK && parent_kind
                             ? neap_private_part(neap_buf_text(&bytes), bytes.length, parent_kind)
                             : NULL;
    if (secret)
        rc = neap_fail(
            err, NEAP_EINVALID,
            "%s holds %s, so it is part of the policy only if it is named in full: neap.file(\"%s\")", place,
            secret, path);
    if (rc == NEAP_OK)
        rc = check_room(bundle, err);
    if (rc == NEAP_OK)
        keep(bundle, path, &bytes);
    neap_json_set(bundle->arena, bundle->asked, path,
                  rc < 0 ? neap_json_string(bundle->arena, err->message) : neap_json_null(bundle->arena));
    neap_buf_free(&bytes);
    neap_arena_release(&scratch);
    return rc;
}

static int find_file(const neap_sources *sources, const char *path, neap_error *err)
{
    neap_bundle *bundle = (neap_bundle *)sources;
    const char *why = neap_json_str(neap_json_get(bundle->asked, path), "");
    if (bundle->open && bundle->folder)
        return take_file(bundle, path, NULL, err);
    if (why)
        return neap_fail(err, NEAP_ENOTFOUND, "%s", why);
    return neap_fail(err, NEAP_ENOTFOUND, "the policy has no file %s%s", path,
                     sources->main
                         ? NO_FOLDER
                         : "; if it is in the folder, write out its path or that of its subfolder, as in "
                           "neap.file(\"conf/\" .. name), or read it at the top of a file");
}

static bool is_data_path(const char *path)
{
    return !neap_is_spec_path(path) && neap_utf8_valid(path, strlen(path));
}

/* A file that cannot be taken is an error only in the pass that asks for it. */
static int take_files(neap_bundle *bundle, const neap_mentions *mentions, const char *parent_kind,
                      neap_error *err)
{
    neap_arena *scratch = mentions->arena;
    neap_error ignored;
    cJSON *paths = NULL;
    for (const neap_mention *mention = mentions->files; mention; mention = mention->next) {
        const char *path = NULL;
        if (mention->exact && neap_file_path(&path, mention->start, scratch, NULL) == NEAP_OK &&
            !has_file(bundle, path, scratch))
            take_file(bundle, path, NULL, &ignored);
        bundle->listed = bundle->listed || !mention->exact;
    }
    if (bundle->listed && neap_list_folder(&paths, bundle->folder, is_data_path, scratch, err) < 0)
        return err->code;
    NEAP_JSON_EACH (path, paths) {
        const neap_mention *mention = mentions->files;
        while (mention && (mention->exact || !neap_mention_covers(mentions, mention, path->string, '/')))
            mention = mention->next;
        if (mention && !has_file(bundle, path->string, scratch))
            take_file(bundle, path->string, parent_kind, &ignored);
    }
    return NEAP_OK;
}

/* Both */

void neap_bundle_open(neap_bundle *out, const neap_sources *sources, const char *folder, const cJSON *libs,
                      neap_arena *arena)
{
    *out = (neap_bundle){
        .sources = {.files = neap_json_copy(arena, sources->files),
                    .origin = neap_arena_strdup(arena, sources->origin),
                    .main = neap_arena_strdup(arena, sources->main),
                    .places =
                        sources->places ? neap_json_copy(arena, sources->places) : neap_json_object(arena),
                    .find_module = find_module,
                    .find_file = find_file},
        .folder = neap_arena_strdup(arena, folder),
        .libs = neap_json_copy(arena, libs),
        .asked = neap_json_object(arena),
        .open = true,
        .arena = arena,
    };
}

/* A module that is taken joins the end of `files`, and may ask for more. */
static int read_mentions(neap_bundle *bundle, neap_mentions *mentions, bool with_model, neap_error *err)
{
    NEAP_JSON_EACH (file, bundle->sources.files) {
        if (neap_is_lua_path(file->string) && (with_model || !neap_is_model_path(file->string)))
            neap_mentions_add(mentions, file->valuestring);
        if (!file->next && take_modules(bundle, mentions, err) < 0)
            return err->code;
    }
    return NEAP_OK;
}

int neap_bundle_close(neap_bundle *bundle, const char *parent_kind, bool with_model, neap_error *err)
{
    bundle->open = false;
    if (!bundle->folder && !neap_json_first(bundle->libs))
        return NEAP_OK;
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_mentions mentions = {.arena = &scratch};
    neap_error cause = NEAP_ERROR_INIT;
    int rc = read_mentions(bundle, &mentions, with_model, &cause);
    if (rc == NEAP_OK && bundle->folder)
        rc = take_files(bundle, &mentions, parent_kind, &cause);
    neap_json_sort(bundle->sources.files);
    neap_arena_release(&scratch);
    return rc < 0 ? neap_fail(err, cause.code, "%s", cause.message) : NEAP_OK;
}
