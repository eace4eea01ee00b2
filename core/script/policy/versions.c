#include "versions.h"

#include <neap/text.h>

#include <string.h>

bool neap_policy_same_parents(const neap_policy *a, const neap_policy *b)
{
    if (neap_same(a->parent_kind, b->parent_kind))
        return true;
    return a->crd && neap_json_is(b->crd, "/spec/group", neap_json_str(a->crd, "/spec/group")) &&
           neap_json_is(b->crd, "/spec/names/kind", neap_json_str(a->crd, "/spec/names/kind"));
}

/* The version in which `object` is written, if it is of the kind that the policy defines. */
static const char *version_name(const neap_policy *policy, const cJSON *object)
{
    const char *api_version = neap_json_str(object, "/apiVersion");
    const char *group = neap_json_str(policy->crd, "/spec/group");
    if (!group || !api_version || !neap_has_prefix(api_version, group) || api_version[strlen(group)] != '/' ||
        !neap_json_is(object, "/kind", neap_json_str(policy->crd, "/spec/names/kind")))
        return NULL;
    return api_version + strlen(group) + 1;
}

const cJSON *neap_policy_version_of(const neap_policy *policy, const cJSON *object)
{
    const char *name = version_name(policy, object);
    NEAP_JSON_EACH (version, name ? neap_json_at(policy->crd, "/spec/versions") : NULL)
        if (neap_json_is(version, "/name", name))
            return version;
    return NULL;
}

cJSON *neap_policy_served_kinds(const neap_policy *policy, neap_arena *arena)
{
    cJSON *ids = neap_json_array(arena);
    neap_json_push(ids, neap_json_string(arena, policy->parent_kind));
    NEAP_JSON_EACH (version, neap_json_at(policy->crd, "/spec/versions")) {
        if (!neap_json_true(version, "/served") || neap_json_true(version, "/storage"))
            continue;
        const char *id = neap_arena_printf(arena, "%s/%s/%s", neap_json_str(policy->crd, "/spec/group"),
                                           neap_json_str(version, "/name"),
                                           neap_json_str(policy->crd, "/spec/names/kind"));
        neap_json_push(ids, neap_json_string(arena, id));
    }
    return ids;
}

static const char *own_api_version(const neap_policy *policy, neap_arena *arena)
{
    const char *id = policy->parent_kind;
    return neap_arena_strndup(arena, id, (size_t)(strrchr(id, '/') - id));
}

const char *neap_policy_deprecation(const neap_policy *policy, const cJSON *object, neap_arena *arena)
{
    const cJSON *version = neap_policy_version_of(policy, object);
    if (!neap_json_true(version, "/deprecated"))
        return NULL;
    if (neap_json_str(version, "/deprecationWarning"))
        return neap_json_str(version, "/deprecationWarning");
    const char *kind = neap_json_str(object, "/kind");
    const char *fact =
        neap_arena_printf(arena, "%s %s is deprecated", neap_json_str(object, "/apiVersion"), kind);
    return neap_json_true(version, "/storage")
               ? fact
               : neap_arena_printf(arena, "%s; use %s %s", fact, own_api_version(policy, arena), kind);
}

static bool is_in_another_version(const neap_policy *policy, const cJSON *object)
{
    const char *name = version_name(policy, object);
    return name && !neap_json_is(policy->crd, "/spec/versions/0/name", name);
}

bool neap_policy_convert(const neap_policy *policy, cJSON *object, neap_arena *arena)
{
    if (!is_in_another_version(policy, object))
        return false;
    neap_json_set_str(arena, object, "apiVersion", own_api_version(policy, arena));
    return true;
}

const neap_kind *neap_policy_kind_for(const neap_policy *policy, const neap_kinds *kinds, const cJSON *parent)
{
    return is_in_another_version(policy, parent) ? neap_kinds_of(kinds, parent)
                                                 : neap_kinds_find(kinds, policy->parent_kind);
}
