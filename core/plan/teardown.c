/* The finalizer: when a parent needs one, and what happens, in reverse order, when such a parent is deleted.
 */
#include "planner.h"

#include <string.h>

#define ANCHOR_KIND "apps/v1/ControllerRevision"

/* After its grace period, a working kubelet reports a Pod's end within this time. */
enum {
    OVERDUE_MS = 60000
};

static const char *anchor_name(const planner *p)
{
    const char *text = neap_arena_printf(p->arena, "%s:%s", p->pass->policy->name, p->uid);
    return neap_arena_printf(p->arena, "neap-anchor-%.20s", neap_digest_of(text, strlen(text)).hex);
}

/*
 * All that `--cascade=orphan` leaves behind is that dependents have lost their ownerReference. A parent with
 * no dependent gets one for the purpose, so that the wish is not missed while the controller is down.
 */
static void plan_anchor(planner *p)
{
    neap_arena *arena = p->arena;
    const char *name = anchor_name(p);
    neap_json_set_str(arena, p->plan->record->next, "anchor", name);
    if (neap_json_is(p->plan->record->stored, "/anchor", name))
        return;
    cJSON *anchor = neap_json_object(arena);
    neap_json_set_str(arena, anchor, "apiVersion", "apps/v1");
    neap_json_set_str(arena, anchor, "kind", "ControllerRevision");
    cJSON *metadata = neap_json_ensure(arena, anchor, "/metadata");
    neap_json_set_str(arena, metadata, "name", name);
    neap_json_set_str(arena, metadata, "namespace", p->ns);
    cJSON *reference = neap_owner_reference(p);
    neap_json_remove(reference, "controller"); /* a StatefulSet would take it for one of its own revisions */
    neap_json_push(neap_json_set(arena, metadata, "ownerReferences", neap_json_array(arena)), reference);
    neap_json_set_str(arena, neap_json_ensure(arena, anchor, "/data"), "parent", p->identity);
    neap_json_set_int(arena, anchor, "revision", 0);
    p->plan->anchor = anchor;
}

void neap_plan_finalizer(planner *p)
{
    const neap_policy *policy = p->pass->policy;
    bool ordered = false, beyond_collector = false, dependents = false;
    for (size_t i = 0; i < policy->component_count; i++) {
        ordered |= policy->components[i].after_count > 0;
        beyond_collector |= policy->components[i].finalizes;
    }
    for (const slot *at = p->slots; at; at = at->hh.next) {
        if (at->desired ? at->desired->keep : neap_is_kept(at))
            continue;
        dependents |= neap_may_refer(p, at);
        beyond_collector |= !neap_may_refer(p, at);
    }
    p->plan->record->finalizer = ordered || beyond_collector;
    if (beyond_collector && !dependents && p->uid && p->plan->parent_kind->namespaced)
        plan_anchor(p);
}

typedef enum {
    CASCADE,
    ORPHAN,
    UNSURE
} wish;

static wish ask_anchor(planner *p)
{
    const neap_kind *kind = neap_kinds_find(p->pass->view->kinds, ANCHOR_KIND);
    const cJSON *answer = neap_planner_fetch(p, kind, p->ns, anchor_name(p));
    const char *error = neap_json_str(answer, "/error");
    if (error) {
        neap_planner_degrade(p, "ReadFailed", error);
        neap_planner_requeue(p, 5000);
    }
    if (!answer || error)
        return UNSURE;
    const cJSON *anchor = neap_json_get(answer, "object");
    return cJSON_IsObject(anchor) && !neap_refers_to_parent(p, anchor) ? ORPHAN : CASCADE;
}

static wish read_wish(planner *p)
{
    if (neap_json_contains(neap_json_at(p->pass->parent, "/metadata/finalizers"), "orphan"))
        return ORPHAN;
    bool dependents = false;
    for (const slot *at = p->slots; at; at = at->hh.next) {
        if (neap_is_kept(at) || !neap_may_refer(p, at))
            continue;
        if (p->uid && !neap_refers_to_parent(p, at->live))
            return ORPHAN;
        dependents = true;
    }
    bool anchored = p->plan->spread || neap_json_get(p->plan->record->stored, "anchor");
    return anchored && !dependents && p->uid ? ask_anchor(p) : CASCADE;
}

/* The index of a child's component, or the count of components if the policy has none of that name. */
static size_t component_of(const planner *p, const slot *at)
{
    const char *name = neap_annotation(at->live, NEAP_ANNOTATION_COMPONENT);
    size_t index = 0;
    while (index < p->plan->component_count && !neap_same(p->plan->components[index].name, name))
        index++;
    return index;
}

