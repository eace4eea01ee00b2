/* JSON merge patch (RFC 7386) and JSON patch (RFC 6902). */
#include "node.h"
#include "pointer.h"

#include <neap/text.h>

#include <string.h>

enum {
    MAX_COPIED_NODES = 1000000, /* each "copy" can double the document */
};

cJSON *neap_json_merge_patch(neap_arena *arena, cJSON *target, const cJSON *patch)
{
    if (!patch)
        return target;
    if (!cJSON_IsObject(patch))
        return neap_json_copy(arena, patch);
    if (!cJSON_IsObject(target))
        target = neap_json_object(arena);
    neap_members members = {.object = target}; /* a patch names no key twice, so the index may go stale */
    NEAP_JSON_EACH (change, patch) {
        cJSON *old = neap_members_find(&members, change->string);
        if (cJSON_IsNull(change))
            neap_json_detach(target, old);
        else if (old)
            neap_json_replace(target, old, neap_json_merge_patch(arena, old, change));
        else
            neap_json_add(arena, target, change->string, neap_json_merge_patch(arena, NULL, change));
    }
    neap_members_free(&members);
    return target;
}

typedef struct {
    cJSON **root;
    size_t copied;
    neap_arena *arena;
    neap_error *err;
} patcher;

static int fail_absent(const patcher *p, const char *path)
{
    return neap_fail(p->err, NEAP_EINVALID, "there is nothing at \"%s\"", path);
}

/* Returns how deep `node` nests, and adds its nodes to `*count`. */
static size_t measure(const cJSON *node, size_t *count)
{
    size_t deepest = 0;
    ++*count;
    NEAP_JSON_EACH (child, node) {
        size_t depth = measure(child, count);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + (cJSON_IsArray(node) || cJSON_IsObject(node));
}

static bool fits(const cJSON *value, const char *path)
{
    size_t count = 0, depth = measure(value, &count);
    for (; *path; path++)
        depth += *path == '/';
    return depth <= NEAP_JSON_MAX_DEPTH;
}

static void insert_before(cJSON *array, cJSON *next, cJSON *value)
{
    value->string = NULL;
    value->next = next;
    value->prev = next->prev;
    if (array->child == next)
        array->child = value;
    else
        next->prev->next = value;
    next->prev = value;
}

static int put(const patcher *p, const char *path, cJSON *value, bool replace)
{
    if (!fits(value, path))
        return neap_fail(p->err, NEAP_EINVALID, "nested more than %d levels deep", NEAP_JSON_MAX_DEPTH);
    if (*path == '\0') {
        *p->root = value;
        return NEAP_OK;
    }
    const char *step = NULL;
    cJSON *parent = neap_pointer_parent(&step, *p->root, path);
    cJSON *old = parent ? neap_pointer_child(parent, step) : NULL;
    size_t index = 0;
    if (!parent || (replace && !old))
        return fail_absent(p, path);
    if (old && (replace || cJSON_IsObject(parent)))
        neap_json_replace(parent, old, value);
    else if (old)
        insert_before(parent, old, value);
    else if (cJSON_IsObject(parent))
        neap_json_add(p->arena, parent, neap_pointer_key(p->arena, step), value);
    else if (cJSON_IsArray(parent) &&
             (neap_same(step, "-") || (neap_pointer_index(&index, step) && index == neap_json_count(parent))))
        neap_json_push(parent, value);
    else
        return fail_absent(p, path);
    return NEAP_OK;
}

static int transfer(patcher *p, const char *from, const char *path, bool move)
{
    if (!from)
        return neap_fail(p->err, NEAP_EINVALID, "\"from\" is missing");
    const cJSON *value = neap_json_at(*p->root, from);
    if (!value)
        return fail_absent(p, from);
    if (!move) {
        measure(value, &p->copied);
        if (p->copied > MAX_COPIED_NODES)
            return neap_fail(p->err, NEAP_EINVALID, "more than %d values are copied", MAX_COPIED_NODES);
        return put(p, path, neap_json_copy(p->arena, value), false);
    }
    if (neap_same(from, path))
        return NEAP_OK;
    if (neap_has_prefix(path, from) && path[strlen(from)] == '/')
        return neap_fail(p->err, NEAP_EINVALID, "\"%s\" cannot move into itself", from);
    return put(p, path, neap_json_remove_at(*p->root, from), false);
}

static int apply(patcher *p, const cJSON *operation)
{
    const char *op = neap_json_str(operation, "/op");
    const char *path = neap_json_str(operation, "/path");
    const cJSON *value = neap_json_get(operation, "value");
    if (!path || (*path && *path != '/'))
        return neap_fail(p->err, NEAP_EINVALID, "\"path\" must be a JSON pointer, such as /spec/replicas");
    if (neap_same(op, "remove"))
        return neap_json_remove_at(*p->root, path) ? NEAP_OK : fail_absent(p, path);
    if (neap_same(op, "move") || neap_same(op, "copy"))
        return transfer(p, neap_json_str(operation, "/from"), path, neap_same(op, "move"));
    if (!neap_same(op, "add") && !neap_same(op, "replace") && !neap_same(op, "test"))
        return neap_fail(p->err, NEAP_EINVALID, "\"op\" must be add, remove, replace, move, copy or test");
    if (!value)
        return neap_fail(p->err, NEAP_EINVALID, "\"value\" is missing");
    if (!neap_same(op, "test"))
        return put(p, path, neap_json_copy(p->arena, value), neap_same(op, "replace"));
    const cJSON *found = neap_json_at(*p->root, path);
    if (found ? neap_json_equal(found, value) : cJSON_IsNull(value)) /* to the API server, absent is null */
        return NEAP_OK;
    return neap_fail(p->err, NEAP_EINVALID, "the test of \"%s\" failed", path);
}

int neap_json_patch(cJSON **target, const cJSON *operations, neap_arena *arena, neap_error *err)
{
    if (!cJSON_IsArray(operations))
        return neap_fail(err, NEAP_EINVALID, "a JSON patch must be a list of operations");
    patcher p = {.root = target, .arena = arena, .err = err};
    size_t number = 1;
    NEAP_JSON_EACH (operation, operations) {
        if (apply(&p, operation) < 0) {
            neap_wrap(err, "operation %zu of the patch", number);
            return NEAP_EINVALID;
        }
        number++;
    }
    return NEAP_OK;
}
