#include "report_text.h"

#include "diff.h"
#include "forecast_text.h"
#include "print.h"

#include <neap/text.h>

#include <inttypes.h>
#include <string.h>

typedef struct printer {
    neap_arena *arena;
    bool brief;
    const cJSON *parent;
} printer;

typedef struct look {
    const char *verb, *sign;
    cli_style style;
    bool removes;
} look;

static const look *look_of(const char *verb)
{
    static const look looks[] = {
        {"create", "+", CLI_GREEN},     {"update", "~", CLI_YELLOW},    {"annotate", "~", CLI_YELLOW},
        {"adopt", "~", CLI_YELLOW},     {"recreate", "!", CLI_MAGENTA}, {"prune", "-", CLI_RED, true},
        {"delete", "-", CLI_RED, true}, {"evict", "-", CLI_RED, true},  {NULL, ">", CLI_CYAN},
    };
    const look *found = looks;
    while (found->verb && !neap_same(found->verb, verb))
        found++;
    return found;
}

static const char *label_of(neap_arena *arena, const cJSON *parent)
{
    const char *ns = neap_json_str(parent, "/namespace");
    return neap_arena_printf(arena, "%s %s%s%s", neap_json_str(parent, "/kind"), ns ? ns : "", ns ? "/" : "",
                             neap_json_str(parent, "/name"));
}

static void print_step(const printer *p, const cJSON *step)
{
    const char *verb = neap_json_str(step, "/verb"), *component = neap_json_str(step, "/component");
    const look *how = look_of(verb);
    cli_print(how->style, "  %s %s ", how->sign, verb);
    if (neap_same(neap_json_str(step, "/namespace"), neap_json_str(p->parent, "/namespace")))
        cli_print(CLI_BOLD, "%s %s", neap_json_str(step, "/kind"), neap_json_str(step, "/name"));
    else
        cli_print(CLI_BOLD, "%s", label_of(p->arena, step));
    if (!neap_same(component, ""))
        cli_print(CLI_DIM, " [%s]", component);
    if (neap_json_str(step, "/reason"))
        cli_print(CLI_PLAIN, ": %s", neap_json_str(step, "/reason"));
    cli_end();

    int64_t pods = neap_json_int(step, "/workloadPods", 0);
    if (pods > 0)
        cli_line(CLI_YELLOW, "    restarts %" PRId64 " Pod%s", pods, cli_plural((size_t)pods));
    if (neap_json_str(step, "/dryRun/message"))
        cli_line(CLI_RED, "    the API server rejects this");
    if (!p->brief && !how->removes)
        cli_diff_print(step, 6);
}

static void print_steps(const printer *p)
{
    const cJSON *steps = neap_json_get(p->parent, "steps");
    NEAP_JSON_EACH (step, steps)
        if (!neap_json_get(step, "held"))
            print_step(p, step);
    const char *last = NULL;
    NEAP_JSON_EACH (step, steps) {
        const char *held = neap_json_str(step, "/held");
        if (!held)
            continue;
        if (!last || !neap_same(held, last))
            cli_line(CLI_BLUE, "  Later (%s):", held);
        print_step(p, step);
        last = held;
    }
}

static void print_restarts(const cJSON *parent)
{
    const cJSON *names = neap_json_get(parent, "restarts");
    if (!neap_json_first(names))
        return;
    cli_print(CLI_YELLOW, "  To restart:");
    NEAP_JSON_EACH (name, names)
        cli_print(CLI_PLAIN, " %s%s", name->valuestring, name->next ? "," : "");
    cli_end();
}

/* A component with a step to take waits for that step, which has been shown. */
static bool repeats_a_step(const cJSON *parent, const char *waiting)
{
    NEAP_JSON_EACH (step, neap_json_get(parent, "steps")) {
        const char *reason = neap_json_str(step, "/reason");
        if (reason && strlen(reason) <= strlen(waiting) &&
            neap_same(waiting + strlen(waiting) - strlen(reason), reason))
            return true;
    }
    return false;
}

static void print_waits(const cJSON *parent)
{
    bool told = false;
    NEAP_JSON_EACH (component, neap_json_get(parent, "components")) {
        const char *waiting = neap_json_str(component, "/waiting");
        if (!waiting || neap_json_true(component, "/held"))
            continue;
        told = true;
        if (repeats_a_step(parent, waiting) || neap_json_is(parent, "/degraded", waiting))
            continue;
        cli_print(CLI_BLUE, "  Waiting in %s: ", neap_json_str(component, "/name"));
        cli_line(CLI_PLAIN, "%s", waiting);
    }
    const char *waiting = neap_json_str(parent, "/waiting");
    if (!told && waiting && !repeats_a_step(parent, waiting)) {
        cli_print(CLI_BLUE, "  Waiting: ");
        cli_line(CLI_PLAIN, "%s", waiting);
    }
}

static void print_operations(const cJSON *parent)
{
    NEAP_JSON_EACH (row, neap_json_get(parent, "operations")) {
        const char *message = neap_json_str(row, "/message");
        cli_print(neap_json_is(row, "/phase", "Failed") ? CLI_RED : CLI_BLUE,
                  "  Operation %s (%s): ", neap_json_str(row, "/name"), neap_json_str(row, "/operation"));
        cli_line(CLI_PLAIN, "%s%s%s", neap_json_str(row, "/phase"), message ? ": " : "",
                 message ? message : "");
    }
}

