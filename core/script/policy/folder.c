#include "folder.h"

#include "script/sandbox/caps.h"

#include <neap/text.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct search {
    cJSON *files;
    size_t count;
    const char *folder;
    char root[PATH_MAX]; /* `folder` without links */
    ino_t above[NEAP_MAX_FOLDER_DEPTH];
    size_t depth;
    bool (*wanted)(const char *path);
    bool lists; /* it reads no file */
    neap_arena *arena;
    neap_error *err;
} search;

bool neap_is_lua_path(const char *path)
{
    return neap_same(strrchr(path, '.'), ".lua");
}

bool neap_is_model_path(const char *path)
{
    return neap_same(path, "model.lua") || neap_has_prefix(path, "model/");
}

bool neap_is_spec_path(const char *path)
{
    return neap_same(strrchr(path, '_'), "_spec.lua") || neap_has_prefix(path, "spec/");
}

/* The first line that is not text, or 0. */
static size_t first_binary_line(const char *text, size_t length)
{
    size_t line = 1;
    for (const char *end = text + length; text < end; line++) {
        size_t size = strcspn(text, "\n");
        if (!neap_utf8_valid(text, size) || (text + size < end && text[size] == '\0'))
            return line;
        text += size + 1;
    }
    return 0;
}

int neap_read_lua_file(cJSON **out, const char *path, neap_arena *arena, neap_error *err)
{
    neap_buf text = NEAP_BUF_INIT;
    int rc = neap_buf_read_file(&text, path, NEAP_MAX_FILE, err);
    size_t line = rc < 0 ? 0 : first_binary_line(neap_buf_text(&text), text.length);
    if (line > 0)
        rc = neap_fail(err, NEAP_EINVALID, "%s:%zu: a Lua file must be UTF-8 text", path, line);
    if (rc == NEAP_OK)
        *out = neap_json_string(arena, neap_buf_text(&text));
    neap_buf_free(&text);
    return rc;
}

static int unreadable(const char *path, neap_error *err)
{
    return neap_fail(err, errno == ENOENT || errno == ENOTDIR ? NEAP_ENOTFOUND : NEAP_ERROR,
                     "cannot read %s: %s", path, strerror(errno));
}

static bool stays_inside(const search *s, const char *path)
{
    char real[PATH_MAX];
    size_t length = strcmp(s->root, "/") == 0 ? 0 : strlen(s->root);
    return realpath(path, real) && strncmp(real, s->root, length) == 0 && real[length] == '/';
}

static int require_inside(const search *s, const char *path)
{
    if (stays_inside(s, path))
        return NEAP_OK;
    return neap_fail(s->err, NEAP_EINVALID, "%s is a link that leads out of %s", path, s->folder);
}

int neap_check_inside(const char *folder, const char *path, neap_arena *arena, neap_error *err)
{
    search s = {.folder = folder, .err = err};
    const char *whole = neap_arena_printf(arena, "%s/%s", folder, path);
    struct stat status;
    if (stat(whole, &status) != 0)
        return unreadable(whole, err);
    if (!S_ISREG(status.st_mode))
        return neap_fail(err, NEAP_ENOTFOUND, "%s is not a file", whole);
    return realpath(folder, s.root) ? require_inside(&s, whole) : unreadable(folder, err);
}

static int add_file(search *s, const char *path)
{
    if (s->lists) {
        neap_json_add(s->arena, s->files, path + strlen(s->folder) + 1, neap_json_null(s->arena));
        return NEAP_OK;
    }
    if (require_inside(s, path) < 0)
        return NEAP_EINVALID;
    if (++s->count > NEAP_MAX_FILES)
        return neap_fail(s->err, NEAP_EINVALID, "%s holds over %d Lua files", s->folder, NEAP_MAX_FILES);
    cJSON *text = NULL;
    int rc = neap_read_lua_file(&text, path, s->arena, s->err);
    neap_json_add(s->arena, s->files, path + strlen(s->folder) + 1, text);
    return rc;
}

static int add_folder(search *s, const char *path, ino_t identity);

static int add_entry(search *s, const char *folder, const char *name)
{
    const char *path = neap_arena_printf(s->arena, "%s/%s", folder, name);
    bool wanted = s->wanted(path + strlen(s->folder) + 1);
    struct stat status;
    if (stat(path, &status) != 0)
        return wanted && !s->lists ? unreadable(path, s->err) : NEAP_OK;
    if (S_ISDIR(status.st_mode))
        return stays_inside(s, path) ? add_folder(s, path, status.st_ino) : NEAP_OK;
    return S_ISREG(status.st_mode) && wanted ? add_file(s, path) : NEAP_OK;
}

static int add_folder(search *s, const char *path, ino_t identity)
{
    for (size_t i = 0; i < s->depth; i++)
        if (s->above[i] == identity)
            return NEAP_OK;
    if (s->depth == NEAP_MAX_FOLDER_DEPTH)
        return NEAP_OK;
    DIR *folder = opendir(path);
    if (!folder)
        return unreadable(path, s->err);
    s->above[s->depth++] = identity;
    int rc = NEAP_OK;
    for (const struct dirent *entry = readdir(folder); entry && rc == NEAP_OK; entry = readdir(folder))
        if (entry->d_name[0] != '.')
            rc = add_entry(s, path, entry->d_name);
    s->depth--;
    closedir(folder);
    return rc;
}

static int run_search(cJSON **out, search *s)
{
    *out = s->files = neap_json_object(s->arena);
    if (!realpath(s->folder, s->root))
        return unreadable(s->folder, s->err);
    int rc = add_folder(s, s->folder, 0);
    neap_json_sort(s->files);
    return rc;
}

int neap_read_lua_folder(cJSON **out, const char *folder, bool (*wanted)(const char *path), neap_arena *arena,
                         neap_error *err)
{
    return run_search(out, &(search){.folder = folder, .wanted = wanted, .arena = arena, .err = err});
}

int neap_list_folder(cJSON **out, const char *folder, bool (*wanted)(const char *path), neap_arena *arena,
                     neap_error *err)
{
    return run_search(
        out, &(search){.folder = folder, .wanted = wanted, .lists = true, .arena = arena, .err = err});
}
