#include "timeline.h"

#include "forecast_text.h"
#include "print.h"

#include <neap/text.h>

#include <string.h>

enum {
    MAX_LANES = 24,
    MAX_LANES_WIDTH = 60,
    SHORT_NAME = 6,
    LONG_RUN = 8,
    NAMED_KINDS = 4,
    MAX_SUBJECT_WIDTH = 44
};

typedef struct lane {
    const char *ns, *name, *label;
    const char *state, *role;
} lane;

/* One step's part of the timeline. */
typedef struct section {
    neap_arena *arena;
    const cJSON *step, *first, *end;
    bool all;
    lane lanes[MAX_LANES + 1];
    size_t lane_count;
    int subject_width;
} section;

typedef struct glyph {
    const char *state, *text;
    cli_style style;
} glyph;

static bool leads(const char *role)
{
    return neap_same(role, "primary") || neap_same(role, "leader");
}

static glyph glyph_of(const lane *pod)
{
    static const glyph glyphs[] = {
        {"ready", "●", CLI_GREEN},     {"running", "○", CLI_YELLOW},  {"pending", "○", CLI_YELLOW},
        {"terminating", "▽", CLI_RED}, {"stuck", "×", CLI_RED},       {"failed", "×", CLI_RED},
        {"succeeded", "✓", CLI_GREEN}, {"unreachable", "×", CLI_RED},
    };
    if (leads(pod->role) && (neap_same(pod->state, "ready") || neap_same(pod->state, "running")))
        return (glyph){pod->state, "★", CLI_CYAN};
    for (size_t i = 0; i < NEAP_COUNT(glyphs); i++) {
        if (neap_same(pod->state, glyphs[i].state))
            return glyphs[i];
    }
    return (glyph){"gone", " ", CLI_PLAIN};
}

static lane *find_lane(section *part, const char *ns, const char *name)
{
    for (size_t i = 0; i < part->lane_count; i++) {
        if (neap_same(part->lanes[i].name, name) && neap_same(part->lanes[i].ns, ns))
            return &part->lanes[i];
    }
    return NULL;
}

static void add_lane(section *part, lane pod)
{
    if (part->lane_count > MAX_LANES || find_lane(part, pod.ns, pod.name))
        return;
    size_t at = part->lane_count++;
    for (; at > 0 && strverscmp(part->lanes[at - 1].name, pod.name) > 0; at--)
        part->lanes[at] = part->lanes[at - 1];
    part->lanes[at] = pod;
}

/* Long names lose the words that they all start with. Lanes that would not fit are not drawn. */
static void label_lanes(section *part)
{
    size_t shared = part->lane_count ? strlen(part->lanes[0].name) : 0, longest = 0, width = 0;
    for (size_t i = 0; i < part->lane_count; i++) {
        const char *name = part->lanes[i].name;
        while (shared && (strncmp(name, part->lanes[0].name, shared) != 0 || name[shared - 1] != '-'))
            shared--;
        longest = strlen(name) > longest ? strlen(name) : longest;
    }
    for (size_t i = 0; i < part->lane_count; i++) {
        part->lanes[i].label = part->lanes[i].name + (longest > SHORT_NAME && shared ? shared - 1 : 0);
        width += strlen(part->lanes[i].label) + 1;
    }
    if (part->lane_count > MAX_LANES || width > MAX_LANES_WIDTH)
        part->lane_count = 0;
}

/* `before` holds the Pods at the step's start; without it, only Pods that the step touches get a lane. */
static void lay_lanes(section *part, const cJSON *before, bool bystanders)
{
    part->lane_count = 0;
    NEAP_JSON_EACH (pod, bystanders ? before : NULL)
        add_lane(part, (lane){neap_json_str(pod, "/namespace"), pod->string});
    for (const cJSON *entry = part->first; entry != part->end; entry = entry->next) {
        if (neap_json_str(entry, "/state"))
            add_lane(part, (lane){neap_json_str(entry, "/namespace"), neap_json_str(entry, "/name")});
    }
    NEAP_JSON_EACH (pod, before) {
        lane *found = find_lane(part, neap_json_str(pod, "/namespace"), pod->string);
        if (found)
            *found = (lane){found->ns, found->name, NULL, neap_json_str(pod, "/state"),
                            neap_json_str(pod, "/role")};
    }
    label_lanes(part);
}

