/* Equality and order. */
#include "node.h"

#include <string.h>

static bool numbers_equal(const cJSON *a, const cJSON *b)
{
    if (a->valuedouble != b->valuedouble)
        return false;
    return strcmp(a->valuestring, b->valuestring) == 0 ||
           !(neap_json_is_integer(a) || neap_json_is_integer(b));
}

/* Both are walked in step, so the index is used only where their orders differ. */
static bool children_equal(const cJSON *a, const cJSON *b)
{
    neap_members members = {.object = b};
    const cJSON *left = a->child, *right = b->child;
    for (; left && right; left = left->next, right = right->next) {
        bool in_step = a->type == cJSON_Array || strcmp(left->string, right->string) == 0;
        if (!neap_json_equal(left, in_step ? right : neap_members_find(&members, left->string)))
            break;
    }
    neap_members_free(&members);
    return !left && !right;
}

bool neap_json_equal(const cJSON *a, const cJSON *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->type != b->type)
        return false;
    if (a->type == cJSON_String)
        return strcmp(a->valuestring, b->valuestring) == 0;
    return a->type == cJSON_Number ? numbers_equal(a, b) : children_equal(a, b);
}

static cJSON *merge(cJSON *left, cJSON *right)
{
    cJSON *first = NULL, **tail = &first;
    while (left && right) {
        cJSON **smaller = strcmp(left->string, right->string) <= 0 ? &left : &right;
        *tail = *smaller;
        tail = &(*smaller)->next;
        *smaller = *tail;
    }
    *tail = left ? left : right;
    return first;
}

/* Takes `count` members off the front of `*rest` and returns them in order, linked by `next` alone. */
static cJSON *take_sorted(cJSON **rest, size_t count)
{
    if (count > 1) {
        cJSON *left = take_sorted(rest, count / 2);
        return merge(left, take_sorted(rest, count - count / 2));
    }
    cJSON *one = *rest;
    if (one) {
        *rest = one->next;
        one->next = NULL;
    }
    return one;
}

void neap_json_sort(cJSON *node)
{
    size_t count = 0;
    bool in_order = true;
    NEAP_JSON_EACH (child, node) {
        neap_json_sort(child);
        count++;
        if (in_order && node->type == cJSON_Object && child->next)
            in_order = strcmp(child->string, child->next->string) < 0;
    }
    if (in_order)
        return;
    cJSON *member = take_sorted(&node->child, count);
    node->child = NULL;
    for (cJSON *next = NULL; member; member = next) {
        next = member->next;
        neap_json_link(node, member);
    }
}
