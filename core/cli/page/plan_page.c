#include "plan_page.h"

#include "cli/output/diff.h"
#include "cli/output/report_text.h"

#include <neap/text.h>

enum {
    OPEN_PARENTS = 3 /* of more, each is folded */
};

static bool has_news(const cJSON *parent)
{
    return cli_report_has_news(parent) || neap_json_get(parent, "error") || neap_json_get(parent, "forecast");
}

static const char *label_of(const cli_writer *w, const cJSON *object, const char *within)
{
    const char *ns = neap_json_str(object, "/namespace");
    bool elsewhere = ns && !neap_same(ns, within);
    return neap_arena_printf(w->arena, "%s %s%s%s", cli_page_text(object, "/kind"), elsewhere ? ns : "",
                             elsewhere ? "/" : "", cli_page_text(object, "/name"));
}

static bool removes(const cJSON *step)
{
    return neap_json_is(step, "/verb", "prune") || neap_json_is(step, "/verb", "delete") ||
           neap_json_is(step, "/verb", "evict");
}

static const char *why_of(const cli_writer *w, const cJSON *step)
{
    neap_buf text = NEAP_BUF_INIT;
    int pods = (int)neap_json_int(step, "/workloadPods", 0);
    neap_buf_puts(&text, cli_page_text(step, "/reason"));
    if (pods > 0)
        neap_buf_printf(&text, "; restarts %d Pod%s", pods, pods == 1 ? "" : "s");
    if (neap_json_str(step, "/held"))
        neap_buf_printf(&text, "; later: %s", neap_json_str(step, "/held"));
    return neap_buf_finish(&text, w->arena);
}

static void write_steps(const cli_writer *w, const cJSON *parent)
{
    const cJSON *steps = neap_json_get(parent, "steps");
    const char *ns = neap_json_str(parent, "/namespace");
    if (!neap_json_first(steps))
        return;
    w->page->table(CLI_CELLS("Next pass", "Object", "Why"));
    NEAP_JSON_EACH (step, steps)
        w->page->row(neap_json_true(step, "/disruptive") || neap_json_int(step, "/workloadPods", 0)
                         ? CLI_TONE_WARN
                     : neap_json_get(step, "held") ? CLI_TONE_QUIET
                                                   : CLI_TONE_PLAIN,
                     CLI_CELLS(cli_page_text(step, "/verb"), label_of(w, step, ns), why_of(w, step)));
    w->page->table_end();
    NEAP_JSON_EACH (step, w->diffs ? steps : NULL) {
        const char *lines = removes(step) ? "" : cli_diff_of_sides(step, w->arena);
        if (!*lines)
            continue;
        w->page->fold(CLI_TONE_PLAIN, label_of(w, step, ns), cli_page_text(step, "/verb"));
        w->page->code("diff", lines);
        w->page->fold_end();
    }
}

static void write_troubles(const cli_writer *w, const cJSON *parent)
{
    if (neap_json_str(parent, "/error"))
        cli_page_say(w, CLI_TONE_BAD, "Failed: %s", neap_json_str(parent, "/error"));
    else if (neap_json_str(parent, "/degraded"))
        cli_page_say(w, CLI_TONE_BAD, "Degraded: %s", neap_json_str(parent, "/degraded"));
    if (neap_json_str(parent, "/dryRun/message"))
        cli_page_say(w, CLI_TONE_BAD, "The API server rejects this parent: %s",
                     neap_json_str(parent, "/dryRun/message"));
    NEAP_JSON_EACH (step, neap_json_get(parent, "steps"))
        if (neap_json_str(step, "/dryRun/message"))
            cli_page_say(w, CLI_TONE_BAD, "The API server rejects a step: %s",
                         neap_json_str(step, "/dryRun/message"));
}

static void write_remarks(const cli_writer *w, const cJSON *parent)
{
    const cJSON *names = neap_json_get(parent, "forecast") ? NULL : neap_json_get(parent, "restarts");
    neap_buf list = NEAP_BUF_INIT;
    NEAP_JSON_EACH (name, names)
        neap_buf_printf(&list, " %s%s", name->valuestring, name->next ? "," : "");
    if (list.length)
        cli_page_say(w, CLI_TONE_WARN, "To restart:%s", list.data);
    neap_buf_free(&list);
    if (neap_json_str(parent, "/waiting") && !neap_json_first(neap_json_get(parent, "steps")))
        cli_page_say(w, CLI_TONE_QUIET, "Waiting: %s", neap_json_str(parent, "/waiting"));
    NEAP_JSON_EACH (event, neap_json_get(parent, "events"))
        cli_page_say(w, neap_json_is(event, "/type", "Warning") ? CLI_TONE_WARN : CLI_TONE_QUIET,
                     "Event %s: %s", cli_page_text(event, "/reason"), cli_page_text(event, "/message"));
    NEAP_JSON_EACH (line, neap_json_get(parent, "logs"))
        cli_page_say(w, CLI_TONE_QUIET, "Log: %s", cli_page_text(line, ""));
}