static bool runs_pods(const neap_kind *kind)
{
    return (neap_same(kind->group, "apps") || neap_same(kind->group, "batch")) &&
           !neap_same(kind->id, ANCHOR_KIND);
}

/* Only its kubelet can confirm that a Pod has stopped, so one on a dead node holds up the deletion. */
static const char *stranded_hint(planner *p, const slot *at)
{
    const char *node = neap_same(at->kind->id, "v1/Pod") ? neap_json_str(at->live, "/spec/nodeName") : NULL;
    const char *deadline = neap_json_str(at->live, "/metadata/deletionTimestamp");
    int64_t due;
    if (!node || !deadline || !neap_time_parse(&due, deadline) ||
        neap_json_first(neap_json_at(at->live, "/metadata/finalizers")))
        return "";
    if (!neap_planner_reached(p, due + OVERDUE_MS))
        return "";
    return neap_arena_printf(
        p->arena, ", but the node %s has not stopped it; bring it back, or delete the Node once it is off",
        node);
}

/* Returns what is still there, or NULL. */
static const char *delete_children(planner *p, size_t index, const char *held)
{
    const char *left = NULL;
    for (const slot *at = p->slots; at; at = at->hh.next) {
        if (neap_is_kept(at) || component_of(p, at) != index)
            continue;
        if (!left)
            left = neap_arena_printf(p->arena, "%s: being deleted%s", neap_planner_describe(p, at),
                                     stranded_hint(p, at));
        if (neap_json_at(at->live, "/metadata/deletionTimestamp"))
            continue;
        neap_step *step =
            neap_planner_step(p, NEAP_PRUNE, at, neap_annotation(at->live, NEAP_ANNOTATION_COMPONENT),
                              "the parent is being deleted");
        step->held = held;
        if (index < p->plan->component_count && p->pass->policy->components[index].after_count &&
            runs_pods(at->kind))
            step->propagation = "Foreground"; /* what it comes after must outlive its Pods */
    }
    return left;
}

static const char *outstanding_successor(const planner *p, size_t index)
{
    const neap_policy *policy = p->pass->policy;
    for (size_t later = index + 1; later < policy->component_count; later++)
        for (size_t i = 0; i < policy->components[later].after_count; i++)
            if (policy->components[later].after[i] == index && !p->plan->components[later].ready)
                return neap_arena_printf(p->arena, "component %s goes first", policy->components[later].name);
    return NULL;
}

/* Success is recorded, since the function may need the very objects that are deleted next. */
static int finalize(planner *p, size_t index, neap_error *err)
{
    cJSON *record = neap_component_record(p, index);
    if (neap_json_true(record, "/finalized"))
        return NEAP_OK;
    neap_output output = {0};
    if (neap_planner_script(p, err) < 0 ||
        (neap_fallback_doubts_spec(p) && neap_script_validate(p->script, err) < 0) ||
        neap_script_finalize(&output, p->script, index, err) < 0 ||
        neap_plan_actions(p, index, &output, err) < 0)
        return err->code;
    if (output.done && p->plan->components[index].ready) {
        neap_json_set(p->arena, record, "finalized", neap_json_bool(p->arena, true));
    } else {
        neap_planner_unready(
            p, index,
            "`finalize` has not returned true yet; the annotation " NEAP_ANNOTATION_SKIP_FINALIZE
            " would skip it");
        neap_planner_requeue(p, 5000);
    }
    return NEAP_OK;
}

int neap_plan_teardown(planner *p, neap_error *err)
{
    neap_plan *plan = p->plan;
    wish wanted = read_wish(p);
    plan->record->finalizer = wanted != ORPHAN;
    if (wanted != CASCADE)
        return NEAP_OK;

    bool skip = neap_asked(plan->parent, NEAP_ANNOTATION_SKIP_FINALIZE);
    if (!skip && neap_access_check_teardown(p, err) < 0)
        return err->code;
    const char *paused = plan->paused && !skip ? "the parent is paused" : NULL;
    plan->waiting = delete_children(p, plan->component_count, paused);
    bool done = !plan->waiting;
    for (size_t index = plan->component_count; index-- > 0;) {
        neap_component_state *state = &plan->components[index]; /* here "ready" means "gone" */
        const char *held = paused ? paused : outstanding_successor(p, index);
        state->ready = true;
        state->held = held != NULL;
        if (held)
            neap_planner_unready(p, index, held);
        else if (p->pass->policy->components[index].finalizes && !skip && finalize(p, index, err) < 0)
            return err->code;
        const char *left = delete_children(p, index, state->waiting);
        if (left)
            neap_planner_unready(p, index, left);
        done &= state->ready;
    }
    plan->record->finalizer = !done;
    return NEAP_OK;
}
