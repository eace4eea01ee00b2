/* Taking over an object that someone else made, or restored. */
#include "adopt.h"

#include "planner.h"

/* `kubectl rollout restart` and its like set this, and removing it would restart the Pods again. */
#define RESTARTED_AT "kubectl.kubernetes.io/restartedAt"
#define TEMPLATE_ANNOTATIONS "/f:spec/f:template/f:metadata/f:annotations"

/* What the control plane and subresources wrote is not part of anyone's intent. */
static bool is_inherited(const cJSON *entry, const neap_kind *kind)
{
    const char *manager = neap_json_str(entry, "/manager");
    return neap_json_is(entry, "/apiVersion", kind->api_version) && !neap_json_get(entry, "subresource") &&
           !neap_same(manager, "kube-controller-manager") && !neap_same(manager, "kube-scheduler") &&
           !neap_same(manager, "kubelet");
}

static cJSON *our_entry(const planner *p, const slot *at, cJSON *fields)
{
    neap_arena *arena = p->arena;
    cJSON *ours = neap_json_object(arena);
    neap_json_set_str(arena, ours, "manager", p->manager);
    neap_json_set_str(arena, ours, "operation", "Apply");
    neap_json_set_str(arena, ours, "apiVersion", at->kind->api_version);
    neap_json_set_str(arena, ours, "fieldsType", "FieldsV1");
    neap_json_set(arena, ours, "fieldsV1", fields);
    return ours;
}

/* What stays of an old manager's entry, or NULL. */
static cJSON *remainder_of(const cJSON *entry, neap_arena *arena)
{
    if (!neap_json_get(neap_json_at(entry, "/fieldsV1" TEMPLATE_ANNOTATIONS), "f:" RESTARTED_AT))
        return NULL;
    cJSON *rest = neap_json_copy(arena, entry);
    cJSON *fields = neap_json_set(arena, rest, "fieldsV1", neap_json_object(arena));
    neap_json_add(arena, neap_json_ensure(arena, fields, TEMPLATE_ANNOTATIONS), "f:" RESTARTED_AT,
                  neap_json_object(arena));
    return rest;
}

/* With the old managers' fields as its own, our first apply removes those that the policy does not want. */
static cJSON *inherit_fields(const planner *p, const slot *at, const cJSON *live)
{
    neap_arena *arena = p->arena;
    cJSON *entries = neap_json_array(arena), *fields = neap_json_object(arena);
    NEAP_JSON_EACH (entry, neap_json_at(live, "/metadata/managedFields")) {
        bool inherited = is_inherited(entry, at->kind);
        if (inherited)
            neap_fields_unite(fields, neap_json_get(entry, "fieldsV1"), arena);
        neap_json_push(entries, inherited ? remainder_of(entry, arena) : neap_json_copy(arena, entry));
    }
    if (!fields->child)
        return NULL;
    neap_json_remove_at(fields, "/f:metadata/f:finalizers"); /* whoever added one still has work to do */
    neap_json_remove(neap_json_at(fields, TEMPLATE_ANNOTATIONS), "f:" RESTARTED_AT);
    neap_json_push(entries, our_entry(p, at, fields));
    return entries;
}

neap_step *neap_plan_adopt(planner *p, const slot *at, const cJSON *live)
{
    cJSON *metadata = neap_json_object(p->arena);
    neap_bookkeeping_mend(p, at, live, metadata);
    if (neap_annotation(live, NEAP_ANNOTATION_APPLIED))
        neap_json_set(p->arena, neap_json_ensure(p->arena, metadata, "/annotations"), NEAP_ANNOTATION_APPLIED,
                      neap_json_null(p->arena));
    if (at->desired->update == UPDATE_APPLY)
        neap_json_set(p->arena, metadata, "managedFields", inherit_fields(p, at, live));

    neap_step *step = neap_planner_step(p, NEAP_ADOPT, at, p->plan->components[at->desired->component].name,
                                        "it exists and has no controller");
    step->live = live;
    step->body = neap_metadata_patch(p->arena, live, metadata);
    return step;
}

cJSON *neap_adopted_template(const neap_plan *plan, const neap_step *step, neap_arena *arena)
{
    if (!neap_same(step->kind->group, "apps") || !neap_json_at(step->body, "/metadata/managedFields"))
        return NULL;
    const cJSON *object = neap_json_first(plan->desired);
    while (object && !(neap_json_is(object, "/kind", step->kind->name) &&
                       neap_json_is(object, "/metadata/name", step->name) &&
                       neap_json_is(object, "/metadata/namespace", step->ns)))
        object = object->next;
    cJSON *template = neap_json_copy(arena, neap_json_at(object, "/spec/template"));
    const char *restarted = neap_annotation(neap_json_at(step->live, "/spec/template"), RESTARTED_AT);
    if (template && restarted && !neap_annotation(template, RESTARTED_AT))
        neap_json_set_str(arena, neap_json_ensure(arena, template, "/metadata/annotations"), RESTARTED_AT,
                          restarted);
    return template;
}

/*
 * A restore makes its tool the owner of every field, and one that is shared is never removed. Inheriting them
 * would remove what others had added, so they are left to nobody, and the next apply takes those that are
 * ours.
 */
neap_step *neap_plan_reclaim(planner *p, const slot *at)
{
    neap_arena *arena = p->arena;
    if (p->pass->view->offline || !neap_json_at(at->live, "/metadata/managedFields") ||
        neap_fields_of(at->live, p->manager, "Apply", NULL))
        return NULL;
    const cJSON *live = neap_json_get(neap_planner_fetch(p, at->kind, at->ns, at->name), "object");
    const cJSON *all = neap_json_at(live, "/metadata/managedFields");
    cJSON *entries = neap_json_array(arena);
    NEAP_JSON_EACH (entry, all)
        if (!is_inherited(entry, at->kind) || !neap_json_is(entry, "/operation", "Update"))
            neap_json_push(entries, neap_json_copy(arena, entry));
    if (neap_json_count(entries) == neap_json_count(all) || neap_fields_of(live, p->manager, "Apply", NULL))
        return NULL;

    cJSON *fields = neap_json_object(arena), *metadata = neap_json_object(arena);
    neap_json_add(arena, neap_json_ensure(arena, fields, "/f:metadata/f:labels"), "f:" NEAP_LABEL_PARENT,
                  neap_json_object(arena));
    neap_json_push(entries, our_entry(p, at, fields));
    neap_json_set(arena, metadata, "managedFields", entries);
    neap_step *step =
        neap_planner_step(p, NEAP_ANNOTATE, at, p->plan->components[at->desired->component].name,
                          "its fields belong to whoever restored it");
    step->body = neap_metadata_patch(arena, at->live, metadata);
    step->repair = true;
    return step;
}
