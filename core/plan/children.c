/* The table of a parent's children, and the kinds among which to look for them. */
#include "planner.h"

#include <string.h>

slot neap_slot_make(const planner *p, const neap_kind *kind, const char *ns, const char *name)
{
    ns = kind->namespaced && ns ? ns : "";
    const char *key = neap_arena_printf(p->arena, "%s/%s/%s/%s", kind->group, kind->name, ns, name);
    return (slot){.key = key, .kind = kind, .ns = ns, .name = name};
}

static slot *find(const planner *p, const char *key)
{
    slot *found = NULL;
    HASH_FIND_STR(p->slots, key, found);
    return found;
}

static slot *add(planner *p, const slot *named)
{
    slot *at = NEAP_NEW(p->arena, slot, 1);
    *at = *named;
    HASH_ADD_KEYPTR(hh, p->slots, at->key, strlen(at->key), at);
    if (!neap_may_refer(p, at))
        p->plan->spread = true;
    return at;
}

slot *neap_slot_find(const planner *p, const neap_kind *kind, const char *ns, const char *name)
{
    return find(p, neap_slot_make(p, kind, ns, name).key);
}

slot *neap_slot_ensure(planner *p, const neap_kind *kind, const char *ns, const char *name)
{
    slot named = neap_slot_make(p, kind, ns, name);
    slot *at = find(p, named.key);
    return at ? at : add(p, &named);
}

static bool is_abroad(const planner *p, const slot *at)
{
    return at->kind->namespaced && !neap_may_refer(p, at);
}

/*
 * Anyone can put a child's marks on an object in a namespace of their own. So other namespaces count only for
 * a parent whose policy has put children there.
 */
static void load_source(planner *p, const neap_source *source, const char *parent_id)
{
    bool spread = p->pass->view->offline || neap_json_true(p->plan->record->stored, "/spread");
    neap_objects found = neap_store_children(source->store, parent_id, p->arena);
    for (size_t i = 0; i < found.count; i++) {
        const cJSON *live = neap_object_parse(found.items[i], p->arena);
        slot named = neap_slot_make(p, source->kind, neap_json_str(live, "/metadata/namespace"),
                                    neap_json_str(live, "/metadata/name"));
        named.live = live;
        named.restored = p->origin && neap_same(neap_origin_of(p, &named, live), p->origin);
        bool ours = named.restored || ((spread || !is_abroad(p, &named)) && neap_is_ours(p, &named, live));
        if (ours && !find(p, named.key))
            add(p, &named);
    }
}

/* Whether `id` names `kind`, in any version. */
static bool names_kind(const char *id, const neap_kind *kind)
{
    const char *last = strrchr(id, '/'), *first = strchr(id, '/');
    if (!last || !neap_same(last + 1, kind->name))
        return false;
    size_t group = first == last ? 0 : (size_t)(first - id);
    return strlen(kind->group) == group && strncmp(id, kind->group, group) == 0;
}

static bool is_watched(const neap_view *view, const char *id)
{
    for (size_t i = 0; i < view->count; i++)
        if (view->sources[i].role != NEAP_SOURCE_READ && names_kind(id, view->sources[i].kind))
            return true;
    return false;
}

static int compare_slots(const slot *a, const slot *b)
{
    int order = strcmp(a->kind->id, b->kind->id);
    order = order ? order : strcmp(a->ns, b->ns);
    return order ? order : strcmp(a->name, b->name);
}

int neap_children_load(planner *p, neap_error *err)
{
    const neap_view *view = p->pass->view;
    cJSON *missing = neap_json_array(p->arena);
    NEAP_JSON_EACH (id, neap_json_get(p->plan->record->stored, "kinds"))
        if (cJSON_IsString(id) && !is_watched(view, id->valuestring) &&
            !neap_members_find(&p->unavailable, id->valuestring))
            neap_json_push(missing, neap_json_copy(p->arena, id));
    if (missing->child) {
        p->plan->missing_kinds = missing;
        return neap_fail(err, NEAP_ENOTFOUND, "it once had children of kind %s, which is not known",
                         missing->child->valuestring);
    }
    for (const neap_source *source = view->sources; source < view->sources + view->count; source++) {
        if (source->role == NEAP_SOURCE_READ || !source->store)
            continue;
        load_source(p, source, p->plan->parent_id);
        if (p->origin)
            load_source(p, source, neap_origin_parent_id(p));
    }
    if (p->origin)
        HASH_SORT(p->slots, compare_slots);
    return NEAP_OK;
}

const cJSON *neap_children_of_kind(void *arg, const neap_kind *kind)
{
    planner *p = arg;
    cJSON *children = neap_json_array(p->arena);
    for (const slot *at = p->slots; at; at = at->hh.next) {
        if (at->kind != kind || !at->live || neap_describes_origin(at))
            continue;
        /* A second head for the same members, since a node can be in one list only. */
        cJSON *alias = NEAP_NEW(p->arena, cJSON, 1);
        *alias = (cJSON){.type = at->live->type, .child = at->live->child};
        neap_json_push(children, alias);
    }
    return children;
}

static bool has_prunable(const planner *p, const neap_kind *kind)
{
    for (const slot *at = p->slots; at; at = at->hh.next)
        if (at->kind == kind && (at->desired ? !at->desired->keep : !neap_is_kept(at)))
            return true;
    return false;
}

static void record_kinds(planner *p)
{
    const neap_view *view = p->pass->view;
    cJSON *kinds = neap_json_array(p->arena);
    for (size_t i = 0; i < view->count; i++)
        if (view->sources[i].role != NEAP_SOURCE_READ &&
            (has_prunable(p, view->sources[i].kind) || neap_access_hides_children(p, &view->sources[i])))
            neap_json_push(kinds, neap_json_string(p->arena, view->sources[i].kind->id));

    NEAP_JSON_EACH (id, neap_json_get(p->plan->record->stored, "kinds")) {
        if (!cJSON_IsString(id) || is_watched(view, id->valuestring))
            continue;
        const char *why = neap_json_str(neap_members_find(&p->unavailable, id->valuestring), "");
        if (!why || !*why)
            continue;
        neap_json_push(kinds, neap_json_copy(p->arena, id));
        neap_planner_degrade(
            p, "CannotPrune",
            neap_arena_printf(p->arena, "children of kind %s may be left over: %s", id->valuestring, why));
    }
    if (kinds->child)
        neap_json_set(p->arena, p->plan->record->next, "kinds", kinds);
}

void neap_children_record(planner *p)
{
    cJSON *record = p->plan->record->next, *once = neap_json_object(p->arena);
    bool spread = false;
    for (const slot *at = p->slots; at; at = at->hh.next) {
        spread |= is_abroad(p, at);
        if (at->restored)
            neap_json_set_str(p->arena, record, "origin", p->origin);
        neap_json_add(p->arena, once, at->key, neap_json_string(p->arena, at->once));
    }
    neap_json_set(p->arena, record, "once", once->child ? once : NULL);
    neap_json_set(p->arena, record, "spread", spread ? neap_json_bool(p->arena, true) : NULL);
    record_kinds(p);
}
