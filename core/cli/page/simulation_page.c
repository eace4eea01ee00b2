#include "simulation_page.h"

#include "cli/output/diff.h"
#include "cli/output/print.h"
#include "cli/output/timeline.h"

#include <neap/text.h>
#include <neap/yaml.h>

enum {
    OPEN_ROWS = 12, /* a longer table is folded */
    NAMED = 3       /* objects that share a difference */
};

typedef struct part {
    const cli_writer *w;
    const cJSON *report, *step;
    int number;
} part;

static bool is_disruption(const cJSON *entry)
{
    static const char *const verbs[] = {"evict", "delete", "prune", "recreate"};
    for (size_t i = 0; i < NEAP_COUNT(verbs); i++)
        if (neap_json_is(entry, "/verb", verbs[i]))
            return true;
    return false;
}

/* What a reviewer should see even if nothing else: the causes, and not the cluster's reactions. */
static bool is_notable(const cJSON *entry)
{
    if (!cli_timeline_shows(entry, false) || neap_json_is(entry, "/actor", "cluster"))
        return false;
    if (!neap_json_is(entry, "/actor", "neap") || neap_json_get(entry, "error"))
        return true;
    return !neap_json_is(entry, "/verb", "create") && !neap_json_is(entry, "/kind", "PodDisruptionBudget");
}

static void write_entry(const part *p, const cJSON *entry)
{
    neap_arena *arena = p->w->arena;
    const char *error = neap_json_str(entry, "/error"), *why = cli_page_text(entry, "/reason");
    double at = neap_json_get(entry, "at")->valuedouble - neap_json_get(p->step, "at")->valuedouble;
    const char *what = cli_page_text(entry, "/verb");
    if (neap_json_str(entry, "/kind"))
        what = neap_arena_printf(arena, "%s %s/%s", what, neap_json_str(entry, "/kind"),
                                 cli_page_text(entry, "/name"));
    p->w->page->row(error                                      ? CLI_TONE_BAD
                    : neap_json_is(entry, "/actor", "cluster") ? CLI_TONE_QUIET
                    : is_disruption(entry)                     ? CLI_TONE_WARN
                                                               : CLI_TONE_PLAIN,
                    CLI_CELLS(cli_duration_of(at).text, cli_page_text(entry, "/actor"), what,
                              error ? neap_arena_printf(arena, "%s; failed: %s", why, error) : why));
}

static bool is_listed(const part *p, const cJSON *entry, bool whole)
{
    return neap_json_int(entry, "/step", 0) == p->number &&
           (whole ? cli_timeline_shows(entry, p->w->all) : is_notable(entry));
}

static void write_entries(const part *p, bool whole)
{
    const cli_page *page = p->w->page;
    const cJSON *timeline = neap_json_get(p->report, "timeline");
    size_t count = 0;
    NEAP_JSON_EACH (entry, timeline)
        count += is_listed(p, entry, whole);
    bool folded = whole || count > OPEN_ROWS;
    if (!count)
        return;
    if (folded)
        page->fold(CLI_TONE_PLAIN, whole ? "The whole timeline" : "What is done, and why",
                   neap_arena_printf(p->w->arena, "%zu line%s", count, cli_plural(count)));
    page->table(CLI_CELLS("At", "Who", "What", "Why"));
    NEAP_JSON_EACH (entry, timeline)
        if (is_listed(p, entry, whole))
            write_entry(p, entry);
    page->table_end();
    if (folded)
        page->fold_end();
}