bool cli_timeline_shows(const cJSON *entry, bool all)
{
    if (all || neap_json_get(entry, "error"))
        return all || !neap_json_true(entry, "/conflict");
    if (neap_json_is(entry, "/kind", "ControllerRevision"))
        return false;
    if (neap_json_is(entry, "/actor", "app"))
        return leads(neap_json_str(entry, "/role"));
    if (neap_json_is(entry, "/actor", "user"))
        return !neap_json_is(entry, "/verb", "apply") && !neap_json_is(entry, "/verb", "patch");
    return !neap_json_is(entry, "/verb", "started") && !neap_json_is(entry, "/verb", "annotate");
}

static const char *subject_of(const section *part, const cJSON *entry)
{
    const char *verb = neap_json_str(entry, "/verb"), *kind = neap_json_str(entry, "/kind");
    return kind ? neap_arena_printf(part->arena, "%s %s/%s", verb, kind, neap_json_str(entry, "/name"))
                : verb;
}

static bool repeats(const cJSON *entry, const cJSON *next)
{
    static const char *const keys[] = {"actor", "verb", "kind", "namespace", "name", "reason", "error"};
    for (size_t i = 0; i < NEAP_COUNT(keys); i++) {
        if (!neap_json_equal(neap_json_get(entry, keys[i]), neap_json_get(next, keys[i])))
            return false;
    }
    return true;
}

static cli_style style_of(const cJSON *entry)
{
    if (neap_json_is(entry, "/actor", "fault"))
        return CLI_MAGENTA;
    if (neap_json_is(entry, "/actor", "cluster"))
        return CLI_DIM;
    bool removes = neap_json_is(entry, "/verb", "evict") || neap_json_is(entry, "/verb", "delete") ||
                   neap_json_is(entry, "/verb", "prune") || neap_json_is(entry, "/verb", "recreate");
    return removes ? CLI_RED : CLI_PLAIN;
}

static void print_margin(const section *part, const cJSON *entry)
{
    cli_print(CLI_DIM, "%7.1fs  ",
              neap_json_get(entry, "at")->valuedouble - neap_json_get(part->step, "at")->valuedouble);
    for (size_t i = 0; i < part->lane_count; i++) {
        glyph mark = glyph_of(&part->lanes[i]);
        cli_print(CLI_PLAIN, "%*s", (int)strlen(part->lanes[i].label) - 1, "");
        cli_print(mark.style, "%s%s", mark.text, i + 1 < part->lane_count ? " " : "  ");
    }
    cli_print(CLI_DIM, "%-8s", neap_json_str(entry, "/actor"));
}

static void print_entry(const section *part, const cJSON *entry, int times)
{
    const char *reason = neap_json_str(entry, "/reason"), *error = neap_json_str(entry, "/error");
    print_margin(part, entry);
    cli_print(style_of(entry), "%-*s", reason ? part->subject_width : 0, subject_of(part, entry));
    if (reason)
        cli_print(CLI_DIM, "  %s", reason);
    if (error)
        cli_print(CLI_RED, "  failed: %s", error);
    if (times > 1)
        cli_print(CLI_DIM, " (%d times)", times);
    cli_end();
}

static bool is_plain_creation(const cJSON *entry)
{
    return neap_json_is(entry, "/actor", "neap") && neap_json_is(entry, "/verb", "create") &&
           !neap_json_is(entry, "/kind", "Pod") && !neap_json_get(entry, "error");
}

/* The last of a long run of creations that starts at `first`, or NULL. */
static const cJSON *end_of_creations(const section *part, const cJSON *first)
{
    const cJSON *last = NULL;
    int count = 0;
    for (const cJSON *entry = first; entry != part->end && is_plain_creation(entry); entry = entry->next) {
        last = entry;
        count++;
    }
    return count >= LONG_RUN && !part->all ? last : NULL;
}

static void print_creations(const section *part, const cJSON *first, const cJSON *last)
{
    cJSON *kinds = neap_json_array(part->arena);
    int count = 0, named = 0;
    for (const cJSON *entry = first; entry != last->next; entry = entry->next, count++) {
        if (!neap_json_contains(kinds, neap_json_str(entry, "/kind")))
            neap_json_push(kinds, neap_json_copy(part->arena, neap_json_get(entry, "kind")));
    }
    print_margin(part, first);
    cli_print(CLI_PLAIN, "%-*s ", part->subject_width,
              neap_arena_printf(part->arena, "create %d objects", count));
    for (const cJSON *kind = kinds->child; kind && named <= NAMED_KINDS; kind = kind->next, named++)
        cli_print(CLI_DIM, "%s %s", named ? "," : "", named < NAMED_KINDS ? kind->valuestring : "...");
    cli_end();
}

