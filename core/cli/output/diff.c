#include "diff.h"

#include "print.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <string.h>

enum {
    CONTEXT = 1,
    MAX_EDITS = 2000, /* beyond it, all between the first and the last change counts as replaced */
};

typedef struct text {
    char **lines;
    bool *changed;
    long count;
} text;

typedef struct row {
    char mark;
    const char *line;
    bool shown;
} row;

static text text_of(const cJSON *node, neap_arena *arena)
{
    neap_buf yaml = NEAP_BUF_INIT;
    if (neap_json_first(node))
        neap_yaml_print(&yaml, node);
    char *next = neap_buf_finish(&yaml, arena);
    size_t most = 1;
    for (const char *c = next; *c; c++)
        most += *c == '\n';
    text t = {NEAP_NEW(arena, char *, most), NEAP_NEW(arena, bool, most)};
    while (next && *next)
        t.lines[t.count++] = strsep(&next, "\n");
    return t;
}

static text slice(text t, long from, long to)
{
    return (text){t.lines + from, t.changed + from, to - from};
}

/* Whether the furthest path on diagonal `k` after `edits` edits ends by adding a line, not by removing one.
 */
static bool comes_by_adding(const long *previous, long k, long edits)
{
    return k == -edits || (k != edits && previous[k - 1] < previous[k + 1]);
}

static void mark_path(text a, text b, long *const *reach, long edits)
{
    for (long k = a.count - b.count; edits > 0; edits--) {
        const long *previous = reach[edits - 1];
        if (comes_by_adding(previous, k, edits)) {
            k++;
            b.changed[previous[k] - k] = true;
        } else {
            k--;
            a.changed[previous[k]] = true;
        }
    }
}

/* Myers' algorithm: reach[edits][k] is how far into `a` so many edits get on the diagonal x - y = k. */
static bool mark_shortest_edit(text a, text b, neap_arena *arena)
{
    long **reach = NEAP_NEW(arena, long *, MAX_EDITS + 1);
    for (long edits = 0; edits <= MAX_EDITS; edits++) {
        reach[edits] = NEAP_NEW(arena, long, (size_t)(2 * edits + 1)) + edits;
        for (long k = -edits; k <= edits; k += 2) {
            long x = 0;
            if (edits > 0)
                x = comes_by_adding(reach[edits - 1], k, edits) ? reach[edits - 1][k + 1]
                                                                : reach[edits - 1][k - 1] + 1;
            while (x < a.count && x - k < b.count && strcmp(a.lines[x], b.lines[x - k]) == 0)
                x++;
            reach[edits][k] = x;
            if (k == a.count - b.count && x >= a.count) {
                mark_path(a, b, reach, edits);
                return true;
            }
        }
    }
    return false;
}

static void mark_changes(text a, text b, neap_arena *arena)
{
    long head = 0, tail = 0, shorter = a.count < b.count ? a.count : b.count;
    while (head < shorter && strcmp(a.lines[head], b.lines[head]) == 0)
        head++;
    while (head + tail < shorter && strcmp(a.lines[a.count - 1 - tail], b.lines[b.count - 1 - tail]) == 0)
        tail++;
    a = slice(a, head, a.count - tail);
    b = slice(b, head, b.count - tail);
    if (a.count > 0 && b.count > 0 && mark_shortest_edit(a, b, arena))
        return;
    memset(a.changed, true, (size_t)a.count);
    memset(b.changed, true, (size_t)b.count);
}

static long interleave(row *rows, text a, text b)
{
    long count = 0;
    for (long i = 0, j = 0; i < a.count || j < b.count;) {
        if (i < a.count && a.changed[i]) {
            rows[count++] = (row){'-', a.lines[i++]};
        } else if (b.changed[j]) {
            rows[count++] = (row){'+', b.lines[j++]};
        } else {
            rows[count++] = (row){' ', b.lines[j++]};
            i++;
        }
    }
    return count;
}

/* The dash of a list's item counts as half a level, since the list may stand in its key's column. */
static size_t depth_of(const char *line)
{
    size_t spaces = strspn(line, " ");
    return 2 * spaces + neap_has_prefix(line + spaces, "- ");
}