/* Objects of one kind that change in the same way share an entry: {kind, verb, lines, names}. */
static cJSON *group_changes(const part *p)
{
    neap_arena *arena = p->w->arena;
    cJSON *groups = neap_json_object(arena);
    NEAP_JSON_EACH (change, neap_json_get(p->step, "changes")) {
        const char *kind = cli_page_text(change, "/kind");
        const char *verb = !neap_json_get(change, "before") ? "new"
                           : neap_json_get(change, "after") ? "changed"
                                                            : "deleted";
        if (!p->w->page->roomy && !neap_same(verb, "changed"))
            continue;
        const char *lines = cli_diff_of_sides(change, arena);
        const char *key = neap_arena_printf(arena, "%s\n%s", kind, lines);
        cJSON *group = neap_json_get(groups, key);
        if (!group) {
            group = neap_json_add(arena, groups, key, neap_json_object(arena));
            neap_json_set_str(arena, group, "kind", kind);
            neap_json_set_str(arena, group, "verb", verb);
            neap_json_set_str(arena, group, "lines", lines);
            neap_json_set(arena, group, "names", neap_json_array(arena));
        }
        neap_json_push(neap_json_get(group, "names"), neap_json_copy(arena, neap_json_get(change, "name")));
    }
    return groups;
}

static const char *title_of(const cJSON *group, neap_arena *arena)
{
    neap_buf title = NEAP_BUF_INIT;
    size_t named = 0, count = neap_json_count(neap_json_get(group, "names"));
    neap_buf_puts(&title, cli_page_text(group, "/kind"));
    for (const cJSON *name = neap_json_at(group, "/names/0"); name && named < NAMED; name = name->next)
        neap_buf_printf(&title, "%s %s", named++ ? "," : "", name->valuestring);
    if (count > named)
        neap_buf_printf(&title, " and %zu more", count - named);
    return neap_buf_finish(&title, arena);
}

static void write_changes(const part *p)
{
    const cli_page *page = p->w->page;
    const cJSON *groups = group_changes(p);
    size_t count = neap_json_count(groups);
    if (count > OPEN_ROWS / 2)
        page->fold(CLI_TONE_PLAIN, "Differences", neap_arena_printf(p->w->arena, "%zu", count));
    NEAP_JSON_EACH (group, groups) {
        page->fold(CLI_TONE_PLAIN, title_of(group, p->w->arena), cli_page_text(group, "/verb"));
        page->code("diff", cli_page_text(group, "/lines"));
        page->fold_end();
    }
    if (count > OPEN_ROWS / 2)
        page->fold_end();
}

static size_t count_of(const cJSON *step, const char *key)
{
    return neap_json_count(neap_json_get(step, key));
}

static const char *outcome_of(const cJSON *step, neap_arena *arena)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_printf(&text, "%s after %s, %zu Pod%s disrupted",
                    neap_json_true(step, "/ready") ? "ready" : "not ready",
                    cli_duration_of(neap_json_get(step, "took")->valuedouble).text,
                    count_of(step, "disrupted"), cli_plural(count_of(step, "disrupted")));
    if (count_of(step, "evicted"))
        neap_buf_printf(&text, ", %zu evicted by others", count_of(step, "evicted"));
    if (count_of(step, "primaries") == 1)
        neap_buf_printf(&text, ", primary %s", cli_page_text(step, "/primaries/0"));
    return neap_buf_finish(&text, arena);
}

static void write_troubles(const part *p)
{
    const char *waiting = neap_json_str(p->step, "/waiting"), *degraded = neap_json_str(p->step, "/degraded");
    if (waiting && !neap_json_true(p->step, "/ready") && !neap_same(waiting, degraded))
        cli_page_say(p->w, CLI_TONE_WARN, "Waiting: %s", waiting);
    if (degraded)
        cli_page_say(p->w, CLI_TONE_BAD, "Degraded: %s", degraded);
    NEAP_JSON_EACH (drain, neap_json_get(p->step, "drains")) {
        if (neap_json_true(drain, "/done"))
            cli_page_say(p->w, CLI_TONE_PLAIN, "The drain of %s finishes.", cli_page_text(drain, "/node"));
        else
            cli_page_say(p->w, CLI_TONE_WARN, "The drain of %s waits: %s", cli_page_text(drain, "/node"),
                         cli_page_text(drain, "/waiting"));
    }
}

