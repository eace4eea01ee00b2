#include "expect.h"

#include "act.h"
#include "harm.h"
#include "journal.h"
#include "operations.h"

#include <neap/text.h>

typedef struct verdict {
    sim_trial *trial;
    neap_arena *arena;
    const cJSON *step, *report;
    const char *place;
} verdict;

#define UNMET(at, format, ...)                                                                               \
    sim_fail(&(at)->trial->outcome, (at)->arena, "expectation", "%s: expected " format, (at)->place,         \
             __VA_ARGS__)

static void expect_ready(const verdict *at, const cJSON *wanted)
{
    if (cJSON_IsFalse(wanted) && neap_json_true(at->report, "/ready"))
        UNMET(at, "%s", "a parent not to be ready, but all are");
    if (cJSON_IsTrue(wanted) && !neap_json_true(at->report, "/ready"))
        UNMET(at, "every parent to be ready, but %s", neap_json_str(at->report, "/waiting"));
}

static void expect_reason(const verdict *at, const cJSON *wanted)
{
    const char *reason = neap_json_str(neap_json_get(at->report, wanted->string), "");
    if (!reason || !strstr(reason, wanted->valuestring))
        UNMET(at, "`%s` to mention \"%s\", but it is %s", wanted->string, wanted->valuestring,
              reason ? reason : "empty");
}

static void expect_primary(const verdict *at, const cJSON *wanted)
{
    const cJSON *primaries = neap_json_get(at->report, "primaries");
    if (!neap_json_contains(primaries, wanted->valuestring))
        UNMET(at, "the primary to be %s, found %s", wanted->valuestring, sim_list_text(at->arena, primaries));
}

static void expect_pods(const verdict *at, const cJSON *wanted)
{
    cJSON *names = neap_json_array(at->arena);
    bool same = neap_json_count(wanted) == neap_json_count(neap_json_get(at->report, "pods"));
    NEAP_JSON_EACH (pod, neap_json_get(at->report, "pods")) {
        neap_json_push(names, neap_json_string(at->arena, pod->string));
        same &= neap_json_contains(wanted, pod->string);
    }
    if (!same)
        UNMET(at, "the Pods %s, found %s", sim_list_text(at->arena, wanted), sim_list_text(at->arena, names));
}

static void expect_sequence(const verdict *at, const cJSON *wanted)
{
    const char *expected = sim_list_text(at->arena, wanted);
    const char *actual = sim_list_text(at->arena, neap_json_get(at->report, wanted->string));
    if (!neap_same(expected, actual))
        UNMET(at, "neap to have %s %s, but it %s %s", wanted->string, expected, wanted->string, actual);
}

static void expect_evicted(const verdict *at, const cJSON *wanted)
{
    const char *expected = sim_list_text(at->arena, wanted);
    const char *actual = sim_list_text(at->arena, neap_json_get(at->report, "evicted"));
    if (!neap_same(expected, actual))
        UNMET(at, "others to have evicted %s, but they evicted %s", expected, actual);
}

static void expect_refused(const verdict *at, const cJSON *wanted)
{
    const char *refusal = neap_json_str(at->report, "/refused");
    if (cJSON_IsTrue(wanted) && !refusal)
        UNMET(at, "%s", "the eviction to be refused, but it was allowed");
    if (cJSON_IsFalse(wanted) && refusal)
        UNMET(at, "the eviction to be allowed, but it was refused: %s", refusal);
}

/* NULL if every drain has finished. */
static const char *unfinished_drain(neap_arena *arena, const cJSON *report)
{
    NEAP_JSON_EACH (drain, neap_json_get(report, "drains")) {
        if (!neap_json_true(drain, "/done"))
            return neap_arena_printf(arena, "the drain of %s does not finish: %s",
                                     neap_json_str(drain, "/node"), neap_json_str(drain, "/waiting"));
    }
    return NULL;
}

static void expect_drained(const verdict *at, const cJSON *wanted)
{
    const char *unfinished = unfinished_drain(at->arena, at->report);
    if (cJSON_IsTrue(wanted) && unfinished)
        UNMET(at, "every drain to finish, but %s", unfinished);
    if (cJSON_IsFalse(wanted) && !unfinished)
        UNMET(at, "%s", "a drain not to finish, but none is left");
}

