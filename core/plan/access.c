/* What a pass does about kinds that the cluster lacks, and about rights that neap lacks. */
#include "kube/api/failure.h"
#include "planner.h"
#include "script/bindings/question.h"

#include <string.h>

#define FORBIDDEN "Forbidden"
#define KIND_MISSING "KindMissing"

enum {
    RECHECK_MS = 10 * 1000 /* no watch shows that a right has been granted */
};

static bool is_missing(const neap_source *source)
{
    return source->error && source->error->code == NEAP_ENOTFOUND;
}

static const neap_source *withheld_source_of(const neap_view *view, const cJSON *object)
{
    for (const neap_source *source = view->sources; source < view->sources + view->count; source++)
        if (source->error && source->role == NEAP_SOURCE_OWNED &&
            neap_json_is(object, "/apiVersion", source->kind->api_version) &&
            neap_json_is(object, "/kind", source->kind->name))
            return source;
    return NULL;
}

static void await_kind(planner *p, size_t component, const neap_source *source, const cJSON *object)
{
    progress *state = &p->progress[component];
    const char *name = neap_json_str(object, "/metadata/name");
    if (state->lacks)
        return;
    state->lacks = source;
    state->pending = state->waits = true;
    state->blocked = neap_arena_printf(p->arena, "%s %s: %s", source->kind->name, name ? name : "",
                                       source->error->message);
    neap_planner_unready(p, component, state->held ? state->held : state->blocked);
}

int neap_access_sift(planner *p, size_t component, cJSON *objects, neap_error *err)
{
    for (cJSON *object = neap_json_first(objects), *next; object; object = next) {
        const neap_source *source = withheld_source_of(p->pass->view, object);
        next = object->next;
        if (source && !is_missing(source))
            return neap_fail(err, NEAP_EINVALID, "%s", source->error->message);
        if (source)
            await_kind(p, component, source, neap_json_detach(objects, object));
    }
    return NEAP_OK;
}

bool neap_access_hides_children(const planner *p, const neap_source *source)
{
    return source->error && !is_missing(source) && source->role != NEAP_SOURCE_READ &&
           neap_json_contains(neap_json_get(p->plan->record->stored, "kinds"), source->kind->id);
}

static const neap_source *find_hidden(const planner *p)
{
    const neap_view *view = p->pass->view;
    for (const neap_source *source = view->sources; source < view->sources + view->count; source++)
        if (neap_access_hides_children(p, source))
            return source;
    return NULL;
}

int neap_access_check_teardown(const planner *p, neap_error *err)
{
    const neap_source *hidden = find_hidden(p);
    if (!hidden)
        return NEAP_OK;
    return neap_fail(err, NEAP_EINVALID,
                     "%s; the annotation " NEAP_ANNOTATION_SKIP_FINALIZE
                     " would delete the parent all the same",
                     hidden->error->message);
}

const char *neap_access_reason(const planner *p, const neap_error *err)
{
    const neap_view *view = p->pass->view;
    for (const neap_source *source = view->sources; source < view->sources + view->count; source++)
        if (source->error && strstr(err->message, source->error->message))
            return is_missing(source) ? KIND_MISSING : FORBIDDEN;
    return NULL;
}

static bool defines(const cJSON *crd, const neap_kind *kind)
{
    if (!neap_json_is(crd, "/kind", "CustomResourceDefinition") ||
        !neap_json_is(crd, "/spec/group", kind->group) || !neap_json_is(crd, "/spec/names/kind", kind->name))
        return false;
    const char *slash = strrchr(kind->api_version, '/');
    NEAP_JSON_EACH (version, neap_json_at(crd, "/spec/versions"))
        if (slash && neap_json_is(version, "/name", slash + 1) && neap_json_true(version, "/served"))
            return true;
    return false;
}

static bool is_on_its_way(const planner *p, const neap_kind *kind)
{
    NEAP_JSON_EACH (object, p->desired)
        if (defines(object, kind))
            return true;
    return false;
}

static const char *forbidden_in(const cJSON *result)
{
    return neap_json_is(result, "/kind", NEAP_PROBE_FORBIDDEN) ? neap_json_str(result, "/error") : NULL;
}

/* The least, so that the status does not depend on the order in which the answers came. */
static const char *forbidden_probe(const planner *p)
{
    const char *found = NULL;
    NEAP_JSON_EACH (answer, p->pass->answers) {
        const char *error = answer->string[0] == NEAP_OPTIONAL_QUESTION ? NULL : forbidden_in(answer);
        if (error && (!found || strcmp(error, found) < 0))
            found = error;
    }
    return found;
}

/* To the policy such a probe looks like a dead Pod, so nothing that it concludes may cost anything. */
static void distrust(planner *p, const char *error)
{
    p->plan->degraded = NULL;
    neap_planner_degrade(
        p, FORBIDDEN,
        neap_arena_printf(p->arena, "a probe is forbidden, so neap acts on nothing and removes nothing: %s",
                          error));
    p->plan->waiting = p->plan->degraded;
    neap_planner_requeue(p, RECHECK_MS);
    for (neap_step *step = p->plan->steps; step; step = step->next)
        if (!step->held && (step->key || neap_step_destroys(step)))
            step->held = "a probe is forbidden";
}

void neap_plan_access(planner *p)
{
    const neap_source *hidden = p->plan->deleting ? NULL : find_hidden(p);
    if (forbidden_probe(p))
        distrust(p, forbidden_probe(p));
    if (hidden)
        neap_planner_degrade(p, FORBIDDEN, hidden->error->message);
    for (const neap_step *step = p->plan->steps; step; step = step->next) {
        const char *error = step->key ? forbidden_in(neap_json_get(p->pass->results, step->key)) : NULL;
        if (error)
            neap_planner_degrade(p, FORBIDDEN, error);
    }
    for (size_t i = 0; i < p->plan->component_count; i++) {
        const progress *state = &p->progress[i];
        if (state->lacks && !state->held && !is_on_its_way(p, state->lacks->kind))
            neap_planner_degrade(p, KIND_MISSING, state->blocked);
    }
}
