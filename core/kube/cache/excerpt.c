#include "excerpt.h"

#include "base/json/pointer.h"

#include <neap/text.h>

#include <string.h>

static cJSON *identity_of(const neap_object *object, const neap_kind *kind, neap_arena *arena)
{
    cJSON *tree = neap_json_object(arena);
    neap_json_set_str(arena, tree, "apiVersion", kind->api_version);
    neap_json_set_str(arena, tree, "kind", kind->name);
    cJSON *metadata = neap_json_set(arena, tree, "metadata", neap_json_object(arena));
    neap_json_set_str(arena, metadata, "name", neap_object_name(object));
    if (*neap_object_namespace(object))
        neap_json_set_str(arena, metadata, "namespace", neap_object_namespace(object));
    return tree;
}

/* The cache has the labels beside the compressed text, which then need not be parsed. */
static cJSON *source_of(const neap_object *object, const cJSON *fields, neap_arena *arena)
{
    NEAP_JSON_EACH (field, fields)
        if (!neap_same(field->valuestring, "/metadata/labels"))
            return neap_object_parse(object, arena);
    cJSON *tree = neap_json_object(arena), *labels = (cJSON *)neap_object_labels(object, arena);
    if (labels->child)
        neap_json_set(arena, neap_json_ensure(arena, tree, "/metadata"), "labels", labels);
    return tree;
}

static void copy_field(cJSON *to, const cJSON *from, const char *pointer, neap_arena *arena)
{
    const cJSON *member = neap_pointer_child(from, pointer + 1);
    const char *rest = strchr(pointer + 1, '/');
    if (!member)
        return;
    if (!rest || !cJSON_IsObject(member)) {
        neap_json_set(arena, to, member->string, neap_json_copy(arena, member));
        return;
    }
    cJSON *part = neap_json_get(to, member->string);
    copy_field(part ? part : neap_json_add(arena, to, member->string, neap_json_object(arena)), member, rest,
               arena);
}

cJSON *neap_object_excerpt(const neap_object *object, const neap_kind *kind, const cJSON *fields,
                           neap_arena *arena)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    const cJSON *source = source_of(object, fields, &scratch);
    cJSON *excerpt = identity_of(object, kind, arena);
    NEAP_JSON_EACH (field, fields)
        copy_field(excerpt, source, field->valuestring, arena);
    neap_arena_release(&scratch);
    return excerpt;
}
