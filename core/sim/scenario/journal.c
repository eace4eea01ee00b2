#include "journal.h"

#include "changes.h"
#include "script/policy/pin.h"

#include <neap/format.h>
#include <neap/record.h>
#include <neap/text.h>

#include <stdarg.h>
#include <stdio.h>

static cJSON *seconds(neap_arena *arena, int64_t ms)
{
    return neap_json_number(arena, (double)ms / 1000);
}

void sim_journal_open(sim_trial *trial)
{
    neap_arena *arena = trial->arena;
    cJSON *report = trial->outcome.report = neap_json_object(arena);
    neap_json_add(arena, report, "ok", neap_json_bool(arena, true));
    neap_json_add(arena, report, "failures", neap_json_array(arena));
    neap_json_add(arena, report, "steps", neap_json_array(arena));
    neap_json_add(arena, report, "timeline", neap_json_array(arena));
    trial->nodes_named = neap_json_object(arena);
}

void sim_fail(sim_outcome *outcome, neap_arena *arena, const char *check, const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!outcome->check)
        outcome->check = check;
    neap_json_set(arena, outcome->report, "ok", neap_json_bool(arena, false));
    neap_json_push(neap_json_get(outcome->report, "failures"),
                   neap_json_bytes(arena, message, strlen(message)));
}

const char *sim_list_text(neap_arena *arena, const cJSON *names)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_putc(&text, '[');
    NEAP_JSON_EACH (name, names)
        neap_buf_printf(&text, "%s%s", name == names->child ? "" : ", ", name->valuestring);
    neap_buf_putc(&text, ']');
    return neap_buf_finish(&text, arena);
}

static const char *state_of(const sim_entry *pod)
{
    if (pod->gone || pod->deleting)
        return pod->gone ? "gone" : "terminating";
    if (pod->pod.ended)
        return pod->pod.exit_code ? "failed" : "succeeded";
    if (pod->pod.cut_off)
        return "unreachable";
    if (pod->pod.running)
        return pod->pod.ready ? "ready" : "running";
    return pod->pod.stuck || pod->pod.crashed ? "stuck" : "pending";
}

static void name_subject(neap_arena *arena, cJSON *note, const neap_kind *kind, const char *ns,
                         const char *name)
{
    neap_json_set_str(arena, note, "kind", kind->name);
    neap_json_set_str(arena, note, "namespace", *ns ? ns : NULL);
    neap_json_set_str(arena, note, "name", name);
}

cJSON *sim_note(sim_trial *trial, const char *actor, const char *verb, const sim_entry *about,
                const char *reason)
{
    neap_arena *arena = trial->arena;
    if (!trial->step)
        return NULL;
    cJSON *note = neap_json_push(neap_json_get(trial->outcome.report, "timeline"), neap_json_object(arena));
    neap_json_add(arena, note, "at", seconds(arena, sim_now(&trial->cluster.server) - trial->origin));
    neap_json_set_int(arena, note, "step",
                      (int64_t)neap_json_count(neap_json_get(trial->outcome.report, "steps")));
    neap_json_set_str(arena, note, "actor", actor);
    neap_json_set_str(arena, note, "verb", verb);
    if (about)
        name_subject(arena, note, about->kind, about->ns, about->name);
    if (about && sim_is(about, "v1/Pod")) {
        neap_json_set_str(arena, note, "state", state_of(about));
        neap_json_set_str(arena, note, "role", about->pod.role);
    }
    neap_json_set_str(arena, note, "reason", reason);
    return note;
}

