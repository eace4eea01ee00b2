#include "exploration.h"

#include "print.h"

#include <neap/text.h>
#include <neap/yaml.h>

static void print_failure(const cJSON *report, const cJSON *exploration, neap_arena *arena)
{
    NEAP_JSON_EACH (failure, neap_json_get(report, "failures"))
        cli_block(CLI_RED, "# ", neap_arena_printf(arena, "Failed: %s", failure->valuestring));
    cli_line(CLI_PLAIN,
             "# Story %d failed, and shrinks to this. Save it as story.yaml, and see its timeline with:",
             (int)neap_json_int(exploration, "/stories", 0));
    cli_line(CLI_BOLD, "#   %s", neap_json_str(exploration, "/replay"));
    neap_buf text = NEAP_BUF_INIT;
    neap_yaml_print(&text, neap_json_get(exploration, "scenario"));
    cli_block(CLI_PLAIN, "", neap_buf_finish(&text, arena));
}

static void print_reach(const cJSON *exploration, const char *sort, const char *title)
{
    const cJSON *missed = neap_json_get(neap_json_get(exploration, "missed"), sort);
    size_t reached = neap_json_count(neap_json_get(neap_json_get(exploration, "reached"), sort));
    size_t all = reached + neap_json_count(missed);
    if (all)
        cli_line(CLI_PLAIN, "Reached %zu of %zu %s%s", reached, all, title,
                 reached < all ? ". No story touched:" : ".");
    NEAP_JSON_EACH (name, missed)
        cli_line(CLI_DIM, "  %s", name->valuestring);
}

void cli_exploration_print(const cJSON *report, neap_arena *arena)
{
    const cJSON *exploration = neap_json_get(report, "exploration"),
                *gaps = neap_json_get(exploration, "unchecked");
    int stories = (int)neap_json_int(exploration, "/stories", 0);
    if (!neap_json_true(report, "/ok")) {
        print_failure(report, exploration, arena);
        return;
    }
    print_reach(exploration, "conditions", "member conditions");
    print_reach(exploration, "hooks", "hooks");
    print_reach(exploration, "waits", "waits");
    const char *count = neap_arena_printf(arena, "%d stor%s", stories, stories == 1 ? "y" : "ies");
    if (gaps->child)
        cli_line(CLI_YELLOW, "%s passed the checks that could be made.", count);
    else
        cli_line(CLI_GREEN, "No violation in %s.", count);
    NEAP_JSON_EACH (gap, gaps)
        cli_line(CLI_YELLOW, "Not checked: %s.", gap->valuestring);
}
