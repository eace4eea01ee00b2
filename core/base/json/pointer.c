#include "pointer.h"

#include "node.h"

#include <string.h>

static bool at_end(const char *step)
{
    return *step == '\0' || *step == '/';
}

static const char *end_of(const char *step)
{
    while (!at_end(step))
        step++;
    return step;
}

static char take_character(const char **step)
{
    const char *at = (*step)++;
    if (at[0] != '~' || (at[1] != '0' && at[1] != '1'))
        return at[0];
    ++*step;
    return at[1] == '0' ? '~' : '/';
}

static bool names(const char *step, const char *key)
{
    while (!at_end(step))
        if (take_character(&step) != *key++)
            return false;
    return *key == '\0';
}

char *neap_pointer_key(neap_arena *arena, const char *step)
{
    char *key = neap_arena_alloc(arena, (size_t)(end_of(step) - step) + 1);
    for (char *at = key; !at_end(step);)
        *at++ = take_character(&step);
    return key;
}

bool neap_pointer_index(size_t *index, const char *step)
{
    size_t digits = strspn(step, "0123456789");
    if (digits == 0 || digits > 9 || !at_end(step + digits) || (digits > 1 && step[0] == '0'))
        return false;
    for (*index = 0; !at_end(step); step++)
        *index = *index * 10 + (size_t)(*step - '0');
    return true;
}

cJSON *neap_pointer_child(const cJSON *parent, const char *step)
{
    cJSON *child = parent->child;
    if (parent->type == cJSON_Object) {
        bool literal = *step != '~' && !at_end(step); /* then most keys differ in their first byte */
        while (child && ((literal && *step != *child->string) || !names(step, child->string)))
            child = child->next;
        return child;
    }
    size_t index = 0;
    if (!neap_pointer_index(&index, step))
        return NULL;
    while (child && index-- > 0)
        child = child->next;
    return child;
}

cJSON *neap_pointer_parent(const char **step, const cJSON *node, const char *pointer)
{
    if (!pointer || *pointer != '/')
        return NULL;
    for (*step = pointer + 1; node && *end_of(*step); *step = end_of(*step) + 1)
        node = neap_pointer_child(node, *step);
    return (cJSON *)node;
}

cJSON *neap_json_at(const cJSON *node, const char *pointer)
{
    if (!pointer)
        return NULL;
    for (; node && *pointer == '/'; pointer = end_of(pointer + 1))
        node = neap_pointer_child(node, pointer + 1);
    return *pointer ? NULL : (cJSON *)node;
}

const char *neap_json_str(const cJSON *node, const char *pointer)
{
    node = neap_json_at(node, pointer);
    return node && node->type == cJSON_String ? node->valuestring : NULL;
}

bool neap_json_true(const cJSON *node, const char *pointer)
{
    node = neap_json_at(node, pointer);
    return node && node->type == cJSON_True;
}

bool neap_json_is(const cJSON *node, const char *pointer, const char *text)
{
    const char *found = neap_json_str(node, pointer);
    return found && text && strcmp(found, text) == 0;
}

cJSON *neap_json_ensure(neap_arena *arena, cJSON *node, const char *pointer)
{
    for (; node && *pointer == '/'; pointer = end_of(pointer + 1)) {
        cJSON *child = neap_pointer_child(node, pointer + 1);
        /* A list on the way stays if it has the element that the pointer goes on to. */
        const char *rest = end_of(pointer + 1);
        bool passes = cJSON_IsArray(child) && *rest && neap_pointer_child(child, rest + 1);
        if (!passes && !cJSON_IsObject(child)) {
            cJSON *made = neap_json_object(arena);
            if (child)
                neap_json_replace(node, child, made);
            else
                neap_json_add(arena, node, neap_pointer_key(arena, pointer + 1), made);
            child = made;
        }
        node = child;
    }
    return node;
}

cJSON *neap_json_remove_at(cJSON *node, const char *pointer)
{
    const char *step = NULL;
    cJSON *parent = neap_pointer_parent(&step, node, pointer);
    return parent ? neap_json_detach(parent, neap_pointer_child(parent, step)) : NULL;
}