/* A step is noted when its reply comes. What the cluster has done since the request arrived goes after it. */
static void put_before_reactions(sim_trial *trial, cJSON *note)
{
    cJSON *timeline = neap_json_get(trial->outcome.report, "timeline"), *reaction = note;
    cJSON *arrived = seconds(trial->arena, sim_now(&trial->cluster.server) - trial->origin - SIM_REPLY_MS);
    while (reaction != timeline->child &&
           (neap_json_is(reaction->prev, "/actor", "cluster") ||
            neap_json_is(reaction->prev, "/actor", "app")) &&
           neap_json_get(reaction->prev, "at")->valuedouble >= arrived->valuedouble)
        reaction = reaction->prev;
    neap_json_set(trial->arena, note, "at", arrived);
    for (cJSON *next = NULL; reaction != note; reaction = next) {
        next = reaction->next;
        neap_json_push(timeline, neap_json_detach(timeline, reaction));
    }
}

void sim_note_step(void *arg, const neap_plan *plan, const neap_step *step, const neap_error *err)
{
    (void)plan;
    sim_trial *trial = arg;
    sim_server *server = &trial->cluster.server;
    const sim_entry *about = sim_get(server, step->kind, step->ns, step->name);
    if (!about)
        about = sim_by_uid(server, neap_json_str(step->live, "/metadata/uid"));
    cJSON *note = sim_note(trial, "neap", neap_verb_name(step->verb), about, step->reason);
    if (!note)
        return;
    put_before_reactions(trial, note);
    name_subject(trial->arena, note, step->kind, step->ns, step->name);
    neap_json_set_str(trial->arena, note, "component",
                      step->component && *step->component ? step->component : NULL);
    neap_json_set_str(trial->arena, note, "error", err ? err->message : NULL);
    if (err && err->code == NEAP_ECONFLICT)
        neap_json_add(trial->arena, note, "conflict", neap_json_bool(trial->arena, true));
    if (!err)
        neap_json_set_int(trial->arena, trial->step, "writes", neap_json_int(trial->step, "/writes", 0) + 1);
}

/* What the kubelet's last write says, if it says anything new. */
static const char *news_of(const sim_entry *entry, const cJSON *before)
{
    const sim_pod *pod = &entry->pod;
    if (entry->deleting ||
        neap_json_equal(neap_json_get(before, "status"), neap_json_get(entry->json, "status")))
        return NULL;
    if (pod->cut_off)
        return "unready";
    if (pod->ended || !pod->running)
        return pod->ended || pod->stuck ? state_of(entry) : NULL;
    if (pod->ready)
        return "ready";
    return neap_json_true(before, "/status/containerStatuses/0/ready") ? "unready" : "started";
}

void sim_note_change(sim_trial *trial, const sim_entry *entry, const cJSON *before)
{
    const char *actor = trial->cluster.server.actor;
    bool pod = sim_is(entry, "v1/Pod");
    bool deleted = (entry->deleting || entry->gone) && !neap_json_at(before, "/metadata/deletionTimestamp");
    if (!trial->step)
        return;
    if (neap_same(actor, "neap") && pod && (deleted || !before))
        neap_json_push(neap_json_get(trial->step, deleted ? "disrupted" : "created"),
                       neap_json_string(trial->arena, entry->name));
    /* Otherwise neap's writes are noted as steps, but a controller that is no more reports none. */
    if (neap_same(actor, "neap") && (trial->faults.request_age || neap_timer_running(&trial->crash)) &&
        (deleted || !before))
        sim_note(trial, actor, deleted ? "delete" : "create", entry, NULL);
    if (!neap_same(actor, "cluster"))
        return;
    if (deleted)
        sim_note(trial, actor, "delete", entry, NULL);
    else if (entry->gone)
        sim_note(trial, actor, "gone", entry, NULL);
    else if (pod && !before)
        sim_note(trial, actor, "create", entry, NULL);
    else if (pod && news_of(entry, before))
        sim_note(trial, actor, news_of(entry, before), entry, entry->pod.stuck);
}

