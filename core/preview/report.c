#include "report.h"

#include "dry_run.h"
#include "impact.h"
#include "plan/operations/outcome.h"
#include "secrets.h"

#include <neap/text.h>

typedef struct reporter {
    neap_arena *arena;
    neap_masker *masker;
    neap_index checks;
    cJSON *summary;
} reporter;

static void count(const reporter *r, cJSON *object, const char *key, int64_t more)
{
    neap_json_set_int(r->arena, object, key, neap_json_int(neap_json_get(object, key), "", 0) + more);
}

static void set_text(const reporter *r, cJSON *object, const char *key, const char *text)
{
    neap_json_set_str(r->arena, object, key, neap_mask_text(r->masker, text));
}

static void set_tree(const reporter *r, cJSON *object, const char *key, const cJSON *tree)
{
    if (tree)
        neap_mask_tree(r->masker, neap_json_set(r->arena, object, key, neap_json_copy(r->arena, tree)));
}

static void set_bool(const reporter *r, cJSON *object, const char *key, bool value)
{
    neap_json_set(r->arena, object, key, neap_json_bool(r->arena, value));
}

static void set_target(const reporter *r, cJSON *entry, const neap_kind *kind, const char *ns,
                       const char *name)
{
    neap_json_set_str(r->arena, entry, "apiVersion", kind->api_version);
    neap_json_set_str(r->arena, entry, "kind", kind->name);
    neap_json_set_str(r->arena, entry, "namespace", neap_same(ns, "") ? NULL : ns);
    neap_json_set_str(r->arena, entry, "name", name);
}

static void add_check(const reporter *r, cJSON *entry, const cJSON *check)
{
    if (!check)
        return;
    cJSON *dry_run = neap_json_ensure(r->arena, entry, "/dryRun");
    bool rejected = neap_json_is(check, "/result", "rejected");
    neap_json_set_str(r->arena, dry_run, "result", rejected ? "rejected" : "accepted");
    set_text(r, dry_run, "message", neap_json_str(check, "/message"));
    count(r, r->summary, "rejected", rejected);
}

/* What the server makes of an adopted workload's template, if that is not what runs. */
static void add_templates(cJSON *before, cJSON *after, const neap_step *step, const cJSON *check,
                          neap_arena *arena)
{
    const cJSON *template = neap_json_get(check, "template");
    if (!template || !before || !after)
        return;
    neap_json_set(arena, neap_json_ensure(arena, before, "/spec"), "template",
                  neap_json_copy(arena, neap_json_at(step->live, "/spec/template")));
    neap_json_set(arena, neap_json_ensure(arena, after, "/spec"), "template",
                  neap_json_copy(arena, template));
}

static cJSON *report_step(const reporter *r, const preview_job *job, const neap_step *step)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *entry = neap_json_object(r->arena), *before = NULL, *after = NULL;
    const cJSON *check = neap_index_get(&r->checks, preview_step_key(&scratch, job, step));
    neap_step_sides(&before, &after, step, &scratch);
    add_templates(before, after, step, check, &scratch);

    neap_json_set_str(r->arena, entry, "verb", neap_verb_name(step->verb));
    set_target(r, entry, step->kind, step->ns, step->name);
    neap_json_set_str(r->arena, entry, "component", step->component);
    set_text(r, entry, "reason", step->reason);
    set_text(r, entry, "held", step->held);
    set_bool(r, entry, "disruptive", neap_step_destroys(step));
    neap_json_set_int(r->arena, entry, "workloadPods",
                      preview_impact_workload_pods(step, before, after, check));
    add_check(r, entry, check);
    set_tree(r, entry, "before", before);
    set_tree(r, entry, "after", after);

    count(r, r->summary, "steps", 1);
    count(r, r->summary, "accepted", neap_json_is(check, "/result", "accepted"));
    count(r, r->summary, "held", step->held != NULL);
    count(r, neap_json_get(r->summary, "verbs"), neap_verb_name(step->verb), 1);
    neap_arena_release(&scratch);
    return entry;
}

static cJSON *report_component(const reporter *r, const neap_component_state *component)
{
    cJSON *entry = neap_json_object(r->arena);
    neap_json_set_str(r->arena, entry, "name", component->name);
    set_bool(r, entry, "ready", component->ready);
    set_bool(r, entry, "held", component->held);
    set_text(r, entry, "waiting", component->waiting);
    set_tree(r, entry, "members", component->members);
    return entry;
}

