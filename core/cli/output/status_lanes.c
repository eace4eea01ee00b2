#include "status_lanes.h"

#include "print.h"
#include "status_report.h"

#include <neap/text.h>

#include <string.h>
#include <time.h>

enum {
    MAX_WIDTH = 48 /* of the lanes with their names; beyond it they go without */
};

typedef struct glyph {
    const char *text;
    cli_style style;
} glyph;

typedef struct line {
    const cJSON *members;
    bool named;
    neap_arena *arena;
} line;

static const char *text_at(const cJSON *node, const char *pointer)
{
    const char *text = neap_json_str(node, pointer);
    return text ? text : "";
}

/* A policy that reports its own members may give only `healthy`. */
static const char *condition_of(const cJSON *member)
{
    const cJSON *healthy = neap_json_get(member, "healthy");
    if (neap_json_str(member, "/condition"))
        return neap_json_str(member, "/condition");
    return cJSON_IsTrue(healthy) ? "serving" : cJSON_IsFalse(healthy) ? "failing" : "of unknown health";
}

static glyph glyph_of(const cJSON *member)
{
    const char *condition = condition_of(member);
    bool outdated = cJSON_IsFalse(neap_json_get(member, "current"));
    if (neap_same(condition, "serving") && cli_member_is_primary(member))
        return (glyph){outdated ? "☆" : "★", CLI_CYAN};
    if (neap_same(condition, "serving"))
        return outdated ? (glyph){"◐", CLI_YELLOW} : (glyph){"●", CLI_GREEN};
    if (neap_same(condition, "starting"))
        return (glyph){"○", CLI_YELLOW};
    if (neap_same(condition, "gone"))
        return (glyph){"·", CLI_DIM};
    return (glyph){neap_same(condition, "terminating") ? "▽" : "×", CLI_RED};
}

void cli_lanes_print_legend(void)
{
    cli_line(CLI_DIM,
             "★ primary  ● serving  ☆ ◐ the same, outdated  ○ starting  ▽ terminating  · gone  × failing");
}

const char *cli_lanes_text(const cJSON *report, neap_arena *arena)
{
    neap_buf text = NEAP_BUF_INIT;
    NEAP_JSON_EACH (member, cli_status_members(report, arena))
        neap_buf_puts(&text, glyph_of(member).text);
    return neap_buf_finish(&text, arena);
}

const char *cli_clock_text(neap_arena *arena)
{
    char text[16];
    struct tm local;
    time_t now = time(NULL);
    (void)strftime(text, sizeof text, "%H:%M:%S", localtime_r(&now, &local));
    return neap_arena_strdup(arena, text);
}

static const char *names_of(const cJSON *members, neap_arena *arena)
{
    neap_buf names = NEAP_BUF_INIT;
    NEAP_JSON_EACH (member, members)
        neap_buf_printf(&names, " %s", text_at(member, "/name"));
    return neap_buf_finish(&names, arena);
}

static void print_line(const line *l, cli_style style, const char *text)
{
    cli_print(CLI_DIM, "%s ", cli_clock_text(l->arena));
    NEAP_JSON_EACH (member, l->members) {
        cli_print(CLI_PLAIN, "%*s", l->named ? (int)strlen(text_at(member, "/name")) : 0, "");
        cli_print(glyph_of(member).style, "%s", glyph_of(member).text);
    }
    cli_line(style, "  %.*s", (int)strcspn(text, "\n"), text);
}

static const char *describe_member(const cJSON *member, neap_arena *arena)
{
    const char *role = text_at(member, "/role"), *phase = text_at(member, "/phase");
    bool usual = !*phase || neap_same(phase, "active");
    return neap_arena_printf(arena, "%s is %s%s%s%s%s%s", text_at(member, "/name"), condition_of(member),
                             *role ? " as " : "", role, usual ? "" : ", ", usual ? "" : phase,
                             cJSON_IsFalse(neap_json_get(member, "current")) ? ", outdated" : "");
}

static const cJSON *find_member(const cJSON *members, const cJSON *like)
{
    NEAP_JSON_EACH (member, members)
        if (neap_json_is(member, "/name", text_at(like, "/name")))
            return member;
    return NULL;
}

/* An edit makes all members outdated at once, which is one piece of news. */
static void print_members(const line *l, const cJSON *earlier)
{
    size_t outdated = 0;
    NEAP_JSON_EACH (member, l->members) {
        cJSON *was = neap_json_copy(l->arena, find_member(earlier, member));
        if (neap_json_true(was, "/current") && cJSON_IsFalse(neap_json_get(member, "current"))) {
            outdated++;
            neap_json_set(l->arena, was, "current", neap_json_bool(l->arena, false));
        }
        if (!was || !neap_same(describe_member(was, l->arena), describe_member(member, l->arena)))
            print_line(l, CLI_PLAIN, describe_member(member, l->arena));
    }
    if (outdated)
        print_line(
            l, CLI_PLAIN,
            neap_arena_printf(l->arena, "%zu member%s outdated", outdated, outdated == 1 ? " is" : "s are"));
    NEAP_JSON_EACH (member, earlier)
        if (!find_member(l->members, member))
            print_line(l, CLI_PLAIN, neap_arena_printf(l->arena, "%s has left", text_at(member, "/name")));
}

static const char *step_of(const cJSON *report, neap_arena *arena)
{
    NEAP_JSON_EACH (policy, neap_json_get(report, "policies"))
        if (neap_json_get(policy, "step"))
            return neap_arena_printf(arena, "%s %s: %s", text_at(policy, "/step/verb"),
                                     text_at(policy, "/step/name"), text_at(policy, "/step/reason"));
    return "";
}

static const char *standing_of(const cJSON *report, neap_arena *arena)
{
    const char *waiting = text_at(report, "/waiting");
    return neap_arena_printf(arena, "%s%s%s", cli_status_health(report).text, *waiting ? ": " : "", waiting);
}

void cli_lanes_print_change(const cJSON *before, const cJSON *after, neap_arena *arena)
{
    const cJSON *earlier = cli_status_members(before, arena), *members = cli_status_members(after, arena);
    const char *names = names_of(members, arena), *step = step_of(after, arena);
    line l = {members, strlen(names) <= MAX_WIDTH, arena};
    if (!before && *names)
        cli_lanes_print_legend();
    if (*names && !neap_same(names, names_of(earlier, arena))) {
        if (l.named)
            cli_line(CLI_DIM, "%9s%s", "", names);
        else
            cli_line(CLI_DIM, "%9s%s to %s", "", text_at(members->child, "/name"),
                     text_at(members->child->prev, "/name"));
    }
    if (before)
        print_members(&l, earlier);
    if (*step && !neap_same(step, step_of(before, arena)))
        print_line(&l, CLI_RED, step);
    if (!before || !neap_same(standing_of(before, arena), standing_of(after, arena)))
        print_line(&l, cli_status_health(after).style, standing_of(after, arena));
}