static cJSON *describe_pods(sim_trial *trial)
{
    neap_arena *arena = trial->arena;
    sim_server *server = &trial->cluster.server;
    cJSON *pods = neap_json_object(arena);
    SIM_EACH (entry, sim_list(server, sim_kind(server, "v1/Pod"), NULL)) {
        const char *key = neap_json_get(pods, entry->name)
                              ? neap_arena_printf(arena, "%s/%s", entry->ns, entry->name)
                              : entry->name;
        cJSON *pod = neap_json_add(arena, pods, key, neap_json_object(arena));
        neap_json_set_str(arena, pod, "namespace", entry->ns);
        neap_json_set_str(arena, pod, "uid", entry->uid);
        neap_json_add(arena, pod, "ready", neap_json_bool(arena, entry->pod.ready));
        neap_json_set_str(arena, pod, "state", state_of(entry));
        neap_json_set_str(arena, pod, "role", entry->pod.role);
        neap_json_set_str(arena, pod, "node", neap_json_str(entry->json, "/spec/nodeName"));
        const sim_parent *parent = sim_parent_of(&trial->cluster, entry);
        if (parent)
            neap_json_set_str(
                arena, pod, "parent",
                neap_arena_printf(arena, "%s/%s", parent->entry->kind->name, parent->entry->name));
    }
    neap_json_sort(pods);
    return pods;
}

void sim_journal_begin_step(sim_trial *trial, const char *title)
{
    neap_arena *arena = trial->arena;
    if (!trial->step)
        neap_json_set(arena, trial->outcome.report, "pods", describe_pods(trial));
    trial->step = neap_json_push(neap_json_get(trial->outcome.report, "steps"), neap_json_object(arena));
    trial->step_began = sim_now(&trial->cluster.server);
    trial->step_from = trial->cluster.server.history_count;
    neap_json_set_str(arena, trial->step, "title", title);
    neap_json_add(arena, trial->step, "at", seconds(arena, trial->step_began - trial->origin));
    neap_json_set_int(arena, trial->step, "writes", 0);
    neap_json_add(arena, trial->step, "disrupted", neap_json_array(arena));
    neap_json_add(arena, trial->step, "created", neap_json_array(arena));
    neap_json_add(arena, trial->step, "evicted", neap_json_array(arena));
}

static void add_reason(neap_buf *reasons, const sim_parent *parent, const char *reason)
{
    if (reason)
        neap_buf_printf(reasons, "%s%s/%s: %s", reasons->length ? "; " : "", parent->entry->kind->name,
                        parent->entry->name, reason);
}

static const char *why_unready(const sim_trial *trial, const sim_parent *parent)
{
    neap_policy_state state = {0};
    if (parent->planned)
        return parent->ready || parent->waiting ? parent->waiting : "not ready";
    if (trial->controller && neap_controller_state(&state, trial->controller, parent->policy->name) &&
        state.error)
        return state.error;
    return "the controller has not looked at it yet";
}

/* What the executor finds, such as a successor that the server would refuse, is only in the status. */
const char *sim_why_degraded(const sim_parent *parent)
{
    if (parent->degraded || parent->ready)
        return parent->degraded;
    NEAP_JSON_EACH (condition, neap_json_at(parent->entry->json, "/status/conditions")) {
        if (neap_json_is(condition, "/type", "Degraded") && neap_json_is(condition, "/status", "True"))
            return neap_json_str(condition, "/message");
    }
    return NULL;
}

const cJSON *sim_forecast_of(sim_trial *trial, const sim_parent *parent)
{
    const sim_entry *entry = parent->entry;
    if (entry->gone)
        return NULL;
    return neap_json_get(
        neap_record_of(parent->policy, entry->kind, entry->json, &trial->cluster.server.scratch), "forecast");
}

