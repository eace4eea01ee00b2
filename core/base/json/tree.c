/* Making, reading and changing nodes. */
#include "base/utf8.h"
#include "node.h"

#include <neap/text.h>

cJSON *neap_json_object(neap_arena *arena)
{
    return neap_json_node(arena, cJSON_Object);
}

cJSON *neap_json_array(neap_arena *arena)
{
    return neap_json_node(arena, cJSON_Array);
}

cJSON *neap_json_null(neap_arena *arena)
{
    return neap_json_node(arena, cJSON_NULL);
}

cJSON *neap_json_bool(neap_arena *arena, bool value)
{
    return neap_json_node(arena, value ? cJSON_True : cJSON_False);
}

cJSON *neap_json_string(neap_arena *arena, const char *text)
{
    if (!text)
        return NULL;
    cJSON *node = neap_json_node(arena, cJSON_String);
    node->valuestring = neap_arena_strdup(arena, text);
    return node;
}

cJSON *neap_json_verbatim(neap_arena *arena, const char *bytes, size_t length)
{
    if (length > 0 && neap_utf8_skip(bytes, bytes + length) != bytes + length)
        return NULL;
    cJSON *node = neap_json_node(arena, cJSON_String);
    node->valuestring = neap_arena_strndup(arena, bytes, length);
    return node;
}

cJSON *neap_json_bytes(neap_arena *arena, const char *bytes, size_t length)
{
    cJSON *node = neap_json_verbatim(arena, bytes, length);
    if (node)
        return node;
    node = neap_json_node(arena, cJSON_String);
    neap_buf text = NEAP_BUF_INIT;
    neap_utf8_put_bytes(&text, bytes, length);
    node->valuestring = neap_buf_finish(&text, arena);
    return node;
}

cJSON *neap_json_copy(neap_arena *arena, const cJSON *node)
{
    if (!node)
        return NULL;
    cJSON *copy = neap_json_node(arena, node->type);
    copy->valueint = node->valueint;
    copy->valuedouble = node->valuedouble;
    copy->valuestring = neap_arena_strdup(arena, node->valuestring);
    for (const cJSON *child = node->child; child; child = child->next) {
        cJSON *item = neap_json_copy(arena, child);
        item->string = neap_arena_strdup(arena, child->string);
        neap_json_link(copy, item);
    }
    return copy;
}

cJSON *neap_json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

size_t neap_json_count(const cJSON *parent)
{
    size_t count = 0;
    NEAP_JSON_EACH (item, parent)
        count++;
    return count;
}

static bool has_type(const cJSON *node, int type)
{
    return node && node->type == type;
}

static cJSON *find_between(cJSON *member, const cJSON *stop, const char *key)
{
    for (; member && member != stop; member = member->next)
        if (member->string[0] == key[0] && strcmp(member->string, key) == 0)
            return member;
    return NULL;
}

cJSON *neap_json_get(const cJSON *object, const char *key)
{
    return has_type(object, cJSON_Object) && key ? find_between(object->child, NULL, key) : NULL;
}

cJSON *neap_json_get_near(const cJSON *object, const char *key, const cJSON **hint)
{
    if (!has_type(object, cJSON_Object) || !key)
        return NULL;
    cJSON *start = *hint ? (*hint)->next : object->child;
    cJSON *found = find_between(start, NULL, key);
    if (!found)
        found = find_between(object->child, start, key);
    if (found)
        *hint = found;
    return found;
}

bool neap_json_contains(const cJSON *array, const char *text)
{
    if (!has_type(array, cJSON_Array) || !text)
        return false;
    NEAP_JSON_EACH (item, array)
        if (item->type == cJSON_String && strcmp(item->valuestring, text) == 0)
            return true;
    return false;
}

const char *neap_json_raw(size_t *length, const cJSON *string, neap_arena *arena)
{
    *length = 0;
    if (!has_type(string, cJSON_String))
        return NULL;
    const char *text = string->valuestring;
    if (!strchr(text, '\xC0')) {
        *length = strlen(text);
        return text;
    }
    char *raw = neap_arena_alloc(arena, strlen(text) + 1);
    while (*text) {
        bool is_nul = text[0] == '\xC0' && text[1] == '\x80';
        if (!is_nul)
            raw[*length] = *text;
        text += is_nul ? 2 : 1;
        ++*length;
    }
    return raw;
}

const char *neap_json_type_name(const cJSON *node)
{
    switch (node ? node->type : cJSON_NULL) {
    case cJSON_String:
        return "string";
    case cJSON_Number:
        return "number";
    case cJSON_True:
    case cJSON_False:
        return "boolean";
    case cJSON_Array:
        return "list";
    case cJSON_Object:
        return "object";
    default:
        return "null";
    }
}

void neap_json_replace(cJSON *parent, cJSON *old, cJSON *value)
{
    if (old == value)
        return;
    value->string = old->string;
    value->next = old->next;
    value->prev = old->prev;
    if (parent->child == old)
        parent->child = value;
    else
        old->prev->next = value;
    (value->next ? value->next : parent->child)->prev = value;
    old->next = old->prev = NULL;
}

cJSON *neap_json_set(neap_arena *arena, cJSON *object, const char *key, cJSON *value)
{
    cJSON *old = value ? neap_json_get(object, key) : NULL;
    if (!old)
        return neap_json_add(arena, object, key, value);
    neap_json_replace(object, old, value);
    return value;
}

cJSON *neap_json_set_str(neap_arena *arena, cJSON *object, const char *key, const char *text)
{
    return neap_json_set(arena, object, key, neap_json_string(arena, text));
}

cJSON *neap_json_add(neap_arena *arena, cJSON *object, const char *key, cJSON *value)
{
    if (value && key && has_type(object, cJSON_Object)) {
        value->string = neap_arena_strdup(arena, key);
        neap_json_link(object, value);
    }
    return value;
}

cJSON *neap_json_push(cJSON *array, cJSON *value)
{
    if (value && has_type(array, cJSON_Array)) {
        value->string = NULL;
        neap_json_link(array, value);
    }
    return value;
}

cJSON *neap_json_remove(cJSON *object, const char *key)
{
    return neap_json_detach(object, neap_json_get(object, key));
}

cJSON *neap_json_detach(cJSON *parent, cJSON *child)
{
    if (!parent || !parent->child || !child)
        return NULL;
    (child->next ? child->next : parent->child)->prev = child->prev;
    if (parent->child == child)
        parent->child = child->next;
    else
        child->prev->next = child->next;
    child->next = child->prev = NULL;
    return child;
}
