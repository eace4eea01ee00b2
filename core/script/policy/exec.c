#include "exec.h"

#include <neap/text.h>

#include <ctype.h>
#include <string.h>

/* The end of the long bracket that opens at `at`, such as [==[ ... ]==]; or NULL if none does. */
static const char *skip_long_bracket(const char *at)
{
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[level + 1] != '[')
        return NULL;
    for (const char *end = strchr(at, ']'); end; end = strchr(end + 1, ']'))
        if (strspn(end + 1, "=") == level && end[level + 1] == ']')
            return end + level + 2;
    return at + strlen(at);
}

static const char *skip_quoted(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote)
        at += *at == '\\' && at[1] ? 2 : 1;
    return at + (*at != '\0');
}

static const char *skip_blank(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        if (!neap_has_prefix(at, "--"))
            return at;
        const char *end = skip_long_bracket(at + 2);
        at = end ? end : at + strcspn(at, "\n");
    }
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *end_of_token(const char *at)
{
    if (skip_long_bracket(at))
        return skip_long_bracket(at);
    if (*at == '"' || *at == '\'')
        return skip_quoted(at);
    if (!is_word_character(*at))
        return at + (*at != '\0');
    while (is_word_character(*at))
        at++;
    return at;
}

static const char *next_token(const char *at)
{
    return skip_blank(end_of_token(at));
}

static bool is_token(const char *at, const char *text)
{
    return neap_has_prefix(at, text) && end_of_token(at) == at + strlen(text);
}

/* Where the value of the field `name` starts, if that field starts at `at`; or NULL. */
static const char *value_of(const char *at, const char *name)
{
    return is_token(at, name) && *next_token(at) == '=' ? next_token(next_token(at)) : NULL;
}

/* A container's probe has an `exec` too, but that names no Pod. */
static bool names_pod(const char *table)
{
    int depth = table && *table == '{';
    for (const char *at = depth ? next_token(table) : ""; *at && depth > 0; at = next_token(at)) {
        depth += (*at == '{') - (*at == '}');
        if (depth == 1 && value_of(at, "pod"))
            return true;
    }
    return false;
}

static const char *find_exec(const char *text)
{
    for (const char *at = skip_blank(text); *at; at = next_token(at)) {
        const char *next = next_token(at);
        if ((is_token(at, "ctx") && *next == ':' && is_token(next_token(next), "exec")) ||
            names_pod(value_of(at, "exec")))
            return at;
    }
    return NULL;
}

const char *neap_policy_finds_exec(const neap_policy *policy, neap_arena *arena)
{
    NEAP_JSON_EACH (file, policy->files) {
        bool is_model = neap_same(file->string, "model.lua") || neap_has_prefix(file->string, "model/");
        const char *found = is_model ? NULL : find_exec(file->valuestring);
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