/* A parent that only waits for a window or an approval is ready, and yet has a reason to give. */
static void add_forecasts(sim_trial *trial, neap_buf *waiting)
{
    neap_arena *arena = trial->arena;
    cJSON *forecasts = neap_json_add(arena, trial->step, "forecasts", neap_json_array(arena));
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        cJSON *forecast = neap_json_push(forecasts, neap_json_copy(arena, sim_forecast_of(trial, parent)));
        if (!cJSON_IsObject(forecast))
            continue;
        neap_json_set_str(arena, forecast, "parent",
                          neap_arena_printf(arena, "%s/%s", parent->entry->kind->name, parent->entry->name));
        add_reason(waiting, parent, neap_json_str(forecast, "/waiting/message"));
    }
}

void sim_journal_end_step(sim_trial *trial)
{
    neap_arena *arena = trial->arena;
    neap_buf waiting = NEAP_BUF_INIT, degraded = NEAP_BUF_INIT, error = NEAP_BUF_INIT;
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        if (parent->entry->gone)
            continue;
        add_reason(&waiting, parent, parent->planned && parent->ready ? NULL : why_unready(trial, parent));
        add_reason(&degraded, parent, sim_why_degraded(parent));
        add_reason(&error, parent, parent->failed ? parent->degraded : NULL);
    }
    int64_t took = trial->moved_at - trial->step_began;
    neap_json_add(arena, trial->step, "took", seconds(arena, took > 0 ? took : 0));
    neap_json_add(arena, trial->step, "ready", neap_json_bool(arena, !waiting.length));
    add_forecasts(trial, &waiting);
    neap_json_set_str(arena, trial->step, "waiting", waiting.data);
    neap_json_set_str(arena, trial->step, "degraded", degraded.data);
    neap_json_set_str(arena, trial->step, "error", error.data);
    neap_buf_free(&error);
    neap_buf_free(&waiting);
    neap_buf_free(&degraded);

    cJSON *primaries = neap_json_add(arena, trial->step, "primaries", neap_json_array(arena));
    SIM_EACH (pod, sim_list(&trial->cluster.server, sim_kind(&trial->cluster.server, "v1/Pod"), NULL)) {
        if (sim_pod_is_primary(pod))
            neap_json_push(primaries, neap_json_string(arena, pod->name));
    }
    neap_json_add(arena, trial->step, "pods", describe_pods(trial));
    if (trial->cluster.setup->changes && !trial->options->brief)
        neap_json_add(arena, trial->step, "changes",
                      sim_changes_since(&trial->cluster.server, trial->step_from, arena));
}

static cJSON *presentable(neap_arena *arena, const sim_entry *entry)
{
    cJSON *object = neap_json_copy(arena, entry->json);
    neap_json_remove_at(object, "/metadata/managedFields");
    return object;
}

/* Also the Secrets that have since been changed or deleted. */
static void learn_secrets(neap_masker *masker, const sim_server *server)
{
    for (const sim_event *event = server->history; event < server->history + server->history_count; event++) {
        cJSON *secret = NULL;
        if (neap_same(event->kind->id, "v1/Secret") &&
            neap_json_parse(&secret, event->text, strlen(event->text), masker->arena, NULL) == NEAP_OK)
            neap_mask_learn_values(masker, secret);
    }
}

/* All but the children, which `render` prints as they are. */
static void mask_report(sim_trial *trial)
{
    const neap_simulation *setup = trial->cluster.setup;
    cJSON *report = trial->outcome.report;
    neap_masker masker = {trial->arena, NEAP_MASK_NUMBERS}, stars = {trial->arena, NEAP_MASK_STARS};
    learn_secrets(&masker, &trial->cluster.server);
    for (size_t i = 0; i < setup->policy_count; i++)
        neap_policy_publish(setup->policies[i], &masker);
    NEAP_JSON_EACH (object, neap_json_get(report, "objects")) {
        neap_mask_public_names(&masker, object);
        if (neap_is_secret(object))
            neap_mask_object(&stars, object);
    }
    NEAP_JSON_EACH (part, report)
        if (!neap_same(part->string, "children"))
            neap_mask_tree(&masker, part);
}

