/* Running a scenario under many fault schedules, and shrinking the first that fails. */
#include "journal.h"

#include <neap/text.h>

typedef struct explorer {
    const neap_simulation *simulation;
    neap_arena *arena;
    sim_outcome undisturbed;
    const cJSON *reseeded; /* the children of a second undisturbed run: where they differ, chance decides */
    bool timed;            /* something goes by the clock, so a delay may change what happens */
    bool open_ended;       /* a step asks only that nothing be stuck, so runs may end differently */
} explorer;

static int prepare(explorer *self, neap_error *err)
{
    sim_outcome second;
    NEAP_JSON_EACH (step, self->simulation->scenario->steps) {
        self->open_ended |= neap_json_at(step, "/expect/stuck") != NULL;
        self->timed |=
            neap_json_get(step, "for") || neap_json_get(step, "drain") || neap_json_get(step, "loseNode");
    }
    if (sim_trial_run(&self->undisturbed, self->simulation, &(sim_options){.rest = true}, self->arena, err) <
            0 ||
        sim_trial_run(&second, self->simulation, &(sim_options){.seed = 1, .brief = true}, self->arena, err) <
            0)
        return err->code;
    self->reseeded = second.children;
    return NEAP_OK;
}

static size_t occurrences(const cJSON *names, const char *name)
{
    size_t count = 0;
    NEAP_JSON_EACH (other, names)
        count += neap_same(other->valuestring, name);
    return count;
}

static void compare_disruptions(const explorer *self, sim_outcome *outcome, neap_arena *arena)
{
    const cJSON *usual = neap_json_at(self->undisturbed.report, "/steps/0");
    for (const cJSON *step = neap_json_at(outcome->report, "/steps/0"); step;
         step = step->next, usual = usual->next) {
        const cJSON *disrupted = neap_json_get(step, "disrupted"),
                    *allowed = neap_json_get(usual, "disrupted");
        NEAP_JSON_EACH (name, disrupted) {
            if (!outcome->check &&
                occurrences(disrupted, name->valuestring) > occurrences(allowed, name->valuestring))
                sim_fail(outcome, arena, "same end",
                         "in step \"%s\" neap disrupted %s, where without faults it disrupts %s",
                         neap_json_str(step, "/title"), sim_list_text(arena, disrupted),
                         sim_list_text(arena, allowed));
        }
    }
}

static void compare_children(const explorer *self, sim_outcome *outcome, neap_arena *arena)
{
    NEAP_JSON_EACH (usual, self->undisturbed.children) {
        const cJSON *actual = neap_json_get(outcome->children, usual->string);
        if (neap_json_equal(usual, neap_json_get(self->reseeded, usual->string)) &&
            !neap_json_equal(usual, actual))
            sim_fail(outcome, arena, "same end", "%s is %s at the end, and is not without faults",
                     usual->string, actual ? "different" : "missing");
    }
    NEAP_JSON_EACH (child, outcome->children) {
        if (!neap_json_get(self->undisturbed.children, child->string))
            sim_fail(outcome, arena, "same end", "%s is left at the end, and is not without faults",
                     child->string);
    }
}

static size_t count_pods(const cJSON *children)
{
    size_t count = 0;
    NEAP_JSON_EACH (child, children)
        count += neap_has_prefix(child->string, "Pod ");
    return count;
}

static bool ends_ready(const sim_outcome *outcome)
{
    const cJSON *last = neap_json_at(outcome->report, "/steps/0");
    while (last && last->next)
        last = last->next;
    return neap_json_true(last, "/ready");
}

/* A failover or a lost Pod may rightly change who stays, but not how many. */
static void compare_ends(const explorer *self, const sim_schedule *schedule, sim_outcome *outcome,
                         neap_arena *arena)
{
    size_t pods = count_pods(outcome->children), usual = count_pods(self->undisturbed.children);
    if (!self->timed && !sim_schedule_disturbs(schedule)) {
        if (!outcome->revived)
            compare_disruptions(self, outcome, arena);
        compare_children(self, outcome, arena);
    } else if (pods != usual && ends_ready(outcome) && ends_ready(&self->undisturbed)) {
        sim_fail(outcome, arena, "same end", "it ends with %zu Pods, and with %zu without faults", pods,
                 usual);
    }
}

static int run(sim_outcome *out, const explorer *self, const sim_schedule *schedule, neap_arena *arena,
               neap_error *err)
{
    sim_options options = {.schedule = *schedule,
                           .baseline = neap_json_get(self->undisturbed.report, "steps"),
                           .rest = true,
                           .brief = arena != self->arena};
    if (sim_trial_run(out, self->simulation, &options, arena, err) < 0)
        return neap_wrap(err, "under the faults %s", sim_schedule_text(schedule, arena));
    if (!out->check && !self->open_ended)
        compare_ends(self, schedule, out, arena);
    return NEAP_OK;
}

