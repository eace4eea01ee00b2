#include "published.h"

#include "table.h"

#include <neap/text.h>

#include <string.h>

#define GVK "x-kubernetes-group-version-kind"

static const char *id_of(const cJSON *gvk, neap_arena *arena)
{
    const char *group = neap_json_str(gvk, "/group"), *version = neap_json_str(gvk, "/version");
    const char *kind = neap_json_str(gvk, "/kind");
    if (!version || !kind)
        return "";
    return neap_arena_printf(arena, "%s%s%s/%s", group ? group : "", group && *group ? "/" : "", version,
                             kind);
}

/* By kind, the path to which its objects are posted. */
static neap_index index_collections(cJSON *paths, neap_arena *arena)
{
    neap_index collections = {0};
    NEAP_JSON_EACH (path, paths)
        if (path->string && strchr(path->string, '/') && !strstr(path->string, "{name}") &&
            neap_json_at(path, "/post/" GVK))
            neap_index_put(&collections, id_of(neap_json_at(path, "/post/" GVK), arena), path, arena);
    return collections;
}

static neap_kind describe(const char *id, const cJSON *collection, const cJSON *paths, neap_arena *arena)
{
    const char *name = strrchr(id, '/') + 1, *path = collection->string;
    return (neap_kind){
        .api_version = neap_arena_strndup(arena, id, (size_t)(name - 1 - id)),
        .name = name,
        .plural = strrchr(path, '/') + 1,
        .namespaced = strstr(path, "{namespace}") != NULL,
        .has_status = neap_json_get(paths, neap_arena_printf(arena, "%s/{name}/status", path)) != NULL,
    };
}

/* A CRD's definition is named after its group, as in "io.k8s.networking.gateway.v1.Gateway". */
static bool is_built_in(const cJSON *definition)
{
    return neap_has_prefix(definition->string, "io.k8s.api.");
}

size_t neap_kinds_add_published(neap_kinds *kinds, const cJSON *document)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *paths = neap_json_get(document, "paths"), *all = neap_json_get(document, "definitions");
    all = all ? all : neap_json_at(document, "/components/schemas");
    neap_definitions definitions = {.scratch = &scratch, .arena = neap_kinds_arena(kinds)};
    NEAP_JSON_EACH (definition, cJSON_IsObject(all) ? all : NULL)
        neap_index_put(&definitions.by_name, definition->string, definition, &scratch);
    neap_index collections = index_collections(paths, &scratch);
    size_t count = 0;
    NEAP_JSON_EACH (definition, cJSON_IsObject(all) ? all : NULL) {
        const char *id = id_of(neap_json_first(neap_json_get(definition, GVK)), &scratch);
        const cJSON *collection = neap_index_get(&collections, id);
        const neap_kind *known = neap_kinds_find(kinds, id);
        if (!*id || (!known && !collection))
            continue;
        neap_kind description = collection ? describe(id, collection, paths, &scratch) : *known;
        description.builtin = known ? known->builtin : is_built_in(definition);
        description.schema =
            neap_schema_from_definition(definition, &definitions, known ? known->schema : NULL);
        neap_kinds_add_from(kinds, &description);
        count++;
    }
    neap_arena_release(&scratch);
    return count;
}