/* That wait has a way out, which is to uncordon. */
static bool waits_for_cordon(sim_cluster *cluster, const sim_parent *parent)
{
    SIM_EACH (pod, sim_list(&cluster->server, sim_kind(&cluster->server, "v1/Pod"), NULL)) {
        if (pod->pod.unplaced && strstr(pod->pod.unplaced, "unschedulable") &&
            sim_parent_of(cluster, pod) == parent)
            return true;
    }
    return false;
}

/* What a ready parent has yet to do, if no window or approval holds that up; or NULL. */
static const char *left_undone(const verdict *at, const sim_parent *parent)
{
    const cJSON *forecast = sim_forecast_of(at->trial, parent), *operation = sim_operations_of(parent)->child;
    if (neap_json_get(forecast, "waiting"))
        return NULL;
    if (operation)
        return neap_arena_printf(at->arena, "the Operation %s does not end", operation->valuestring);
    return forecast ? neap_arena_printf(at->arena, "the forecast still has `%s %s`",
                                        neap_json_str(forecast, "/steps/0/verb"),
                                        neap_json_str(forecast, "/steps/0/name"))
                    : NULL;
}

/* A wait that no status asks a person to end; or NULL. */
static const char *silent_wait(const verdict *at)
{
    bool explained = false;
    for (const sim_parent *parent = at->trial->cluster.parents; parent; parent = parent->hh.next) {
        if (parent->entry->gone)
            continue;
        bool has_way_out = sim_why_degraded(parent) || waits_for_cordon(&at->trial->cluster, parent);
        explained |= has_way_out;
        if (parent->paused || has_way_out)
            continue;
        const char *wait = parent->ready ? left_undone(at, parent) : neap_json_str(at->report, "/waiting");
        if (wait)
            return wait;
    }
    return explained ? NULL : unfinished_drain(at->arena, at->report);
}

static void expect_stuck(const verdict *at, const cJSON *wanted)
{
    const char *wait = silent_wait(at);
    if (cJSON_IsFalse(wanted) && wait)
        sim_fail(&at->trial->outcome, at->arena, "stuck", "it waits for ever, and is not Degraded: %s", wait);
    if (cJSON_IsTrue(wanted) && !wait)
        UNMET(at, "%s", "a wait without Degraded, but there is none");
}

static void expect_elections(const verdict *at, const cJSON *wanted)
{
    int64_t count = sim_harm_elections(at->trial) - at->trial->elections;
    if (count > neap_json_int(wanted, "", 0))
        sim_fail(&at->trial->outcome, at->arena, "elections",
                 "service was interrupted by %d changes of primary, where %s would do", (int)count,
                 wanted->valuestring);
}

static void expect_kept(const verdict *at, const cJSON *wanted)
{
    const cJSON *steps = neap_json_get(at->trial->outcome.report, "steps");
    const cJSON *before = steps->child == at->report ? NULL : neap_json_get(at->report->prev, "pods");
    NEAP_JSON_EACH (name, wanted) {
        const char *uid = neap_json_str(neap_json_get(before, name->valuestring), "/uid");
        if (!uid ||
            !neap_json_is(neap_json_get(neap_json_get(at->report, "pods"), name->valuestring), "/uid", uid))
            UNMET(at, "Pod %s to be kept, but it %s", name->valuestring,
                  uid ? "was deleted" : "was not there before");
    }
}

static void expect_writes(const verdict *at, const cJSON *wanted)
{
    const cJSON *actual = neap_json_get(at->report, "writes");
    if (!neap_json_equal(wanted, actual))
        UNMET(at, "%s writes, but there were %s", wanted->valuestring, actual->valuestring);
}

static void expect_fields(const verdict *at, const char *path, const cJSON *wanted, const cJSON *actual,
                          bool secret)
{
    bool lists =
        cJSON_IsArray(wanted) && cJSON_IsArray(actual) && neap_json_count(wanted) == neap_json_count(actual);
    bool maps =
        (cJSON_IsObject(wanted) || (cJSON_IsArray(wanted) && !wanted->child)) && cJSON_IsObject(actual);
    if (lists || maps) {
        const cJSON *item = neap_json_first(actual);
        int index = 0;
        NEAP_JSON_EACH (part, wanted) {
            const char *below = maps ? neap_arena_printf(at->arena, "%s.%s", path, part->string)
                                     : neap_arena_printf(at->arena, "%s[%d]", path, index++);
            expect_fields(at, below, part, maps ? neap_json_get(actual, part->string) : item, secret);
            item = item ? item->next : NULL;
        }
    } else if (cJSON_IsNull(wanted) && actual) {
        UNMET(at, "%s to be absent", path);
    } else if (!cJSON_IsNull(wanted) && !actual) {
        UNMET(at, "%s to exist", path);
    } else if (actual && !neap_json_equal(wanted, actual) && secret) {
        UNMET(at, "%s to have another value", path);
    } else if (actual && !neap_json_equal(wanted, actual)) {
        UNMET(at, "%s to be %s, found %s", path, neap_json_text(at->arena, wanted, NEAP_JSON_COMPACT),
              neap_json_text(at->arena, actual, NEAP_JSON_COMPACT));
    }
}