static void add_plan(const reporter *r, cJSON *entry, const preview_job *job)
{
    const neap_plan *plan = job->plan;
    preview_impact impact = preview_impact_of(plan, r->arena);
    int64_t restarts = (int64_t)neap_json_count(impact.restarted);
    for (const neap_step *step = plan->steps; step; step = step->next) {
        const cJSON *added = neap_json_push(neap_json_get(entry, "steps"), report_step(r, job, step));
        restarts += neap_json_int(added, "/workloadPods", 0);
    }
    for (const neap_step *step = neap_plan_operation_writes(plan); step; step = step->next)
        if (step->verb == NEAP_CREATE)
            neap_json_push(neap_json_get(entry, "steps"), report_step(r, job, step));
    set_tree(r, entry, "operations", neap_plan_operations(plan));
    for (size_t i = 0; i < plan->component_count; i++)
        neap_json_push(neap_json_get(entry, "components"), report_component(r, &plan->components[i]));

    bool changed = neap_json_first(neap_json_get(entry, "steps")) || restarts > 0;
    set_bool(r, entry, "changed", changed);
    set_bool(r, entry, "ready", plan->ready);
    set_bool(r, entry, "paused", plan->paused);
    set_bool(r, entry, "deleting", plan->deleting);
    set_text(r, entry, "waiting", plan->waiting);
    set_text(r, entry, "degraded", plan->degraded);
    neap_json_set(r->arena, entry, "restarts", impact.restarted);
    set_tree(r, entry, "forecast", plan->forecast);
    set_tree(r, entry, "events", plan->events);
    set_tree(r, entry, "logs", plan->effects.logs);
    if (neap_json_first(plan->effects.gauges))
        set_tree(r, entry, "gauges", plan->effects.gauges);

    count(r, r->summary, "changed", changed);
    count(r, r->summary, "podsRestarted", restarts);
    count(r, r->summary, "objectsDeleted", impact.deleted);
}

static cJSON *report_parent(const reporter *r, const preview_job *job)
{
    static const char *const flags[] = {"changed", "ready", "paused", "deleting"};
    static const char *const lists[] = {"steps", "components", "restarts", "events", "logs"};
    const cJSON *parent = job->parent.object;
    cJSON *entry = neap_json_object(r->arena);
    neap_json_set_str(r->arena, entry, "policy", job->policy->name);
    set_target(r, entry, job->parent.kind, neap_json_str(parent, "/metadata/namespace"),
               neap_json_str(parent, "/metadata/name"));
    for (size_t i = 0; i < NEAP_COUNT(flags); i++)
        set_bool(r, entry, flags[i], false);
    for (size_t i = 0; i < NEAP_COUNT(lists); i++)
        neap_json_set(r->arena, entry, lists[i], neap_json_array(r->arena));
    set_text(r, entry, "error", job->error);
    add_check(r, entry, neap_index_get(&r->checks, preview_parent_check_key(r->arena, job)));
    if (job->plan)
        add_plan(r, entry, job);
    count(r, r->summary, "parents", 1);
    count(r, r->summary, "failed", job->error != NULL);
    return entry;
}

cJSON *preview_report_make(const neap_preview *preview, const cJSON *checks)
{
    static const char *const counts[] = {"parents", "changed", "failed",   "podsRestarted", "objectsDeleted",
                                         "steps",   "held",    "accepted", "rejected"};
    neap_arena *arena = preview->workspace->arena;
    reporter r = {arena, preview_masker(preview, NEAP_MASK_NUMBERS, arena),
                  .summary = neap_json_object(arena)};
    NEAP_JSON_EACH (check, checks)
        neap_index_put(&r.checks, check->string, check, arena);
    for (size_t i = 0; i < NEAP_COUNT(counts); i++)
        count(&r, r.summary, counts[i], 0);
    neap_json_ensure(arena, r.summary, "/verbs");

    cJSON *report = neap_json_object(arena);
    cJSON *parents = neap_json_set(arena, report, "parents", neap_json_array(arena));
    for (size_t i = 0; i < preview->job_count; i++)
        neap_json_push(parents, report_parent(&r, &preview->jobs[i]));
    neap_json_set(arena, report, "summary", r.summary);
    return report;
}
