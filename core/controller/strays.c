#include "strays.h"

#include <neap/format.h>
#include <neap/text.h>

#include <string.h>

/* A child's identity starts "policy:group/Kind/namespace/name:". */
static void follow(neap_parents *parents, const neap_object *child, const char *served_ns)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const neap_kind *kind = neap_store_kind(parents->store);
    const char *identity =
        neap_json_str(neap_object_parse(child, &arena), "/metadata/annotations/neap.dev~1identity");
    const char *prefix = neap_arena_printf(&arena, "%s:%s/%s/", parents->policy, kind->group, kind->name);
    const char *slash =
        identity && neap_has_prefix(identity, prefix) ? strchr(identity + strlen(prefix), '/') : NULL;
    if (slash) {
        const char *ns = neap_arena_strndup(&arena, identity + strlen(prefix),
                                            (size_t)(slash - identity) - strlen(prefix));
        const char *name = neap_arena_strndup(&arena, slash + 1, strcspn(slash + 1, ":"));
        if (*name && (!served_ns || neap_same(ns, served_ns)))
            neap_parent_wake(neap_parents_ensure(parents, ns, name), NEAP_BULK);
    }
    neap_arena_release(&arena);
}

void neap_strays_wake(neap_parents *parents, const neap_view *view, const char *ns)
{
    neap_arena arena = NEAP_ARENA_INIT;
    const neap_selector *ours = NULL;
    neap_selector_parse(&ours, neap_arena_printf(&arena, NEAP_LABEL_POLICY "=%s", parents->policy), &arena,
                        NULL);
    for (size_t i = 0; i < view->count && view->sources[i].role == NEAP_SOURCE_OWNED; i++) {
        neap_objects children = neap_store_select(view->sources[i].store, NULL, ours, &arena);
        for (size_t k = 0; k < children.count; k++)
            if (!neap_parents_find(parents, neap_object_parent(children.items[k])))
                follow(parents, children.items[k], ns);
    }
    neap_arena_release(&arena);
}
