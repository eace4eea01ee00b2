#include "mirror.h"

#include "object.h"

#include <neap/text.h>

#include <stdlib.h>

static const neap_object *stored_as(const neap_mirror *mirror, const cJSON *object)
{
    const cJSON *metadata = neap_json_get(object, "metadata");
    return neap_store_get(mirror->store, neap_json_str(metadata, "/namespace"),
                          neap_json_str(metadata, "/name"));
}

static bool unchanged(const neap_object *stored, const cJSON *object)
{
    return stored && *neap_object_version(stored) &&
           neap_json_is(object, "/metadata/resourceVersion", neap_object_version(stored)) &&
           neap_same(neap_json_str(object, "/metadata/uid"), neap_object_uid(stored));
}

/* Frees `before`. */
static void tell(const neap_mirror *mirror, neap_object *before, const neap_object *after)
{
    if (before && after && !neap_same(neap_object_uid(before), neap_object_uid(after))) {
        mirror->changed(mirror->arg, before, NULL);
        mirror->changed(mirror->arg, NULL, after);
    } else if (before || after) {
        mirror->changed(mirror->arg, before, after);
    }
    free(before);
}

void neap_mirror_put(neap_mirror *mirror, const cJSON *object)
{
    neap_object *after = neap_store_pack(mirror->store, object);
    tell(mirror, neap_store_insert(mirror->store, after), after);
}

void neap_mirror_remove(neap_mirror *mirror, const cJSON *object)
{
    const char *ns = neap_json_str(object, "/metadata/namespace");
    tell(mirror, neap_store_take(mirror->store, ns, neap_json_str(object, "/metadata/name")), NULL);
}

static void clear_stage(neap_mirror *mirror)
{
    free(mirror->staged);
    mirror->staged = NULL;
    mirror->staged_count = mirror->staged_capacity = 0;
}

void neap_mirror_begin(neap_mirror *mirror)
{
    for (size_t i = 0; i < mirror->staged_count; i++)
        free(mirror->staged[i]);
    clear_stage(mirror);
    mirror->listing++;
}

void neap_mirror_stage(neap_mirror *mirror, const cJSON *object)
{
    const neap_object *stored = stored_as(mirror, object);
    if (stored)
        neap_object_set_mark(stored, mirror->listing);
    if (unchanged(stored, object))
        return;
    if (mirror->staged_count == mirror->staged_capacity) {
        mirror->staged_capacity = 2 * mirror->staged_capacity + 16;
        mirror->staged = neap_realloc(mirror->staged, mirror->staged_capacity * sizeof(neap_object *));
    }
    mirror->staged[mirror->staged_count++] = neap_store_pack(mirror->store, object);
}

void neap_mirror_commit(neap_mirror *mirror)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    neap_objects all = neap_store_select(mirror->store, NULL, NULL, &scratch);
    neap_object **gone = NEAP_NEW(&scratch, neap_object *, all.count + 1);
    neap_object **replaced = NEAP_NEW(&scratch, neap_object *, mirror->staged_count + 1);
    for (size_t i = all.count; i-- > 0;) {
        const neap_object *object = all.items[i];
        if (neap_object_mark(object) != mirror->listing)
            gone[i] = neap_store_take(mirror->store, neap_object_namespace(object), neap_object_name(object));
    }
    for (size_t i = 0; i < mirror->staged_count; i++)
        replaced[i] = neap_store_insert(mirror->store, mirror->staged[i]);

    for (size_t i = 0; i < all.count; i++)
        tell(mirror, gone[i], NULL);
    for (size_t i = 0; i < mirror->staged_count; i++)
        tell(mirror, replaced[i], mirror->staged[i]);
    clear_stage(mirror);
    neap_arena_release(&scratch);
}