static void print_parent(const printer *p)
{
    const cJSON *parent = p->parent;
    cli_print(CLI_BOLD, "%s", label_of(p->arena, parent));
    cli_line(CLI_DIM, " (policy %s%s%s)", neap_json_str(parent, "/policy"),
             neap_json_true(parent, "/paused") ? ", paused" : "",
             neap_json_true(parent, "/deleting") ? ", being deleted" : "");
    if (neap_json_str(parent, "/dryRun/message"))
        cli_line(CLI_RED, "  The API server rejects this parent.");
    print_steps(p);
    print_restarts(parent);
    cli_forecast_print(neap_json_get(parent, "forecast"), "  ");
    print_waits(parent);
    print_operations(parent);
    if (neap_json_str(parent, "/degraded"))
        cli_block(CLI_RED, "  Degraded: ", neap_json_str(parent, "/degraded"));
    NEAP_JSON_EACH (event, neap_json_get(parent, "events"))
        cli_line(neap_json_is(event, "/type", "Warning") ? CLI_YELLOW : CLI_DIM, "  Event %s: %s",
                 neap_json_str(event, "/reason"), neap_json_str(event, "/message"));
    NEAP_JSON_EACH (line, neap_json_get(parent, "logs"))
        cli_block(CLI_DIM, "  Log: ", line->valuestring);
    cli_end();
}

static size_t figure(const cJSON *summary, const char *pointer)
{
    return (size_t)neap_json_int(summary, pointer, 0);
}

static void print_step_counts(const cJSON *summary)
{
    size_t steps = figure(summary, "/steps");
    cli_print(CLI_BOLD, "Plan: %zu step%s", steps, cli_plural(steps));
    const cJSON *verbs = neap_json_get(summary, "verbs");
    NEAP_JSON_EACH (verb, verbs) {
        cli_print(CLI_PLAIN, verb == verbs->child ? " (" : ", ");
        cli_print(look_of(verb->string)->style, "%s %s", verb->valuestring, verb->string);
        cli_print(CLI_PLAIN, verb->next ? "" : ")");
    }
    if (figure(summary, "/held"))
        cli_print(CLI_PLAIN, ", %zu of them later", figure(summary, "/held"));
    if (figure(summary, "/accepted") || figure(summary, "/rejected"))
        cli_print(CLI_PLAIN, "; dry runs: %zu accepted, %zu rejected", figure(summary, "/accepted"),
                  figure(summary, "/rejected"));
    cli_line(CLI_PLAIN, ".");
}

static void print_summary(const cJSON *summary)
{
    size_t parents = figure(summary, "/parents"), failed = figure(summary, "/failed");
    size_t pods = figure(summary, "/podsRestarted"), deleted = figure(summary, "/objectsDeleted");
    if (figure(summary, "/changed") || figure(summary, "/rejected"))
        print_step_counts(summary);
    else if (!failed)
        cli_line(CLI_GREEN, "No changes.");
    cli_print(CLI_BOLD, "Blast radius: ");
    cli_print(CLI_PLAIN, "%zu of %zu parent%s changed, ", figure(summary, "/changed"), parents,
              cli_plural(parents));
    cli_print(pods ? CLI_YELLOW : CLI_PLAIN, "%zu Pod%s restarted", pods, cli_plural(pods));
    cli_print(CLI_PLAIN, ", ");
    cli_print(deleted ? CLI_RED : CLI_PLAIN, "%zu object%s deleted", deleted, cli_plural(deleted));
    if (failed)
        cli_print(CLI_RED, "; %zu could not be planned", failed);
    cli_line(CLI_PLAIN, ".");
}

bool cli_report_has_news(const cJSON *parent)
{
    return neap_json_true(parent, "/changed") || neap_json_at(parent, "/dryRun/message") ||
           neap_json_get(parent, "waiting") || neap_json_get(parent, "degraded") ||
           neap_json_true(parent, "/paused") || neap_json_first(neap_json_get(parent, "logs")) ||
           neap_json_first(neap_json_get(parent, "events")) || neap_json_get(parent, "operations") ||
           neap_json_get(parent, "forecast");
}

void cli_report_print(const cJSON *report, bool brief, neap_arena *arena)
{
    NEAP_JSON_EACH (parent, neap_json_get(report, "parents"))
        if (cli_report_has_news(parent))
            print_parent(&(printer){arena, brief, parent});
    const cJSON *summary = neap_json_get(report, "summary");
    if (figure(summary, "/parents") == 0)
        cli_line(CLI_PLAIN, "No parents were found.");
    else if (figure(summary, "/failed") < figure(summary, "/parents"))
        print_summary(summary);
}

void cli_report_complain(const cJSON *report, const neap_preview *preview)
{
    neap_arena *arena = preview->workspace->arena;
    const preview_job *job = preview->jobs;
    NEAP_JSON_EACH (parent, neap_json_get(report, "parents")) {
        const char *label = preview_document_label(arena, &job++->parent);
        if (neap_json_str(parent, "/error"))
            cli_error("%s: %s", label, neap_json_str(parent, "/error"));
        if (neap_json_str(parent, "/dryRun/message"))
            cli_error("%s: %s", label, neap_json_str(parent, "/dryRun/message"));
        NEAP_JSON_EACH (step, neap_json_get(parent, "steps"))
            if (neap_json_str(step, "/dryRun/message"))
                cli_error("%s: %s", label, neap_json_str(step, "/dryRun/message"));
    }
}
