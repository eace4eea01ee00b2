#include "status_report.h"

#include "forecast_text.h"
#include "print.h"

#include <neap/text.h>

#include <string.h>

enum {
    SHORT_REVISION = 10
};

static const char *text_at(const cJSON *node, const char *pointer)
{
    const char *text = neap_json_str(node, pointer);
    return text ? text : "";
}

static int widest(const cJSON *entries, const char *pointer)
{
    size_t width = 0;
    NEAP_JSON_EACH (entry, entries)
        if (strlen(text_at(entry, pointer)) > width)
            width = strlen(text_at(entry, pointer));
    return (int)width;
}

static void print_health(const cJSON *member)
{
    const cJSON *healthy = neap_json_get(member, "healthy");
    const char *condition = text_at(member, "/condition");
    if (neap_same(condition, "serving") && !cJSON_IsTrue(healthy))
        cli_print(CLI_YELLOW, "  serving");
    else if (*condition && !neap_same(condition, "serving"))
        cli_print(neap_same(condition, "starting") ? CLI_YELLOW : CLI_RED, "  %s", condition);
    else if (cJSON_IsBool(healthy))
        cli_print(cJSON_IsTrue(healthy) ? CLI_GREEN : CLI_RED,
                  cJSON_IsTrue(healthy) ? "  healthy" : "  unhealthy");
    else
        cli_print(CLI_YELLOW, "  health unknown");
}

/* What follows the condition in a note such as "is stranded on node-1", or NULL if the note says something
 * else. */
static const char *rest_of_note(const cJSON *member)
{
    const char *condition = text_at(member, "/condition"), *note = text_at(member, "/note");
    if (!*condition || !neap_has_prefix(note, "is ") || !neap_has_prefix(note + strlen("is "), condition))
        return NULL;
    return note + strlen("is ") + strlen(condition);
}

static void print_lacks(const cJSON *names)
{
    NEAP_JSON_EACH (name, names)
        cli_print(CLI_DIM, "%s%s", name == names->child ? " (until it restarts, it lacks " : ", ",
                  text_at(name, ""));
    if (neap_json_first(names))
        cli_print(CLI_DIM, ")");
}

static void print_members(const cJSON *members, const char *trunk)
{
    int names = widest(members, "/name"), roles = widest(members, "/role"),
        revisions = widest(members, "/revision"), nodes = widest(members, "/node");
    NEAP_JSON_EACH (member, members) {
        const char *phase = text_at(member, "/phase");
        cli_print(CLI_DIM, "%s%s", trunk, member->next ? "├─ " : "└─ ");
        cli_print(CLI_PLAIN, "%-*s", names, text_at(member, "/name"));
        if (roles)
            cli_print(CLI_CYAN, "  %-*s", roles, text_at(member, "/role"));
        if (revisions)
            cli_print(CLI_DIM, "  %-*.*s", revisions < SHORT_REVISION ? revisions : SHORT_REVISION,
                      SHORT_REVISION, text_at(member, "/revision"));
        if (nodes)
            cli_print(CLI_DIM, "  %-*s", nodes, text_at(member, "/node"));
        print_health(member);
        if (rest_of_note(member))
            cli_print(CLI_PLAIN, "%s", rest_of_note(member));
        if (neap_json_true(member, "/draining"))
            cli_print(CLI_YELLOW, ", its node is draining");
        if (cJSON_IsFalse(neap_json_get(member, "current")))
            cli_print(CLI_YELLOW, ", outdated");
        if (*phase && !neap_same(phase, "active"))
            cli_print(CLI_YELLOW, ", %s", phase);
        if (*text_at(member, "/note") && !rest_of_note(member))
            cli_print(CLI_PLAIN, ": %s", text_at(member, "/note"));
        print_lacks(neap_json_get(member, "lacks"));
        cli_end();
    }
}

/* One that is ready with nothing to show is mostly a feature that is off, and "ready" would mislead. */
static const cJSON *next_to_show(const cJSON *component)
{
    while (neap_json_true(component, "/empty") && neap_json_true(component, "/ready") &&
           !neap_json_get(component, "members"))
        component = component->next;
    return component;
}

static void print_components(const cJSON *components)
{
    int names = widest(components, "/name");
    const cJSON *next = NULL;
    for (const cJSON *component = next_to_show(neap_json_first(components)); component; component = next) {
        next = next_to_show(component->next);
        cli_print(CLI_DIM, next ? "├─ " : "└─ ");
        cli_print(CLI_BOLD, "%-*s", names, text_at(component, "/name"));
        if (neap_json_true(component, "/ready"))
            cli_print(CLI_GREEN, "  ready");
        else if (neap_json_true(component, "/held"))
            cli_print(CLI_BLUE, "  held");
        else
            cli_print(CLI_YELLOW, "  waiting");
        if (*text_at(component, "/summary/budget"))
            cli_print(CLI_DIM, " (budget %s)", text_at(component, "/summary/budget"));
        if (*text_at(component, "/waiting"))
            cli_print(CLI_PLAIN, ": %s", text_at(component, "/waiting"));
        cli_end();
        print_members(neap_json_get(component, "members"), next ? "│  " : "   ");
    }
}