/* Each pass draws new values for a Secret that is made once, but only the first ones were applied. */
static cJSON *as_stored(sim_trial *trial, cJSON *child)
{
    sim_server *server = &trial->cluster.server;
    const neap_kind *kind = neap_kinds_of(server->kinds, child);
    const sim_entry *entry = kind == sim_kind(server, "v1/Secret")
                                 ? sim_get(server, kind, neap_json_str(child, "/metadata/namespace"),
                                           neap_json_str(child, "/metadata/name"))
                                 : NULL;
    cJSON *data = neap_json_get(child, "data");
    NEAP_JSON_EACH (value, entry ? neap_json_get(entry->json, "data") : NULL) {
        if (neap_json_get(data, value->string))
            neap_json_set(trial->arena, data, value->string, neap_json_copy(trial->arena, value));
    }
    return child;
}

/* The parent's uid is the model's own: on a real cluster the reference would make the child garbage. */
static cJSON *disowned(cJSON *child, const cJSON *parent)
{
    cJSON *references = neap_json_at(child, "/metadata/ownerReferences");
    for (cJSON *reference = neap_json_first(references), *next; reference; reference = next) {
        next = reference->next;
        if (neap_json_is(reference, "/uid", neap_json_str(parent, "/metadata/uid")))
            neap_json_detach(references, reference);
    }
    if (!neap_json_first(references))
        neap_json_remove_at(child, "/metadata/ownerReferences");
    return child;
}

static void describe_parents(sim_trial *trial)
{
    neap_arena *arena = trial->arena;
    cJSON *models = neap_json_add(arena, trial->outcome.report, "models", neap_json_object(arena));
    cJSON *children = trial->cluster.setup->children ? neap_json_array(arena) : NULL;
    neap_json_add(arena, trial->outcome.report, "children", children);
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        cJSON *desired = NULL;
        if (parent->model)
            neap_json_set(arena, models, parent->entry->name, neap_json_copy(arena, parent->state));
        if (parent->desired && !parent->entry->gone)
            neap_json_parse(&desired, parent->desired, strlen(parent->desired), arena, NULL);
        while (desired && desired->child) {
            cJSON *child = as_stored(trial, neap_json_detach(desired, desired->child));
            neap_json_push(children, disowned(child, parent->entry->json));
        }
    }
}

static void warn_of_rights(sim_trial *trial)
{
    neap_arena *arena = trial->arena;
    cJSON *warnings = neap_json_add(arena, trial->outcome.report, "warnings", neap_json_array(arena));
    NEAP_JSON_EACH (rule, trial->cluster.server.lacking) {
        if (cJSON_IsFalse(rule))
            neap_json_push(
                warnings,
                neap_json_string(arena, neap_arena_printf(arena,
                                                          "the roles from `neap manifests` lack a right that "
                                                          "this run used: add %s to the policy's `rbac`",
                                                          rule->string)));
    }
}

void sim_journal_close(sim_trial *trial)
{
    warn_of_rights(trial);
    neap_arena *arena = trial->arena;
    cJSON *objects = trial->options->brief ? NULL : neap_json_array(arena);
    trial->outcome.children = neap_json_object(arena);
    SIM_EACH (entry, sim_list(&trial->cluster.server, NULL, NULL)) {
        const cJSON *applied =
            neap_json_get(neap_json_at(entry->json, "/metadata/annotations"), NEAP_ANNOTATION_APPLIED);
        if (objects)
            neap_json_push(objects, presentable(arena, entry));
        if (applied && neap_json_get(entry->labels, NEAP_LABEL_PARENT))
            neap_json_add(arena, trial->outcome.children,
                          neap_arena_printf(arena, "%s %s/%s", entry->kind->name, entry->ns, entry->name),
                          neap_json_copy(arena, applied));
    }
    neap_json_add(arena, trial->outcome.report, "objects", objects);
    if (objects) {
        describe_parents(trial);
        mask_report(trial);
    }
}