static void expect_objects(const verdict *at, const cJSON *wanted)
{
    NEAP_JSON_EACH (fields, wanted) {
        const sim_entry *entry = sim_find(at->trial, at->step, fields->string);
        expect_fields(at, fields->string, fields, entry ? entry->json : NULL,
                      entry && sim_is(entry, "v1/Secret"));
    }
}

static const struct {
    const char *key;
    void (*judge)(const verdict *at, const cJSON *wanted);
} expectations[] = {
    {"ready", expect_ready},      {"waiting", expect_reason},      {"degraded", expect_reason},
    {"primary", expect_primary},  {"pods", expect_pods},           {"disrupted", expect_sequence},
    {"created", expect_sequence}, {"kept", expect_kept},           {"writes", expect_writes},
    {"objects", expect_objects},  {"evicted", expect_evicted},     {"refused", expect_refused},
    {"drained", expect_drained},  {"elections", expect_elections},
};

/* The report of the same step in the run without faults; NULL in that run. */
static const cJSON *undisturbed(const sim_trial *trial, const cJSON *step)
{
    const cJSON *report = neap_json_first(trial->options->baseline);
    for (const cJSON *earlier = trial->cluster.setup->scenario->steps->child; report && earlier != step;
         earlier = earlier->next)
        report = report->next;
    return report;
}

static bool expects_trouble(const cJSON *step)
{
    const cJSON *expect = neap_json_get(step, "expect");
    return neap_json_true(step, "/lenient") || neap_json_get(expect, "ready") ||
           neap_json_get(expect, "waiting") || neap_json_get(expect, "degraded") ||
           neap_json_get(expect, "stuck") || cJSON_IsFalse(neap_json_get(expect, "drained"));
}

static void expect_settled(const verdict *at)
{
    const cJSON *usual = undisturbed(at->trial, at->step), *stuck = neap_json_at(at->step, "/expect/stuck");
    if (usual && stuck)
        return;
    bool ready = usual ? neap_json_true(usual, "/ready") : !expects_trouble(at->step);
    bool drained = usual ? !unfinished_drain(at->arena, usual) : ready && neap_json_get(at->step, "drain");
    const char *cause = drained ? unfinished_drain(at->arena, at->report) : NULL;
    if (ready && !neap_json_true(at->report, "/ready"))
        cause = neap_json_str(at->report, "/waiting");
    if (cause)
        sim_fail(&at->trial->outcome, at->arena, "settles", "it does not settle: %s", cause);
}

/* A step that expects trouble may be showing just what the lack of a right leads to. */
static void expect_rights(const verdict *at)
{
    NEAP_JSON_EACH (rule, at->trial->cluster.server.lacking) {
        if (cJSON_IsTrue(rule) && !expects_trouble(at->step))
            sim_fail(&at->trial->outcome, at->arena, "rights",
                     "the controller lacks a right: add %s to the policy's `rbac`", rule->string);
    }
}

void sim_expect(sim_trial *trial, const cJSON *step)
{
    verdict at = {trial, trial->arena, step, trial->step, neap_json_str(step, "/place")};
    expect_rights(&at);
    if (!neap_json_get(step, "for"))
        expect_settled(&at);
    if (neap_json_at(step, "/expect/stuck"))
        expect_stuck(&at, neap_json_at(step, "/expect/stuck"));
    const char *unmet = sim_operation_unmet(trial, step, undisturbed(trial, step));
    if (unmet)
        UNMET(&at, "%s", unmet);
    for (size_t i = 0; !trial->options->baseline && i < NEAP_COUNT(expectations); i++) {
        const cJSON *wanted = neap_json_get(neap_json_get(step, "expect"), expectations[i].key);
        if (wanted)
            expectations[i].judge(&at, wanted);
    }
}
