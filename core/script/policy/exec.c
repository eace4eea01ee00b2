#include "exec.h"

#include "folder.h"
#include "tokens.h"

#include <neap/text.h>

/* Where the value of the field `name` starts, if that field starts at `at`; or NULL. */
static const char *value_of(const char *at, const char *name)
{
    return neap_token_is(at, name) && *neap_token_next(at) == '=' ? neap_token_next(neap_token_next(at))
                                                                  : NULL;
}

/* A container's probe has an `exec` too, but that names no Pod. */
static bool names_pod(const char *table)
{
    int depth = table && *table == '{';
    for (const char *at = depth ? neap_token_next(table) : ""; *at && depth > 0; at = neap_token_next(at)) {
        depth += (*at == '{') - (*at == '}');
        if (depth == 1 && value_of(at, "pod"))
            return true;
    }
    return false;
}

static const char *find_exec(const char *text)
{
    for (const char *at = neap_token_first(text); *at; at = neap_token_next(at)) {
        const char *next = neap_token_next(at);
        if ((neap_token_is(at, "ctx") && *next == ':' && neap_token_is(neap_token_next(next), "exec")) ||
            names_pod(value_of(at, "exec")))
            return at;
    }
    return NULL;
}

const char *neap_policy_finds_exec(const neap_policy *policy, neap_arena *arena)
{
    NEAP_JSON_EACH (file, policy->files) {
        bool runs = neap_is_lua_path(file->string) && !neap_is_model_path(file->string);
        const char *found = runs ? find_exec(file->valuestring) : NULL;
        int line = 1;
        for (const char *at = file->valuestring; found && at < found; at++)
            line += *at == '\n';
        if (found)
            return neap_arena_printf(arena, "%s:%d", file->string, line);
    }
    return NULL;
}

static bool covers(const cJSON *rule, const char *key, const char *value)
{
    return neap_json_contains(neap_json_get(rule, key), value) ||
           neap_json_contains(neap_json_get(rule, key), "*");
}

static bool grants(const neap_policy *policy, const char *verb)
{
    NEAP_JSON_EACH (rule, policy->rbac)
        if (covers(rule, "apiGroups", "") && covers(rule, "verbs", verb) &&
            (covers(rule, "resources", "pods/exec") || covers(rule, "resources", "*/exec")))
            return true;
    return false;
}

bool neap_policy_may_exec(const neap_policy *policy)
{
    return grants(policy, "get") && grants(policy, "create");
}
