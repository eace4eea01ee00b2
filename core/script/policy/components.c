/* Putting components in the order that their `after` lists ask for. */
#include "loaded.h"
#include "script/sandbox/shape.h"

#include <neap/text.h>

#include <string.h>

enum {
    MAX_NAME = 63
};

/* The components by name, which is the order of their table's keys. */
typedef struct graph {
    size_t count;
    const char **names;
    neap_component *nodes; /* `after` holds indexes into this */
    size_t *place;         /* each one's place in the result, or `count` while it has none */
} graph;

static size_t index_of(const graph *g, const char *name)
{
    size_t index = 0;
    while (index < g->count && strcmp(g->names[index], name) != 0)
        index++;
    return index;
}

static int unknown_component(const graph *g, const char *owner, const char *name, neap_error *err)
{
    const char *meant = neap_suggest(name, g->names, g->count);
    neap_fail(err, NEAP_EINVALID, "components.%s.after: there is no component \"%s\"", owner, name);
    return meant ? neap_fail(err, NEAP_EINVALID, "%s; did you mean \"%s\"?", err->message, meant)
                 : NEAP_EINVALID;
}

static int link_node(graph *g, size_t index, const cJSON *table, neap_arena *arena, neap_error *err)
{
    const char *name = g->names[index];
    if (!neap_is_word(name, "-_.") || strlen(name) > MAX_NAME)
        return neap_fail(err, NEAP_EINVALID,
                         "components: the name \"%s\" must be 1 to %d letters, digits, \"-\", \"_\" or \".\"",
                         name, MAX_NAME);
    const cJSON *names = neap_json_get(table, "after");
    size_t *after = NEAP_NEW(arena, size_t, neap_json_count(names) + 1), count = 0;
    NEAP_JSON_EACH (earlier, names) {
        after[count] = index_of(g, earlier->valuestring);
        if (after[count++] == g->count)
            return unknown_component(g, name, earlier->valuestring, err);
    }
    g->nodes[index] =
        (neap_component){name, after, count, .finalizes = neap_json_get(table, "finalize") != NULL,
                         .repairs = neap_json_get(table, "repair") != NULL};
    g->place[index] = g->count;
    return NEAP_OK;
}

/* The first component that `index` comes after and that has no place yet, or `count`. */
static size_t blocker_of(const graph *g, size_t index)
{
    const neap_component *node = &g->nodes[index];
    for (size_t i = 0; i < node->after_count; i++)
        if (g->place[node->after[i]] == g->count)
            return node->after[i];
    return g->count;
}

static size_t first_unblocked(const graph *g)
{
    size_t index = 0;
    while (index < g->count && (g->place[index] < g->count || blocker_of(g, index) < g->count))
        index++;
    return index;
}

/* Every component without a place has a blocker, so following them long enough ends inside a cycle. */
static int report_cycle(const graph *g, neap_arena *arena, neap_error *err)
{
    size_t start = 0;
    while (g->place[start] < g->count)
        start++;
    for (size_t i = 0; i < g->count; i++)
        start = blocker_of(g, start);
    for (size_t first = start, i = blocker_of(g, first); i != first; i = blocker_of(g, i))
        start = i < start ? i : start;
    neap_buf cycle = NEAP_BUF_INIT;
    size_t index = start;
    do {
        neap_buf_printf(&cycle, "%s -> ", g->names[index]);
        index = blocker_of(g, index);
    } while (index != start);
    return neap_fail(err, NEAP_EINVALID, "components come after each other in a cycle: %s%s",
                     neap_buf_finish(&cycle, arena), g->names[start]);
}

static neap_component placed(const graph *g, size_t index, neap_arena *arena)
{
    neap_component component = g->nodes[index];
    size_t *after = NEAP_NEW(arena, size_t, component.after_count + 1);
    for (size_t i = 0; i < component.after_count; i++)
        after[i] = g->place[component.after[i]];
    component.after = after;
    return component;
}

int neap_policy_order(neap_policy *policy, const cJSON *components, neap_arena *arena, neap_error *err)
{
    size_t count = neap_json_count(components), index = 0;
    if (count > NEAP_MAX_COMPONENTS)
        return neap_fail(err, NEAP_EINVALID, "a policy may have up to %d components", NEAP_MAX_COMPONENTS);
    graph g = {.count = count,
               .names = NEAP_NEW(arena, const char *, count + 1),
               .nodes = NEAP_NEW(arena, neap_component, count + 1),
               .place = NEAP_NEW(arena, size_t, count + 1)};
    NEAP_JSON_EACH (table, components)
        g.names[index++] = neap_arena_strdup(arena, table->string);
    index = 0;
    NEAP_JSON_EACH (table, components)
        if (link_node(&g, index++, table, arena, err) < 0)
            return NEAP_EINVALID;

    neap_component *ordered = NEAP_NEW(arena, neap_component, count + 1);
    for (size_t place = 0; place < count; place++) {
        index = first_unblocked(&g);
        if (index == count)
            return report_cycle(&g, arena, err);
        g.place[index] = place;
        ordered[place] = placed(&g, index, arena);
    }
    policy->components = ordered;
    policy->component_count = count;
    return NEAP_OK;
}