static bool is_blank(const char *line)
{
    return !line[strspn(line, " ")];
}

/* A neighbour is context unless it is only a key, or belongs to something else. */
static void show_context(row *rows, long count, long changed)
{
    size_t depth = depth_of(rows[changed].line);
    for (long i = changed - CONTEXT; i <= changed + CONTEXT; i++) {
        if (i < 0 || i >= count)
            continue;
        const char *line = rows[i].line;
        rows[i].shown |= i == changed || (depth_of(line) >= depth && *line && line[strlen(line) - 1] != ':');
    }
}

/* Going upwards, a line encloses the changes below it if it is less deep than all that lies between. */
static void show_changes(row *rows, long count)
{
    size_t depth = 0;
    for (long i = count - 1; i >= 0; i--) {
        bool changed = rows[i].mark != ' ';
        if (changed)
            show_context(rows, count, i);
        if (is_blank(rows[i].line)) {
            depth = changed ? SIZE_MAX : depth;
        } else if (changed || depth_of(rows[i].line) < depth) {
            rows[i].shown = true;
            depth = depth_of(rows[i].line);
        }
    }
}

/* "- name: x", or a field `name` beside the other fields of a list's item, says which item it is. */
static void show_item_names(row *rows, long count)
{
    for (long i = 0; i < count; i++) {
        size_t depth = depth_of(rows[i].line);
        if (!rows[i].shown || depth % 2 == 0)
            continue;
        size_t column = depth / 2 + 2;
        for (long j = i + 1; j < count && (depth_of(rows[j].line) > depth || !*rows[j].line); j++)
            if (depth_of(rows[j].line) == 2 * column && neap_has_prefix(rows[j].line + column, "name: "))
                rows[j].shown = true;
    }
}

/* The heading of a step has said which object it is. */
static cJSON *without_identity(const cJSON *side, neap_arena *arena)
{
    cJSON *copy = neap_json_copy(arena, side);
    cJSON *metadata = neap_json_get(copy, "metadata");
    neap_json_remove(copy, "apiVersion");
    neap_json_remove(copy, "kind");
    neap_json_remove(metadata, "name");
    neap_json_remove(metadata, "namespace");
    if (!neap_json_first(metadata))
        neap_json_remove(copy, "metadata");
    return copy;
}

const char *cli_diff_of_sides(const cJSON *entry, neap_arena *result)
{
    neap_arena arena = NEAP_ARENA_INIT;
    neap_buf out = NEAP_BUF_INIT;
    const cJSON *before = without_identity(neap_json_get(entry, "before"), &arena),
                *after = without_identity(neap_json_get(entry, "after"), &arena);
    text a = text_of(before, &arena), b = text_of(after, &arena);
    row *rows = NEAP_NEW(&arena, row, (size_t)(a.count + b.count + 1));
    mark_changes(a, b, &arena);
    long count = interleave(rows, a, b);
    show_changes(rows, count);
    show_item_names(rows, count);
    const char *last = NULL;
    for (long i = 0; i < count; i++) {
        if (!rows[i].shown)
            continue;
        size_t depth = depth_of(rows[i].line);
        if (last && !rows[i - 1].shown && depth_of(last) == depth)
            neap_buf_printf(&out, "  %*s...\n", (int)(depth / 2), "");
        last = rows[i].line;
        neap_buf_printf(&out, "%c%s%s\n", rows[i].mark, *rows[i].line ? " " : "", rows[i].line);
    }
    neap_arena_release(&arena);
    return neap_buf_finish(&out, result);
}

void cli_diff_print(const cJSON *entry, int indent)
{
    neap_arena arena = NEAP_ARENA_INIT;
    for (const char *line = cli_diff_of_sides(entry, &arena), *end; (end = strchr(line, '\n'));
         line = end + 1)
        cli_line(*line == ' '   ? CLI_DIM
                 : *line == '+' ? CLI_GREEN
                                : CLI_RED,
                 "%*s%.*s", indent, "", (int)(end - line), line);
    neap_arena_release(&arena);
}
