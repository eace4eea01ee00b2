#include "operations.h"

#include "journal.h"
#include "kube/schema/operation.h"
#include "plan/forecast/refusal.h"
#include "script/policy/operations.h"

#include <neap/record.h>
#include <neap/text.h>

static const cJSON *record_of(const sim_parent *parent)
{
    return neap_record_of(parent->policy, parent->entry->kind, parent->entry->json,
                          &parent->cluster->server.scratch);
}

/* Of the policies that serve the object, the one that has the operation; or else any that has some. */
static const sim_parent *find_parent(const sim_trial *trial, const sim_entry *entry, const char *name)
{
    const sim_parent *found = NULL;
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        const cJSON *operations = neap_policy_operations(parent->policy);
        if (parent->entry == entry && operations && (!found || neap_json_get(operations, name)))
            found = parent;
    }
    return found;
}

int sim_operation_request(sim_trial *trial, const cJSON *asked, const sim_entry *entry, neap_error *err)
{
    sim_server *server = &trial->cluster.server;
    neap_arena *arena = &server->scratch;
    const char *name = neap_json_str(asked, "/name");
    const sim_parent *parent = find_parent(trial, entry, name);
    if (!parent)
        return neap_fail(err, NEAP_EINVALID, "%s/%s has no operations", entry->kind->name, entry->name);
    const char *ns = *entry->ns ? entry->ns : neap_json_str(record_of(parent), "/operations/namespace");
    cJSON *object =
        neap_operation_make(entry->json, parent->id, ns, name, neap_json_get(asked, "args"), arena);
    neap_json_set_str(arena, neap_json_get(object, "metadata"), "name",
                      neap_arena_printf(arena, "%s%d", neap_operation_prefix(entry->json, name, arena),
                                        ++trial->operation_count));
    sim_result result = sim_seed_apply(&trial->cluster, object);
    if (SIM_FAILED(result))
        return neap_fail(err, NEAP_EINVALID, "%s", neap_json_str(result.body, "/message"));
    trial->operation = sim_by_uid(server, neap_json_str(result.body, "/metadata/uid"));
    sim_note(trial, "user", "do", trial->operation, NULL);
    return NEAP_OK;
}

bool sim_is_scheduled(const sim_entry *entry)
{
    return sim_is(entry, NEAP_OPERATION_KIND) && neap_json_str(entry->json, "/spec/schedule");
}

static bool is_put_off(const sim_trial *trial, const sim_entry *operation)
{
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next)
        if (!parent->entry->gone && neap_json_is(operation->json, "/spec/parent/name", parent->entry->name) &&
            neap_forecast_holds_operation(neap_json_get(record_of(parent), "forecast"), operation->json))
            return true;
    return false;
}

/* No step waits for one that is scheduled or put off. */
static bool any_unfinished(const sim_trial *trial, bool awaited_only)
{
    sim_server *server = trial->link.server;
    SIM_EACH (entry, sim_list(server, sim_kind(server, NEAP_OPERATION_KIND), NULL))
        if (!neap_operation_finished(entry->json) &&
            !(awaited_only && (sim_is_scheduled(entry) || is_put_off(trial, entry))))
            return true;
    return false;
}

bool sim_operations_running(const sim_trial *trial)
{
    return any_unfinished(trial, true);
}

static bool is_for(const cJSON *operation, const sim_parent *parent)
{
    const sim_entry *entry = parent->entry;
    return neap_json_is(operation, "/spec/parent/kind", entry->kind->name) &&
           neap_json_is(operation, "/spec/parent/name", entry->name) &&
           (!*entry->ns || neap_json_is(operation, "/metadata/namespace", entry->ns));
}

cJSON *sim_operations_of(const sim_parent *parent)
{
    sim_server *server = &parent->cluster->server;
    cJSON *names = neap_json_array(&server->scratch);
    SIM_EACH (entry, sim_list(server, sim_kind(server, NEAP_OPERATION_KIND), NULL)) {
        if (is_for(entry->json, parent) && !neap_operation_finished(entry->json) && !sim_is_scheduled(entry))
            neap_json_push(names, neap_json_string(&server->scratch, entry->name));
    }
    return names;
}

static bool destroys(const cJSON *operation, const sim_parent *parent)
{
    const char *name = neap_json_str(operation, "/spec/name");
    return name && is_for(operation, parent) &&
           neap_json_true(neap_json_get(neap_policy_operations(parent->policy), name), "/destructive");
}

