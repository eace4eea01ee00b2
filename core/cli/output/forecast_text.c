#include "forecast_text.h"

#include "print.h"

static const char *text_at(const cJSON *node, const char *pointer)
{
    const char *text = neap_json_str(node, pointer);
    return text ? text : "";
}

const char *cli_forecast_subject(const cJSON *step, neap_arena *arena)
{
    const char *kind = neap_json_is(step, "/kind", "Pod") ? "" : text_at(step, "/kind");
    const char *ns = text_at(step, "/namespace");
    return neap_arena_printf(arena, "%s%s%s%s%s%s", neap_json_is(step, "/verb", "act") ? "on " : "", kind,
                             *kind ? " " : "", ns, *ns ? "/" : "", text_at(step, "/name"));
}

static void print_heading(const cJSON *forecast, const char *indent)
{
    size_t restarts = (size_t)neap_json_int(forecast, "/restarts", 0);
    size_t deletions = (size_t)neap_json_int(forecast, "/deletions", 0);
    cli_print(CLI_BOLD, "%sForecast %s", indent, text_at(forecast, "/id"));
    cli_print(CLI_GREEN, "%s", neap_json_true(forecast, "/approved") ? " (approved)" : "");
    cli_print(CLI_PLAIN, ": %zu restart%s, ", restarts, cli_plural(restarts));
    cli_print(deletions ? CLI_RED : CLI_PLAIN, "%zu deletion%s", deletions, cli_plural(deletions));
    cli_line(CLI_YELLOW, "%s", neap_json_true(forecast, "/primaryMoves") ? ", the primary moves" : "");
}

static void print_step(const cJSON *step, size_t number, const char *indent)
{
    neap_arena arena = NEAP_ARENA_INIT;
    size_t pods = (size_t)neap_json_int(step, "/pods", 0);
    cli_print(CLI_DIM, "%s%3zu. ", indent, number);
    cli_print(CLI_PLAIN, "%s %s: %s", text_at(step, "/verb"), cli_forecast_subject(step, &arena),
              text_at(step, "/reason"));
    if (pods)
        cli_print(CLI_YELLOW, " [%zu Pod%s]", pods, cli_plural(pods));
    if (neap_json_true(step, "/primary"))
        cli_print(CLI_YELLOW, " [primary]");
    NEAP_JSON_EACH (claim, neap_json_get(step, "deletes"))
        cli_print(CLI_RED, "; deletes the claim %s", text_at(claim, ""));
    cli_end();
    neap_arena_release(&arena);
}

void cli_forecast_print(const cJSON *forecast, const char *indent)
{
    int64_t total = neap_json_int(forecast, "/total", 0), listed = 0;
    if (total <= 0)
        return;
    print_heading(forecast, indent);
    NEAP_JSON_EACH (step, neap_json_get(forecast, "steps"))
        print_step(step, (size_t)++listed, indent);
    if (total > listed)
        cli_line(CLI_DIM, "%s     and %lld more", indent, (long long)(total - listed));
    if (neap_json_str(forecast, "/waiting/message"))
        cli_line(CLI_BLUE, "%s%s: %s", indent, text_at(forecast, "/waiting/reason"),
                 text_at(forecast, "/waiting/message"));
}
