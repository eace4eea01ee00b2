/* Finding a parent's Operations, and their entries in its record. */
#include "requests.h"

#include <string.h>
#include <strings.h>
#include <utlist.h>

static bool names_parent(const planner *p, const cJSON *object)
{
    const cJSON *target = neap_json_at(object, "/spec/parent");
    const char *kind = neap_json_str(target, "/kind"), *claimed = neap_label(object, NEAP_LABEL_PARENT);
    if (claimed && !neap_same(claimed, p->plan->parent_id))
        return false;
    if (neap_json_str(target, "/apiVersion"))
        return neap_names_parent(p, target);
    return kind && strcasecmp(kind, p->plan->parent_kind->name) == 0 &&
           neap_json_is(target, "/name", p->name);
}

static bool has_other_policy(const planner *p)
{
    const char *own = p->pass->policy->name, *other = neap_json_str(p->parent, "/status/neap/policy");
    NEAP_JSON_EACH (annotation, neap_json_at(p->parent, "/metadata/annotations"))
        if (neap_has_prefix(annotation->string, NEAP_RECORD_PREFIX) &&
            !neap_same(annotation->string + strlen(NEAP_RECORD_PREFIX), own))
            return true;
    return other && !neap_same(other, own);
}

static request *add(const planner *p, neap_requests *all, const cJSON *object)
{
    const char *name = neap_json_str(object, "/metadata/name"), *uid = neap_json_str(object, "/metadata/uid");
    const char *operation = neap_json_str(object, "/spec/name");
    if (!name || !operation || !names_parent(p, object) ||
        neap_json_at(object, "/metadata/deletionTimestamp"))
        return NULL;
    const cJSON *declared = neap_json_get(neap_policy_operations(p->pass->policy), operation);
    if (!declared && !neap_label(object, NEAP_LABEL_PARENT) && has_other_policy(p))
        return NULL;
    request *r = NEAP_NEW(p->arena, request, 1);
    *r = (request){object, name, uid ? uid : name, operation, declared};
    LL_PREPEND(all->first, r);
    return r;
}

static void add_selected(planner *p, neap_requests *all, const char *text)
{
    const neap_selector *selector = NULL;
    cJSON *objects = NULL;
    neap_error elsewhere = NEAP_ERROR_INIT; /* the controller may serve only another namespace */
    neap_selector_parse(&selector, text, p->arena, NULL);
    neap_reader_list(&objects, &p->reader, all->source->kind, all->ns, selector, &elsewhere);
    NEAP_JSON_EACH (object, objects)
        add(p, all, object);
}

static int compare_text(const cJSON *a, const cJSON *b, const char *pointer)
{
    const char *x = neap_json_str(a, pointer), *y = neap_json_str(b, pointer);
    return strcmp(x ? x : "", y ? y : "");
}

static int by_age(const request *a, const request *b)
{
    int order = compare_text(a->object, b->object, "/metadata/creationTimestamp");
    return order ? order : strcmp(a->name, b->name);
}

request *neap_request_named(const neap_requests *all, const char *name)
{
    request *r = all->first;
    while (r && !neap_same(r->name, name))
        r = r->next;
    return r;
}

static cJSON *keep(const planner *p, neap_requests *all, const char *key, cJSON *entry)
{
    return neap_json_set(p->arena, neap_json_ensure(p->arena, all->record, "/running"), key, entry);
}

/* Only the server can say that an Operation was deleted. Until it does, its entry and its objects stay. */
static request *find_recorded(planner *p, neap_requests *all, const cJSON *entry)
{
    const char *name = neap_json_str(entry, "/name");
    request *r = neap_request_named(all, name);
    if (!name || (r && neap_same(r->key, entry->string)))
        return r;
    const cJSON *answer = all->source->error ? NULL : neap_planner_fetch(p, all->source->kind, all->ns, name);
    const cJSON *fresh = neap_json_get(answer, "object");
    if (!answer || neap_json_get(answer, "error") ||
        (r && neap_json_is(fresh, "/metadata/uid", entry->string))) {
        keep(p, all, entry->string, neap_json_copy(p->arena, entry));
        p->scratch_held = "its Operation cannot be read";
        neap_planner_requeue(p, 5000);
        return NULL;
    }
    return neap_json_is(fresh, "/metadata/uid", entry->string) ? add(p, all, fresh) : NULL;
}

void neap_requests_find(planner *p, neap_requests *all)
{
    if (!all->source->error) {
        add_selected(p, all, neap_arena_printf(p->arena, NEAP_LABEL_PARENT "=%s", p->plan->parent_id));
        add_selected(p, all, "!" NEAP_LABEL_PARENT);
    }
    NEAP_JSON_EACH (entry, neap_json_at(p->plan->record->stored, "/operations/running")) {
        request *r = cJSON_IsObject(entry) && entry->string ? find_recorded(p, all, entry) : NULL;
        if (r && !neap_operation_finished(r->object))
            r->entry = keep(p, all, r->key, neap_json_copy(p->arena, entry));
    }
    LL_SORT(all->first, by_age);
}

bool neap_request_refresh(planner *p, const neap_requests *all, request *r)
{
    if (p->pass->view->offline)
        return true;
    const cJSON *answer = neap_planner_fetch(p, all->source->kind, all->ns, r->name);
    const cJSON *fresh = neap_json_get(answer, "object");
    r->message = neap_json_str(answer, "/error");
    if (r->message)
        neap_planner_requeue(p, 5000);
    if (!neap_json_is(fresh, "/metadata/uid", r->key) || !names_parent(p, fresh))
        return false;
    r->object = fresh;
    return true;
}

cJSON *neap_request_enter(const planner *p, neap_requests *all, request *r)
{
    if (!r->entry) {
        r->entry = keep(p, all, r->key, neap_json_object(p->arena));
        neap_json_set_str(p->arena, r->entry, "name", r->name);
        neap_json_set_str(p->arena, r->entry, "operation", r->operation);
    }
    return r->entry;
}

void neap_request_end(planner *p, neap_requests *all, request *r, const char *phase, const char *message,
                      const cJSON *result)
{
    neap_json_remove(neap_request_enter(p, all, r), "state");
    cJSON *outcome = neap_json_ensure(p->arena, r->entry, "/outcome");
    neap_json_set_str(p->arena, outcome, "phase", phase);
    neap_json_set_str(p->arena, outcome, "message", message);
    neap_json_set(p->arena, outcome, "result", neap_json_copy(p->arena, result));
    neap_json_set_str(p->arena, outcome, "finishedAt", neap_time_format(neap_planner_now(p), 0).text);
}

bool neap_request_is_running(const request *r)
{
    return r->entry && !neap_json_get(r->entry, "outcome");
}

const char *neap_request_component(const planner *p, const request *r)
{
    return r->declared ? neap_arena_printf(p->arena, NEAP_OPERATION_COMPONENT "%s", r->operation) : "";
}
