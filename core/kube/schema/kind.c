#include <neap/kind.h>

#include "operation.h"
#include "published.h"
#include "table.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct neap_kinds {
    neap_kind **sorted; /* by name */
    size_t count;
    neap_arena arena; /* a schema that is replaced stays here too, for whoever still holds it */
};

neap_kinds *neap_kinds_new(void)
{
    neap_kinds *kinds = neap_alloc(sizeof *kinds);
    kinds->count = neap_builtin_kind_count();
    kinds->sorted = (neap_kind **)neap_alloc(kinds->count * sizeof(neap_kind *));
    neap_kind *builtin = NEAP_NEW(&kinds->arena, neap_kind, kinds->count);
    for (size_t i = 0; i < kinds->count; i++) {
        builtin[i] = neap_builtin_kind(i);
        kinds->sorted[i] = &builtin[i];
    }
    neap_kinds_add_crd(kinds, neap_operation_crd(), &NEAP_ERROR_INIT);
    return kinds;
}

void neap_kinds_free(neap_kinds *kinds)
{
    if (!kinds)
        return;
    neap_arena_release(&kinds->arena);
    free((void *)kinds->sorted);
    free(kinds);
}

/* The index of the first kind of that name, or of where one would go. */
static size_t first_named(const neap_kinds *kinds, const char *name)
{
    size_t low = 0;
    for (size_t high = kinds->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(kinds->sorted[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static neap_kind *find(const neap_kinds *kinds, const char *api_version, size_t length, const char *name)
{
    for (size_t i = first_named(kinds, name); i < kinds->count && neap_same(kinds->sorted[i]->name, name);
         i++) {
        neap_kind *kind = kinds->sorted[i];
        if (strncmp(kind->api_version, api_version, length) == 0 && kind->api_version[length] == '\0')
            return kind;
    }
    return NULL;
}

const neap_kind *neap_kinds_find(const neap_kinds *kinds, const char *id)
{
    const char *slash = id ? strrchr(id, '/') : NULL;
    return slash ? find(kinds, id, (size_t)(slash - id), slash + 1) : NULL;
}

const neap_kind *neap_kinds_of(const neap_kinds *kinds, const cJSON *object)
{
    const char *api_version = neap_json_str(object, "/apiVersion"), *name = neap_json_str(object, "/kind");
    return api_version && name ? find(kinds, api_version, strlen(api_version), name) : NULL;
}

const neap_kind *neap_kinds_by_plural(const neap_kinds *kinds, const char *api_version, const char *plural)
{
    for (size_t i = 0; i < kinds->count; i++)
        if (neap_same(kinds->sorted[i]->plural, plural) &&
            neap_same(kinds->sorted[i]->api_version, api_version))
            return kinds->sorted[i];
    return NULL;
}

/* The kind whose name is nearest, in the same apiVersion if there is a choice. */
static const neap_kind *likely_meant(const neap_kinds *kinds, const char *id)
{
    const char *slash = strrchr(id, '/');
    const char **names = (const char **)neap_alloc(kinds->count * sizeof(char *));
    for (size_t i = 0; i < kinds->count; i++)
        names[i] = kinds->sorted[i]->name;
    const char *name = neap_suggest(slash ? slash + 1 : id, names, kinds->count);
    free((void *)names);
    if (!name)
        return NULL;
    const neap_kind *exact = slash ? find(kinds, id, (size_t)(slash - id), name) : NULL;
    if (exact)
        return exact;
    /* Another group and another name together are more likely a kind whose CRD is missing. */
    return !slash || strcasecmp(slash + 1, name) == 0 ? kinds->sorted[first_named(kinds, name)] : NULL;
}

int neap_kinds_require(const neap_kind **out, const neap_kinds *kinds, const char *id, neap_error *err)
{
    *out = neap_kinds_find(kinds, id);
    if (*out)
        return NEAP_OK;
    const neap_kind *meant = id ? likely_meant(kinds, id) : NULL;
    neap_buf shown = NEAP_BUF_INIT;
    neap_buf_printable(&shown, id);
    if (meant)
        neap_fail(err, NEAP_ENOTFOUND, "unknown kind \"%s\"; did you mean \"%s\"?", shown.data, meant->id);
    else
        neap_fail(err, NEAP_ENOTFOUND, "unknown kind \"%s\"", shown.data);
    neap_buf_free(&shown);
    return NEAP_ENOTFOUND;
}

static neap_kind *insert(neap_kinds *kinds, const char *api_version, const char *name)
{
    neap_arena *arena = &kinds->arena;
    neap_kind *kind = NEAP_NEW(arena, neap_kind, 1);
    kind->id = neap_arena_printf(arena, "%s/%s", api_version, name);
    kind->api_version = neap_arena_strdup(arena, api_version);
    kind->name = kind->id + strlen(api_version) + 1;
    const char *slash = strchr(kind->api_version, '/');
    kind->group = slash ? neap_arena_strndup(arena, api_version, (size_t)(slash - kind->api_version)) : "";
    kind->version = slash ? slash + 1 : kind->api_version;
    kind->plural = "";

    size_t at = first_named(kinds, name);
    kinds->sorted =
        (neap_kind **)neap_realloc((void *)kinds->sorted, (kinds->count + 1) * sizeof(neap_kind *));
    for (size_t i = kinds->count++; i > at; i--)
        kinds->sorted[i] = kinds->sorted[i - 1];
    kinds->sorted[at] = kind;
    return kind;
}

const neap_kind *neap_kinds_add(neap_kinds *kinds, const neap_kind *description)
{
    neap_kind *kind =
        find(kinds, description->api_version, strlen(description->api_version), description->name);
    if (!kind)
        kind = insert(kinds, description->api_version, description->name);
    if (description->plural && !neap_same(kind->plural, description->plural))
        kind->plural = neap_arena_strdup(&kinds->arena, description->plural);
    kind->namespaced = description->namespaced;
    kind->has_status = description->has_status;
    if (description->openapi && !kind->builtin && !neap_json_equal(kind->openapi, description->openapi)) {
        kind->openapi = neap_json_copy(&kinds->arena, description->openapi);
        kind->schema = neap_schema_from_openapi(kind->openapi, &kinds->arena);
    }
    return kind;
}

void neap_kinds_add_from(neap_kinds *kinds, const neap_kind *kind)
{
    neap_kind *added = (neap_kind *)neap_kinds_add(kinds, kind);
    added->builtin = kind->builtin;
    if (!kind->openapi)
        added->schema = kind->schema;
}

neap_arena *neap_kinds_arena(neap_kinds *kinds)
{
    return &kinds->arena;
}

static const char *fault_in_crd(const cJSON *spec)
{
    const cJSON *versions = neap_json_get(spec, "versions");
    if (neap_same(neap_json_str(spec, "/group"), ""))
        return "spec.group: required, but missing";
    if (neap_same(neap_json_str(spec, "/names/kind"), ""))
        return "spec.names.kind: required, but missing";
    if (neap_same(neap_json_str(spec, "/names/plural"), ""))
        return "spec.names.plural: required, but missing";
    if (!neap_json_is(spec, "/scope", "Namespaced") && !neap_json_is(spec, "/scope", "Cluster"))
        return "spec.scope: must be Namespaced or Cluster";
    if (!cJSON_IsArray(versions) || !versions->child)
        return "spec.versions: must list at least one version";
    NEAP_JSON_EACH (version, versions)
        if (neap_same(neap_json_str(version, "/name"), ""))
            return "spec.versions: each version needs a name";
    return NULL;
}

int neap_kinds_add_crd(neap_kinds *kinds, const cJSON *crd, neap_error *err)
{
    const cJSON *spec = neap_json_get(crd, "spec");
    const char *fault = fault_in_crd(spec);
    if (fault)
        return neap_fail(err, NEAP_EINVALID, "%s", fault);
    neap_arena scratch = NEAP_ARENA_INIT;
    NEAP_JSON_EACH (version, neap_json_get(spec, "versions")) {
        neap_kind description = {
            .api_version = neap_arena_printf(&scratch, "%s/%s", neap_json_str(spec, "/group"),
                                             neap_json_str(version, "/name")),
            .name = neap_json_str(spec, "/names/kind"),
            .plural = neap_json_str(spec, "/names/plural"),
            .namespaced = neap_json_is(spec, "/scope", "Namespaced"),
            .has_status = cJSON_IsObject(neap_json_at(version, "/subresources/status")),
            .openapi = neap_json_at(version, "/schema/openAPIV3Schema"),
        };
        if (neap_json_true(version, "/served"))
            neap_kinds_add(kinds, &description);
    }
    neap_arena_release(&scratch);
    return NEAP_OK;
}

bool neap_kind_is(const neap_kind *kind, const char *group, const char *name)
{
    return kind && neap_same(kind->name, name) && neap_same(kind->group, group);
}

static void add_segment(neap_buf *out, const char *segment)
{
    neap_buf_putc(out, '/');
    neap_buf_url(out, segment);
}

void neap_kind_path(neap_buf *out, const neap_kind *kind, const char *ns, const char *name)
{
    neap_buf_puts(out, *kind->group ? "/apis" : "/api");
    if (*kind->group)
        add_segment(out, kind->group);
    add_segment(out, kind->version);
    if (kind->namespaced && ns && *ns) {
        neap_buf_puts(out, "/namespaces");
        add_segment(out, ns);
    }
    add_segment(out, kind->plural);
    if (name)
        add_segment(out, *name ? name : "."); /* no object has that name, while "" would mean all of them */
}
