#include "declare.h"

#include "kube/schema/operation.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

neap_source neap_source_of_children(const neap_kind *kind, neap_source_role role)
{
    static neap_arena arena;
    static const neap_selector *labelled;
    if (!labelled)
        neap_selector_parse(&labelled, NEAP_LABEL_POLICY, &arena, NULL);
    return (neap_source){.role = role, .kind = kind, .selector = labelled};
}

static int narrow(neap_source *source, const neap_read_rule *rule, neap_arena *arena, neap_error *err)
{
    if (rule->ns && !source->kind->namespaced)
        return neap_fail(err, NEAP_EINVALID, "%s has no namespace", rule->kind);
    source->ns = rule->ns;
    return neap_selector_parse(&source->selector, rule->selector, arena, err);
}

int neap_source_declare(neap_source *out, const neap_kind *kind, const neap_policy *policy,
                        const neap_read_rule *rule, neap_arena *arena, neap_error *err)
{
    *out = rule ? (neap_source){.role = NEAP_SOURCE_READ, .kind = kind}
                : neap_source_of_children(kind, NEAP_SOURCE_OWNED);
    if (rule && narrow(out, rule, arena, err) < 0)
        return neap_wrap(err, "policy %s: reads", policy->name);
    return NEAP_OK;
}

void neap_source_withhold(neap_source *source, const neap_read_rule *rule, const neap_error *why)
{
    static const neap_kind none = {.id = ""};
    static const neap_store *empty;
    if (!empty)
        empty = neap_store_new(&none);
    source->store = empty;
    source->error = rule && rule->optional && !neap_same(rule->kind, NEAP_OPERATION_KIND) ? NULL : why;
}

static const char *group_of(const char *id, neap_arena *arena)
{
    const char *first = strchr(id, '/');
    return neap_arena_strndup(arena, id, first == strrchr(id, '/') ? 0 : (size_t)(first - id));
}

neap_source neap_source_unknown(const char *id, const neap_read_rule *rule, const neap_error *why,
                                neap_arena *arena)
{
    const char *last = strrchr(id, '/');
    neap_kind *kind = NEAP_NEW(arena, neap_kind, 1);
    *kind = (neap_kind){.id = id, .version = "", .name = last ? last + 1 : id, .plural = ""};
    kind->api_version = neap_arena_strndup(arena, id, last ? (size_t)(last - id) : 0);
    kind->group = group_of(id, arena);
    neap_source source = {.role = rule ? NEAP_SOURCE_READ : NEAP_SOURCE_OWNED, .kind = kind};
    neap_source_withhold(&source, rule, why);
    return source;
}

static const neap_error *no_such_kind(const char *id, neap_arena *arena)
{
    neap_error *why = NEAP_NEW(arena, neap_error, 1);
    neap_fail(why, NEAP_ENOTFOUND, "the cluster has no kind %s: is its CRD installed?", id);
    return why;
}

int neap_view_declare_known(neap_view *view, const neap_policy *policy, size_t spare, neap_arena *arena,
                            neap_error *err)
{
    size_t count = policy->owns_count + policy->reads_count;
    view->sources = NEAP_NEW(arena, neap_source, count + spare);
    for (view->count = 0; view->count < count; view->count++) {
        size_t i = view->count;
        const neap_read_rule *rule = i < policy->owns_count ? NULL : &policy->reads[i - policy->owns_count];
        const char *id = rule ? rule->kind : policy->owns[i];
        const neap_kind *kind = neap_kinds_find(view->kinds, id);
        if (!kind)
            view->sources[i] = neap_source_unknown(id, rule, no_such_kind(id, arena), arena);
        else if (neap_source_declare(&view->sources[i], kind, policy, rule, arena, err) < 0)
            return err->code;
    }
    return NEAP_OK;
}

int neap_view_declare(neap_view *view, const neap_policy *policy, size_t spare, neap_arena *arena,
                      neap_error *err)
{
    const neap_kind *kind = NULL;
    for (size_t i = 0; i < policy->owns_count; i++)
        if (!neap_policy_may_define(policy, policy->owns[i]) &&
            neap_kinds_require(&kind, view->kinds, policy->owns[i], err) < 0)
            return neap_wrap(err, "policy %s: owns", policy->name);
    for (size_t i = 0; i < policy->reads_count; i++)
        if (!policy->reads[i].optional &&
            neap_kinds_require(&kind, view->kinds, policy->reads[i].kind, err) < 0)
            return neap_wrap(err, "policy %s: reads", policy->name);
    return neap_view_declare_known(view, policy, spare, arena, err);
}

bool neap_policy_may_define(const neap_policy *policy, const char *id)
{
    if (!memchr(id, '.', strcspn(id, "/"))) /* the group of a CRD is a domain */
        return false;
    for (size_t i = 0; i < policy->owns_count; i++)
        if (neap_same(policy->owns[i], NEAP_CRD_KIND))
            return true;
    return false;
}