/* A first step that only brings things up is folded, since the reader came for what follows. */
static void write_step(const part *p)
{
    const cli_writer *w = p->w;
    const char *title =
        neap_arena_printf(w->arena, "Step %d: %s", p->number, cli_page_text(p->step, "/title"));
    bool folded = p->number == 1 && p->step->next && neap_json_true(p->step, "/ready") &&
                  !count_of(p->step, "disrupted") && !count_of(p->step, "forecasts");
    if (folded)
        w->page->fold(CLI_TONE_QUIET, title, outcome_of(p->step, w->arena));
    else
        w->page->heading(title, outcome_of(p->step, w->arena));
    write_troubles(p);
    cli_chart chart = cli_chart_of_step(p->report, p->number, w->arena);
    if (chart.count)
        w->page->chart(&chart);
    write_entries(p, false);
    NEAP_JSON_EACH (forecast, neap_json_get(p->step, "forecasts"))
        cli_page_forecast(w, forecast, neap_json_str(forecast, "/parent"));
    write_changes(p);
    if (w->page->roomy || w->all)
        write_entries(p, true);
    if (folded)
        w->page->fold_end();
}

static void write_figures(const cli_writer *w, const cJSON *report)
{
    int64_t disrupted = 0, pending = 0;
    NEAP_JSON_EACH (step, neap_json_get(report, "steps")) {
        disrupted += (int64_t)count_of(step, "disrupted");
        NEAP_JSON_EACH (forecast, step->next ? NULL : neap_json_get(step, "forecasts"))
            pending += neap_json_int(forecast, "/restarts", 0);
    }
    bool ok = neap_json_true(report, "/ok");
    w->page->figures((cli_figure[]){
        {ok ? "Passed" : "Failed", "on the model cluster", ok ? CLI_TONE_GOOD : CLI_TONE_BAD},
        cli_page_count(w, disrupted, "Pod", "disrupted by neap", CLI_TONE_WARN),
        pending ? cli_page_count(w, pending, "restart", "still to come", CLI_TONE_WARN) : (cli_figure){0},
        {0},
    });
}

static void write_search(const cli_writer *w, const cJSON *report)
{
    const cJSON *exploration = neap_json_get(report, "exploration"),
                *faults = neap_json_get(report, "faults");
    if (exploration)
        cli_page_say(w, CLI_TONE_PLAIN, "Stories played: %d.",
                     (int)neap_json_int(exploration, "/stories", 0));
    if (neap_json_int(faults, "/schedules", 0))
        cli_page_say(w, CLI_TONE_PLAIN, "Fault schedules run: %d.",
                     (int)neap_json_int(faults, "/schedules", 0));
    NEAP_JSON_EACH (gap, neap_json_get(exploration, "unchecked"))
        cli_page_say(w, CLI_TONE_WARN, "Not checked: %s.", gap->valuestring);
    if (neap_json_get(exploration, "scenario")) {
        neap_buf text = NEAP_BUF_INIT;
        neap_yaml_print(&text, neap_json_get(exploration, "scenario"));
        w->page->paragraph(CLI_TONE_PLAIN, "The story that fails, to save as story.yaml:");
        w->page->code("yaml", neap_buf_finish(&text, w->arena));
    }
    const char *replay =
        neap_json_str(neap_json_get(exploration, "replay") ? exploration : faults, "/replay");
    if (replay) {
        w->page->paragraph(CLI_TONE_PLAIN, "Replay it with:");
        w->page->code("sh", replay);
    }
}

void cli_simulation_page(const cli_writer *w, const cJSON *report)
{
    w->page->begin("neap simulate");
    write_figures(w, report);
    NEAP_JSON_EACH (failure, neap_json_get(report, "failures"))
        cli_page_say(w, CLI_TONE_BAD, "Failed: %s", failure->valuestring);
    NEAP_JSON_EACH (warning, neap_json_get(report, "warnings"))
        cli_page_say(w, CLI_TONE_WARN, "Warning: %s", warning->valuestring);
    write_search(w, report);
    int number = 0;
    NEAP_JSON_EACH (step, neap_json_get(report, "steps"))
        write_step(&(part){w, report, step, ++number});
    w->page->end();
}