static void measure_subjects(section *part)
{
    for (const cJSON *entry = part->first; entry != part->end; entry = entry->next) {
        const cJSON *last = end_of_creations(part, entry);
        int width = (int)strlen(last ? "create 10 objects" : subject_of(part, entry));
        if (cli_timeline_shows(entry, part->all) && neap_json_get(entry, "reason") &&
            width > part->subject_width && width <= MAX_SUBJECT_WIDTH)
            part->subject_width = width;
        entry = last ? last : entry;
    }
}

static void follow_pod(section *part, const cJSON *entry)
{
    lane *pod = find_lane(part, neap_json_str(entry, "/namespace"), neap_json_str(entry, "/name"));
    if (pod && neap_json_get(entry, "state")) {
        pod->state = neap_json_str(entry, "/state");
        pod->role = neap_json_str(entry, "/role");
    }
}

static void print_entries(section *part)
{
    for (const cJSON *entry = part->first; entry != part->end; entry = entry->next) {
        const cJSON *first = entry, *last = end_of_creations(part, entry);
        if (last) {
            print_creations(part, first, last);
            entry = last;
            continue;
        }
        int times = 1;
        for (; !part->all && entry->next != part->end && repeats(first, entry->next); times++)
            entry = entry->next;
        follow_pod(part, entry);
        if (cli_timeline_shows(first, part->all))
            print_entry(part, first, times);
    }
}

static void print_outcome(const section *part)
{
    const cJSON *step = part->step;
    size_t writes = (size_t)neap_json_int(step, "/writes", 0),
           disrupted = neap_json_count(neap_json_get(step, "disrupted"));
    bool ready = neap_json_true(step, "/ready");
    cli_print(ready ? CLI_GREEN : CLI_YELLOW, "   %s after %.1fs", ready ? "Ready" : "Not ready",
              neap_json_get(step, "took")->valuedouble);
    cli_print(CLI_PLAIN, ": %zu write%s, %zu Pod%s disrupted", writes, cli_plural(writes), disrupted,
              cli_plural(disrupted));
    if (neap_json_first(neap_json_get(step, "evicted")))
        cli_print(CLI_PLAIN, ", %zu evicted by others", neap_json_count(neap_json_get(step, "evicted")));
    NEAP_JSON_EACH (primary, neap_json_count(neap_json_get(step, "primaries")) == 1
                                 ? neap_json_get(step, "primaries")
                                 : NULL)
        cli_print(CLI_PLAIN, ", primary %s", primary->valuestring);
    cli_end();
    if (!ready)
        cli_block(CLI_YELLOW, "   ", neap_json_str(step, "/waiting"));
    const char *degraded = neap_json_str(step, "/degraded");
    if (!ready && degraded && !neap_same(degraded, neap_json_str(step, "/waiting")))
        cli_block(CLI_RED, "   ", neap_arena_printf(part->arena, "Degraded: %s", degraded));
    NEAP_JSON_EACH (forecast, neap_json_get(step, "forecasts"))
        if (neap_json_get(forecast, "waiting"))
            cli_forecast_print(forecast, "   ");
    NEAP_JSON_EACH (drain, neap_json_get(step, "drains")) {
        if (!neap_json_true(drain, "/done"))
            cli_block(CLI_YELLOW, "   ",
                      neap_arena_printf(part->arena, "The drain of %s waits: %s",
                                        neap_json_str(drain, "/node"), neap_json_str(drain, "/waiting")));
    }
    cli_end();
}

static void print_section(section *part, int number, const cJSON *pods_before)
{
    cli_line(CLI_BOLD, "%d. %s", number, neap_json_str(part->step, "/title"));
    lay_lanes(part, pods_before, true);
    if (!part->lane_count)
        lay_lanes(part, pods_before, false);
    if (part->lane_count && part->first != part->end) {
        for (size_t i = 0; i < part->lane_count; i++)
            cli_print(CLI_DIM, "%*s%s", i ? 1 : 10, "", part->lanes[i].label);
        cli_end();
    }
    measure_subjects(part);
    print_entries(part);
    print_outcome(part);
}

void cli_timeline_print(const cJSON *report, bool all, neap_arena *arena)
{
    const cJSON *entry = neap_json_at(report, "/timeline/0"), *pods = neap_json_get(report, "pods");
    int number = 0;
    bool lanes = false;
    NEAP_JSON_EACH (step, neap_json_get(report, "steps")) {
        section part = {arena, step, entry, .all = all};
        for (number++; entry && neap_json_int(entry, "/step", 0) == number;)
            entry = entry->next;
        part.end = entry;
        print_section(&part, number, pods);
        lanes |= part.lane_count > 0;
        pods = neap_json_get(step, "pods");
    }
    if (lanes)
        cli_line(CLI_DIM, "★ primary  ● ready  ○ starting  ▽ terminating  × failing  ✓ done");
}