/* Keeps nothing of the run but the name of the check that failed, or NULL. */
static int try_schedule(const char **check, const explorer *self, const sim_schedule *schedule,
                        neap_error *err)
{
    neap_arena arena = NEAP_ARENA_INIT;
    sim_outcome outcome;
    int rc = run(&outcome, self, schedule, &arena, err);
    *check = outcome.check;
    neap_arena_release(&arena);
    return rc;
}

static bool fails_alike(const explorer *self, const sim_schedule *schedule, const char *check)
{
    const char *found = NULL;
    neap_error err = NEAP_ERROR_INIT;
    return try_schedule(&found, self, schedule, &err) == NEAP_OK && neap_same(found, check);
}

/* A fault causes further writes, so without it the later ones may have to come a little sooner. */
static bool drop_fault(const explorer *self, sim_schedule *schedule, size_t index, const char *check)
{
    enum {
        MOST_SHIFT = 5
    };
    for (int shift = 0; shift <= MOST_SHIFT; shift++) {
        sim_schedule shorter = {0};
        bool shifted = false;
        for (size_t i = 0; i < schedule->count; i++) {
            sim_fault fault = schedule->faults[i];
            if (i != index && fault.at >= schedule->faults[index].at && fault.at > shift) {
                fault.at -= shift;
                shifted = true;
            }
            if (i != index)
                shorter.faults[shorter.count++] = fault;
        }
        if ((!shift || shifted) && fails_alike(self, &shorter, check)) {
            *schedule = shorter;
            return true;
        }
    }
    return false;
}

static void shrink(const explorer *self, sim_schedule *schedule, const char *check)
{
    for (size_t i = 0; i < schedule->count && schedule->count > 1;)
        i = drop_fault(self, schedule, i, check) ? 0 : i + 1;
    for (size_t i = 0; i < schedule->count; i++) {
        sim_schedule plainer = *schedule;
        plainer.faults[i].delay_ms = 0;
        if (schedule->faults[i].delay_ms && fails_alike(self, &plainer, check))
            *schedule = plainer;
    }
}

static cJSON *conclude(const explorer *self, const sim_outcome *outcome, size_t runs,
                       const sim_schedule *schedule)
{
    cJSON *faults = neap_json_add(self->arena, outcome->report, "faults", neap_json_object(self->arena));
    neap_json_set_int(self->arena, faults, "schedules", (int64_t)runs);
    neap_json_set_int(self->arena, faults, "writes", self->undisturbed.points.count);
    neap_json_set(self->arena, faults, "critical",
                  neap_json_copy(self->arena, self->undisturbed.points.critical));
    neap_json_set_str(self->arena, faults, "check", outcome->check);
    neap_json_set_str(self->arena, faults, "schedule",
                      schedule ? sim_schedule_text(schedule, self->arena) : NULL);
    return outcome->report;
}

static int report_on(cJSON **report, const explorer *self, size_t runs, const sim_schedule *schedule,
                     neap_error *err)
{
    sim_outcome outcome;
    if (run(&outcome, self, schedule, self->arena, err) < 0)
        return err->code;
    *report = conclude(self, &outcome, runs, schedule);
    return NEAP_OK;
}

int neap_explore(cJSON **report, const neap_simulation *simulation, size_t count, uint64_t seed,
                 neap_arena *arena, neap_error *err)
{
    explorer self = {simulation, arena};
    if (prepare(&self, err) < 0)
        return err->code;
    size_t runs = 0;
    while (!self.undisturbed.check && runs < count) {
        sim_schedule schedule = sim_schedule_draw(&seed, &self.undisturbed.points);
        const char *check = NULL;
        if (try_schedule(&check, &self, &schedule, err) < 0)
            return err->code;
        runs++;
        if (check) {
            shrink(&self, &schedule, check);
            return report_on(report, &self, runs, &schedule, err);
        }
        if (simulation->progress)
            simulation->progress(runs, count);
    }
    *report = conclude(&self, &self.undisturbed, runs, NULL);
    return NEAP_OK;
}

int neap_replay(cJSON **report, const neap_simulation *simulation, const char *schedule, neap_arena *arena,
                neap_error *err)
{
    explorer self = {simulation, arena};
    sim_schedule faults;
    if (sim_schedule_parse(&faults, schedule, err) < 0 || prepare(&self, err) < 0)
        return err->code;
    if (!self.undisturbed.check)
        return report_on(report, &self, 1, &faults, err);
    *report = conclude(&self, &self.undisturbed, 0, NULL);
    return NEAP_OK;
}
