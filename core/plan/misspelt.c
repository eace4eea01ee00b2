/* Annotations and labels that someone meant for neap, and that have no effect as they are written. */
#include "planner.h"

#include <string.h>
#include <strings.h>

/* What people set. Policies may use further keys, so one that resembles none of these is left alone. */
static const char *const names[] = {"paused",   "skip-finalize", "create-again", "restart",
                                    "replace",  "protect",       "prune",        "window",
                                    "approval", "approved-by",   "approved"};

static const char *name_like(const char *name)
{
    for (size_t i = 0; i < NEAP_COUNT(names); i++)
        if (strncasecmp(name, names[i], strlen(names[i])) == 0)
            return names[i];
    return neap_suggest(name, names, NEAP_COUNT(names));
}

static bool is_like_prefix(const char *key, size_t length, neap_arena *arena)
{
    static const char *const prefixes[] = {"neap.dev", "neap.io", "neap"};
    if (length + 1 == strlen(NEAP_KEY_PREFIX) && neap_has_prefix(key, NEAP_KEY_PREFIX))
        return true;
    return length <= strlen(NEAP_KEY_PREFIX) &&
           neap_suggest(neap_arena_strndup(arena, key, length), prefixes, NEAP_COUNT(prefixes));
}

/* The name of the annotation that `key` is or resembles, or NULL. */
static const char *meant_by(const char *key, neap_arena *arena)
{
    const char *slash = strchr(key, '/');
    slash = slash ? slash : strrchr(key, '.');
    return slash && is_like_prefix(key, (size_t)(slash - key), arena) ? name_like(slash + 1) : NULL;
}

static void report(planner *p, const char *message)
{
    neap_planner_notice(p, "MisspeltKey", message);
    if (!p->plan->record->misspelt)
        p->plan->record->misspelt = message;
}

static void check_map(planner *p, const slot *at, const char *map, const char *noun)
{
    const cJSON *wanted = at->desired ? neap_json_at(at->desired->object, map) : NULL, *hint = NULL;
    bool annotations = neap_same(noun, "annotation");
    NEAP_JSON_EACH (entry, neap_json_at(at->live, map)) {
        const char *key = entry->string;
        if (!key || neap_json_get_near(wanted, key, &hint) || (annotations && neap_is_bookkeeping(key)))
            continue;
        const char *name = meant_by(key, p->arena);
        if (!name || (annotations && neap_has_prefix(key, NEAP_KEY_PREFIX) &&
                      neap_same(key + strlen(NEAP_KEY_PREFIX), name)))
            continue;
        report(p, neap_arena_printf(
                      p->arena,
                      "%s: the %s %s has no effect; did you mean the annotation " NEAP_KEY_PREFIX "%s?",
                      neap_planner_describe(p, at), noun, key, name));
    }
}

static bool has_members(const planner *p)
{
    for (size_t i = 0; i < p->plan->component_count; i++)
        if (neap_json_first(p->plan->components[i].members))
            return true;
    return false;
}

/* Children of other kinds may be the parents of another policy. */
static void check_place(planner *p, const slot *at)
{
    static const struct {
        const char *key, *kind; /* no kind means the parent */
    } places[] = {
        {NEAP_ANNOTATION_PAUSED, NULL},       {NEAP_ANNOTATION_SKIP_FINALIZE, NULL},
        {NEAP_ANNOTATION_CREATE_AGAIN, NULL}, {NEAP_ANNOTATION_WINDOW, NULL},
        {NEAP_ANNOTATION_APPROVAL, NULL},     {NEAP_ANNOTATION_APPROVED, NULL},
        {NEAP_KEY_PREFIX "restart", "Pod"},   {NEAP_KEY_PREFIX "replace", "PersistentVolumeClaim"},
    };
    bool is_parent = at->live == p->pass->parent;
    if (!is_parent && !neap_kind_is(at->kind, "", "Pod") &&
        !neap_kind_is(at->kind, "", "PersistentVolumeClaim"))
        return;
    for (size_t i = 0; i < NEAP_COUNT(places); i++) {
        const char *key = places[i].key, *kind = places[i].kind;
        bool misplaced = kind ? !neap_same(at->kind->name, kind) && has_members(p) : !is_parent;
        if (misplaced && neap_asked(at->live, key) &&
            !(at->desired && neap_annotation(at->desired->object, key)))
            report(p, neap_arena_printf(p->arena, "%s: the annotation %s has no effect there; put it on %s%s",
                                        neap_planner_describe(p, at), key, kind ? "a member's " : "the ",
                                        kind ? kind : p->plan->parent_kind->name));
    }
}

static void check_object(planner *p, const slot *at)
{
    check_map(p, at, "/metadata/annotations", "annotation");
    check_map(p, at, "/metadata/labels", "label");
    check_place(p, at);
}

void neap_plan_misspelt(planner *p)
{
    check_object(
        p, &(slot){.kind = p->plan->parent_kind, .ns = p->ns, .name = p->name, .live = p->pass->parent});
    for (const slot *at = p->slots; at; at = at->hh.next)
        check_object(p, at);
}
