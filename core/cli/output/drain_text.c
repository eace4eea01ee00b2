#include "drain_text.h"

#include "print.h"

#include <neap/text.h>

#include <string.h>

static bool same_parent(const cJSON *one, const cJSON *other)
{
    return neap_json_is(one, "/parent", neap_json_str(other, "/parent")) &&
           neap_json_is(one, "/namespace", neap_json_str(other, "/namespace"));
}

/* A Pod's key has its namespace too if the name is taken. */
static const char *name_of(const cJSON *pod)
{
    const char *slash = strchr(pod->string, '/');
    return slash ? slash + 1 : pod->string;
}

static const char *primary_among(const cJSON *pods, const cJSON *sibling)
{
    NEAP_JSON_EACH (pod, pods) {
        if (same_parent(pod, sibling) &&
            (neap_json_is(pod, "/role", "primary") || neap_json_is(pod, "/role", "leader")))
            return name_of(pod);
    }
    return NULL;
}

static void print_fate(const cJSON *was, const cJSON *pods)
{
    const cJSON *pod = neap_json_first(pods);
    while (pod && !(same_parent(pod, was) && neap_same(name_of(pod), name_of(was))))
        pod = pod->next;
    const char *node = neap_json_str(pod, "/node");
    if (!pod)
        cli_line(CLI_PLAIN, "    %s is evicted", name_of(was));
    else if (neap_json_is(pod, "/uid", neap_json_str(was, "/uid")))
        cli_line(CLI_YELLOW, "    %s stays", name_of(was));
    else if (!node)
        cli_line(CLI_YELLOW, "    %s is evicted, and no other node takes it", name_of(was));
    else
        cli_line(CLI_PLAIN, "    %s moves to %s%s", name_of(was), node,
                 neap_json_true(pod, "/ready") ? "" : ", and is not ready");
}

/* `first` is the first of the parent's Pods on the node. */
static void print_parent(const cJSON *first, const cJSON *before, const cJSON *after, const char *node)
{
    cli_line(CLI_PLAIN, "  %s in %s", neap_json_str(first, "/parent"), neap_json_str(first, "/namespace"));
    for (const cJSON *pod = first; pod; pod = pod->next) {
        if (same_parent(pod, first) && neap_json_is(pod, "/node", node))
            print_fate(pod, after);
    }
    const char *old = primary_among(before, first), *new = primary_among(after, first);
    if (old && !new)
        cli_line(CLI_RED, "    it is left without a primary");
    else if (old && !neap_same(old, new))
        cli_line(CLI_PLAIN, "    the primary moves from %s to %s", old, new);
}

void cli_drain_print(const cJSON *report, const char *node, neap_arena *arena)
{
    const cJSON *last = neap_json_at(report, "/steps/0");
    while (last && last->next)
        last = last->next;
    const cJSON *drain = neap_json_at(last, "/drains/0"),
                *before = last ? neap_json_get(last->prev, "pods") : NULL;
    while (drain && !neap_json_is(drain, "/node", node))
        drain = drain->next;
    if (!drain)
        return;
    if (neap_json_true(drain, "/done"))
        cli_line(CLI_BOLD, "The drain of %s finishes.", node);
    else
        cli_line(CLI_BOLD, "The drain of %s does not finish.", node);
    cJSON *printed = neap_json_array(arena);
    NEAP_JSON_EACH (pod, before) {
        const char *parent = neap_json_str(pod, "/parent");
        if (!parent || !neap_json_is(pod, "/node", node))
            continue;
        const char *key = neap_arena_printf(arena, "%s %s", neap_json_str(pod, "/namespace"), parent);
        if (!neap_json_contains(printed, key))
            print_parent(pod, before, neap_json_get(last, "pods"), node);
        neap_json_push(printed, neap_json_string(arena, key));
    }
    if (!printed->child)
        cli_line(CLI_PLAIN, "  No parent of these policies has a Pod there.");
}