static void print_operations(const cJSON *operations)
{
    NEAP_JSON_EACH (row, neap_json_get(operations, "running"))
        cli_line(CLI_YELLOW, "Running: %s (Operation %s), since %s", text_at(row, "/operation"),
                 text_at(row, "/name"), text_at(row, "/startedAt"));
    NEAP_JSON_EACH (schedule, neap_json_get(operations, "schedules"))
        cli_line(CLI_DIM, "Schedule %s (%s): next at %s", schedule->string ? schedule->string : "",
                 text_at(schedule, "/line"), text_at(schedule, "/next"));
    if (*text_at(operations, "/unavailable"))
        cli_line(CLI_YELLOW, "No operation can run: %s", text_at(operations, "/unavailable"));
}

static void print_policy(const cJSON *policy)
{
    cli_line(CLI_DIM, "Policy %s, revision %s", text_at(policy, "/name"), text_at(policy, "/revision"));
    print_components(neap_json_get(policy, "components"));
    print_operations(neap_json_get(policy, "operations"));
    const cJSON *step = neap_json_get(policy, "step");
    const char *kind = text_at(step, "/kind"), *slash = strrchr(kind, '/');
    if (step)
        cli_line(CLI_YELLOW, "Under way: %s %s %s: %s", text_at(step, "/verb"), slash ? slash + 1 : kind,
                 text_at(step, "/name"), text_at(step, "/reason"));
    cli_forecast_print(neap_json_get(policy, "forecast"), "");
}

static bool is_outage(const cJSON *condition)
{
    return neap_json_is(condition, "/type", "Available") && neap_json_is(condition, "/status", "False");
}

static void print_own_conditions(const cJSON *conditions)
{
    NEAP_JSON_EACH (condition, conditions) {
        const char *type = text_at(condition, "/type"), *message = text_at(condition, "/message");
        const char *since = is_outage(condition) ? text_at(condition, "/lastTransitionTime") : "";
        bool usual = neap_same(type, "UpToDate") && neap_json_is(condition, "/status", "True") && !*message;
        if (!usual && !neap_same(type, "Ready") && !neap_same(type, "Progressing") &&
            !neap_same(type, "Degraded"))
            cli_line(is_outage(condition) ? CLI_RED : CLI_PLAIN, "%s is %s (%s%s%s)%s%s", type,
                     text_at(condition, "/status"), text_at(condition, "/reason"), *since ? ", since " : "",
                     since, *message ? ": " : "", message);
    }
}

static void print_heading(const cJSON *report, neap_arena *arena)
{
    const char *status = text_at(report, "/status"), *ns = text_at(report, "/namespace");
    const char *message = text_at(report, "/message"), *name = text_at(report, "/name");
    cli_style style = neap_same(status, "Healthy")    ? CLI_GREEN
                      : neap_same(status, "Degraded") ? CLI_RED
                                                      : CLI_YELLOW;
    cli_print(CLI_BOLD, "%s%s%s%s%s: ", text_at(report, "/kind"), *name ? " " : "", ns, *ns ? "/" : "", name);
    cli_print(style, "%s", status);
    NEAP_JSON_EACH (condition, neap_json_get(report, "conditions"))
        if (is_outage(condition) && neap_json_first(neap_json_get(report, "policies")))
            cli_print(CLI_RED, ", unavailable");
    if (neap_json_true(report, "/paused"))
        cli_print(CLI_BLUE, ", paused");
    bool told_below = neap_json_get(report, "error") && strstr(message, text_at(report, "/error/message"));
    if (*message && !told_below)
        cli_print(CLI_PLAIN, " (%s)", neap_arena_strndup(arena, message, strcspn(message, "\n")));
    cli_end();
}

void cli_status_print(const cJSON *report, neap_arena *arena)
{
    print_heading(report, arena);
    const cJSON *policies = neap_json_get(report, "policies"), *error = neap_json_get(report, "error");
    NEAP_JSON_EACH (policy, policies)
        print_policy(policy);
    if (neap_json_first(policies))
        print_own_conditions(neap_json_get(report, "conditions"));
    if (error) {
        const char *since = text_at(error, "/since");
        cli_line(CLI_RED, "Last error (%s%s%s):", text_at(error, "/reason"), *since ? ", since " : "", since);
        cli_block(CLI_PLAIN, "  ", text_at(error, "/message"));
    }
}