static void write_parent(const cli_writer *w, const cJSON *parent, bool folded)
{
    const char *aside = neap_arena_printf(w->arena, "policy %s%s%s", cli_page_text(parent, "/policy"),
                                          neap_json_true(parent, "/paused") ? ", paused" : "",
                                          neap_json_true(parent, "/deleting") ? ", being deleted" : "");
    if (folded)
        w->page->fold(CLI_TONE_PLAIN, label_of(w, parent, NULL), aside);
    else
        w->page->heading(label_of(w, parent, NULL), aside);
    write_troubles(w, parent);
    cli_page_forecast(w, neap_json_get(parent, "forecast"), NULL);
    write_steps(w, parent);
    write_remarks(w, parent);
    if (folded)
        w->page->fold_end();
}

/* NULL if nothing is wrong with the parent. */
static const char *trouble_of(const cJSON *parent)
{
    NEAP_JSON_EACH (step, neap_json_get(parent, "steps"))
        if (neap_json_str(step, "/dryRun/message"))
            return neap_json_str(step, "/dryRun/message");
    if (neap_json_str(parent, "/dryRun/message"))
        return neap_json_str(parent, "/dryRun/message");
    return neap_json_str(parent, neap_json_get(parent, "error") ? "/error" : "/degraded");
}

static void write_overview_row(const cli_writer *w, const cJSON *parent)
{
    int64_t restarts = (int64_t)neap_json_count(neap_json_get(parent, "restarts"));
    NEAP_JSON_EACH (step, neap_json_get(parent, "steps"))
        restarts += neap_json_int(step, "/workloadPods", 0);
    const cJSON *forecast = neap_json_get(parent, "forecast");
    const char *trouble = trouble_of(parent);
    w->page->row(trouble ? CLI_TONE_BAD : CLI_TONE_PLAIN,
                 CLI_CELLS(label_of(w, parent, NULL),
                           neap_arena_printf(w->arena, "%lld", (long long)restarts),
                           neap_json_true(forecast, "/primaryMoves") ? "moves" : "",
                           cli_page_text(forecast, "/waiting/reason"),
                           trouble    ? trouble
                           : forecast ? cli_page_text(forecast, "/steps/0/reason")
                                      : cli_page_text(parent, "/steps/0/reason")));
}

static void write_summary(const cli_writer *w, const cJSON *summary)
{
    int64_t parents = neap_json_int(summary, "/parents", 0), changed = neap_json_int(summary, "/changed", 0);
    int64_t failed = neap_json_int(summary, "/failed", 0), rejected = neap_json_int(summary, "/rejected", 0);
    cli_figure first = cli_page_count(w, parents, "parent", "changed", CLI_TONE_PLAIN);
    first.value = neap_arena_printf(w->arena, "%lld of %lld", (long long)changed, (long long)parents);
    w->page->figures((cli_figure[]){
        first,
        cli_page_count(w, neap_json_int(summary, "/podsRestarted", 0), "Pod", "restarted", CLI_TONE_WARN),
        cli_page_count(w, neap_json_int(summary, "/objectsDeleted", 0), "object", "deleted", CLI_TONE_BAD),
        {0},
    });
    if (failed)
        cli_page_say(w, CLI_TONE_BAD, "%lld of the parents could not be planned.", (long long)failed);
    if (rejected)
        cli_page_say(w, CLI_TONE_BAD, "The API server rejects %lld of the writes.", (long long)rejected);
    if (!changed && !failed && !rejected)
        w->page->paragraph(CLI_TONE_GOOD, parents ? "No changes." : "No parents were found.");
}

void cli_plan_page(const cli_writer *w, const cJSON *report)
{
    const cJSON *parents = neap_json_get(report, "parents");
    size_t count = 0;
    NEAP_JSON_EACH (parent, parents)
        count += has_news(parent);
    w->page->begin("neap plan");
    write_summary(w, neap_json_get(report, "summary"));
    if (count > OPEN_PARENTS) {
        w->page->table(CLI_CELLS("Parent", "Restarts", "Primary", "Waits", "Why"));
        NEAP_JSON_EACH (parent, parents)
            if (has_news(parent))
                write_overview_row(w, parent);
        w->page->table_end();
    }
    NEAP_JSON_EACH (parent, parents)
        if (has_news(parent))
            write_parent(w, parent, count > OPEN_PARENTS);
    w->page->end();
}