bool sim_operation_destroys(const sim_parent *parent)
{
    sim_server *server = &parent->cluster->server;
    SIM_EACH (entry, sim_list(server, sim_kind(server, NEAP_OPERATION_KIND), NULL)) {
        if (!neap_operation_finished(entry->json) && destroys(entry->json, parent))
            return true;
    }
    return false;
}

void sim_operation_note(sim_trial *trial, const sim_entry *entry, const cJSON *before)
{
    bool cancelled = entry->gone && !neap_operation_finished(before);
    if (!sim_is(entry, NEAP_OPERATION_KIND) ||
        !(cancelled || neap_json_is(entry->json, "/status/phase", NEAP_PHASE_SUCCEEDED)))
        return;
    for (sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next)
        parent->ruined |= destroys(before, parent);
}

bool sim_operations_due(const sim_trial *trial, int64_t within_ms)
{
    int64_t until = neap_loop_wall(trial->cluster.server.loop) + within_ms, slot = 0;
    for (const sim_parent *parent = trial->cluster.parents; parent; parent = parent->hh.next) {
        const cJSON *record = parent->entry->gone ? NULL : record_of(parent);
        NEAP_JSON_EACH (schedule, neap_json_at(record, "/operations/schedules"))
            if (neap_json_str(schedule, "/next") &&
                neap_time_parse(&slot, neap_json_str(schedule, "/next")) && slot <= until)
                return true;
    }
    return any_unfinished(trial, false);
}

void sim_operation_report(sim_trial *trial, const cJSON *step)
{
    bool owed = trial->operation_waits && !trial->operation->gone;
    if (!trial->operation || !(owed || neap_json_get(step, "do") || neap_json_at(step, "/expect/operation")))
        return;
    trial->operation_waits = !trial->operation->gone && is_put_off(trial, trial->operation);
    const cJSON *status = neap_json_get(trial->operation->json, "status");
    const char *phase = neap_json_str(status, "/phase");
    cJSON *report = neap_json_ensure(trial->arena, trial->step, "/operation");
    neap_json_set_str(trial->arena, report, "name", trial->operation->name);
    neap_json_set_str(trial->arena, report, "phase", phase ? phase : NEAP_PHASE_PENDING);
    neap_json_set_str(trial->arena, report, "message", neap_json_str(status, "/message"));
    neap_json_set(trial->arena, report, "result",
                  neap_json_copy(trial->arena, neap_json_get(status, "result")));
}

static bool matches(const cJSON *actual, const cJSON *wanted)
{
    const char *message = neap_json_str(actual, "/message"), *part = neap_json_str(wanted, "/message");
    NEAP_JSON_EACH (field, neap_json_get(wanted, "result"))
        if (!neap_json_equal(field, neap_json_get(neap_json_get(actual, "result"), field->string)))
            return false;
    return (!neap_json_get(wanted, "phase") ||
            neap_json_is(actual, "/phase", neap_json_str(wanted, "/phase"))) &&
           (!part || (message && strstr(message, part)));
}

/* A fault may change the outcome, but it must not keep the operation from ending. */
static const char *unmet_wish(const sim_trial *trial, const cJSON *step, const cJSON *usual)
{
    const cJSON *actual = neap_json_get(trial->step, "operation"),
                *wanted = neap_json_at(step, "/expect/operation");
    bool timed = neap_json_get(step, "for") != NULL;
    if (usual)
        return !timed && neap_phase_is_final(neap_json_str(usual, "/operation/phase")) &&
                       !neap_phase_is_final(neap_json_str(actual, "/phase"))
                   ? "to end"
                   : NULL;
    if (wanted)
        return matches(actual, wanted)
                   ? NULL
                   : neap_arena_printf(trial->arena, "to match %s",
                                       neap_json_text(trial->arena, wanted, NEAP_JSON_COMPACT));
    bool excused =
        timed || trial->operation_waits || neap_json_get(step, "expect") || neap_json_true(step, "/lenient");
    return excused || neap_json_is(actual, "/phase", NEAP_PHASE_SUCCEEDED) ? NULL : "to succeed";
}

const char *sim_operation_unmet(const sim_trial *trial, const cJSON *step, const cJSON *usual)
{
    const cJSON *actual = neap_json_get(trial->step, "operation");
    if (!actual)
        return !usual && neap_json_at(step, "/expect/operation") ? "an operation, but no step has `do`"
                                                                 : NULL;
    const char *wish = unmet_wish(trial, step, usual);
    return wish ? neap_arena_printf(trial->arena, "the operation %s, but it is %s", wish,
                                    neap_json_text(trial->arena, actual, NEAP_JSON_COMPACT))
                : NULL;
}
