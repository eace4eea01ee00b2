#include "declare.h"

#include <neap/format.h>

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

int neap_view_declare(neap_view *view, const neap_policy *policy, size_t spare, neap_arena *arena,
                      neap_error *err)
{
    size_t count = policy->owns_count + policy->reads_count;
    view->sources = NEAP_NEW(arena, neap_source, count + spare);
    for (view->count = 0; view->count < count; view->count++) {
        size_t i = view->count;
        const neap_read_rule *rule = i < policy->owns_count ? NULL : &policy->reads[i - policy->owns_count];
        const neap_kind *kind = NULL;
        if (neap_kinds_require(&kind, view->kinds, rule ? rule->kind : policy->owns[i], err) < 0)
            return neap_wrap(err, "policy %s: %s", policy->name, rule ? "reads" : "owns");
        if (neap_source_declare(&view->sources[i], kind, policy, rule, arena, err) < 0)
            return err->code;
    }
    return NEAP_OK;
}
