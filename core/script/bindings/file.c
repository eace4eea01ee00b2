/* neap.file */
#include "file.h"

#include "script/sandbox/library.h"

#include <neap/text.h>

#include <string.h>

static int outside(const char *path, neap_error *err)
{
    return neap_fail(err, NEAP_EINVALID,
                     "\"%s\" is outside the policy's folder: give a path within it, without \"..\"", path);
}

int neap_file_path(const char **out, const char *path, neap_arena *arena, neap_error *err)
{
    if (!neap_utf8_valid(path, strlen(path)))
        return neap_fail(err, NEAP_EINVALID, "the path must be UTF-8");
    if (*path == '/')
        return outside(path, err);
    char *plain = NEAP_NEW(arena, char, strlen(path) + 2), *end = plain;
    for (const char *at = path; *at; at += strspn(at, "/")) {
        size_t length = strcspn(at, "/");
        if (length == 2 && neap_has_prefix(at, ".."))
            return outside(path, err);
        if (*at == '.' && length > 1)
            return neap_fail(err, NEAP_EINVALID, "\"%s\" is hidden, and so is no part of the policy", path);
        if (*at != '.')
            end = mempcpy(stpcpy(end, end == plain ? "" : "/"), at, length);
        at += length;
    }
    if (end == plain || *plain == '<')
        return neap_fail(err, NEAP_EINVALID, "\"%s\" cannot be the path of a file", path);
    *out = plain;
    return NEAP_OK;
}

static bool push_file(lua_State *L, const char *path)
{
    neap_sandbox *sandbox = neap_sandbox_of(L);
    const cJSON *files = sandbox->sources->files;
    const char *text = neap_json_str(neap_json_get(files, path), "");
    if (text) {
        lua_pushstring(L, text);
        return true;
    }
    const char *key = neap_arena_printf(&sandbox->scratch, NEAP_BINARY_PREFIX "%s", path);
    const char *encoded = neap_json_str(neap_json_get(files, key), "");
    if (!encoded)
        return false;
    neap_error err;
    if (neap_base64_decode(&sandbox->text, encoded, strlen(encoded), &err) < 0)
        neap_raise(L, "%s: %s", key, err.message);
    lua_pushlstring(L, neap_buf_text(&sandbox->text), sandbox->text.length);
    return true;
}

int neap_lua_file(lua_State *L)
{
    neap_sandbox *sandbox = neap_sandbox_of(L);
    const char *path = neap_string_argument(L, 1, "the path", NULL);
    neap_error err;
    if (!sandbox->sources)
        neap_raise(L, "only a policy has files");
    neap_raise_if(L, neap_file_path(&path, path, &sandbox->scratch, &err), &err);
    while (!push_file(L, path))
        neap_raise_if(L, sandbox->sources->find_file(sandbox->sources, path, &err), &err);
    return 1;
}
