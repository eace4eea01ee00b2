/* Copying into a policy's files the built-in modules that it uses, so that they are part of its revision. */
#include "pin.h"

#include "folder.h"
#include "script/sandbox/builtin.h"

#include <neap/policy.h>
#include <neap/text.h>

#include <string.h>

#define LIBRARY "lib/neap/"

/* The name by which a script asks for the module or shipped policy that `path` is part of; or NULL. */
static const char *module_of(const char *path, neap_arena *arena)
{
    if (neap_has_prefix(path, LIBRARY)) {
        const char *name = path + strlen(LIBRARY);
        return neap_arena_printf(arena, "neap.%.*s", (int)strcspn(name, "./"), name);
    }
    int length = (int)strcspn(path, "/");
    const char *rest = path + length;
    if (!neap_builtin_file(neap_arena_printf(arena, "%.*s/policy.lua", length, path)) ||
        neap_has_prefix(rest, "/model") || neap_has_prefix(rest, "/spec/"))
        return NULL;
    return neap_arena_printf(arena, "neap.policies.%.*s", length, path);
}

/* Whether a string in any of the files starts with the name. */
static bool mentions(const cJSON *files, const char *module)
{
    NEAP_JSON_EACH (file, files) {
        bool is_code = neap_is_lua_path(file->string) && !neap_same(file->string, "model.lua");
        const char *text = is_code && cJSON_IsString(file) ? file->valuestring : "";
        for (const char *at = strstr(text, module); at; at = strstr(at + 1, module))
            if (at > text && strchr("\"'[", at[-1]) && strchr("\"']./", at[strlen(module)]))
                return true;
    }
    return false;
}

void neap_policy_pin(cJSON *files, neap_arena *arena)
{
    for (bool grew = true; grew;) {
        grew = false;
        const char *last = NULL; /* the files of a module follow each other */
        bool mentioned = false;
        for (const neap_builtin *file = neap_builtins; file->path; file++) {
            const char *module = module_of(file->path, arena);
            const char *key = neap_arena_printf(arena, "<neap>/%s", file->path);
            if (!module || neap_json_get(files, key))
                continue;
            mentioned = neap_same(module, last) ? mentioned : mentions(files, module);
            last = module;
            if (mentioned)
                neap_json_set_str(arena, files, key, file->text);
            grew |= mentioned;
        }
    }
}

void neap_policy_publish(const neap_policy *policy, neap_masker *masker)
{
    cJSON *files = neap_json_copy(masker->arena, policy->files);
    neap_policy_pin(files, masker->arena);
    NEAP_JSON_EACH (file, files)
        if (neap_is_lua_path(file->string))
            neap_mask_public(masker, file->valuestring);
}
