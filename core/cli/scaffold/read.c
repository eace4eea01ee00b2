/* From files to checked objects, each once. */
#include "release.h"

#include "base/index.h"
#include "cli/input/admit.h"
#include "cli/input/files.h"
#include "cli/output/print.h"
#include "script/policy/plural.h"

#include <neap/text.h>

#include <ctype.h>
#include <string.h>

const char *cli_release_annotation(const release_object *item, const char *key)
{
    return neap_json_str(neap_json_get(neap_json_at(item->object, "/metadata/annotations"), key), "");
}

bool cli_release_has_data(const release_object *item)
{
    return neap_json_first(neap_json_get(item->object, "data")) ||
           neap_json_first(neap_json_get(item->object, "stringData")) ||
           neap_json_first(neap_json_get(item->object, "binaryData"));
}

static bool is_secret(const cJSON *object)
{
    return neap_json_is(object, "/apiVersion", "v1") && neap_json_is(object, "/kind", "Secret");
}

static bool is_crd(const cJSON *object)
{
    return neap_json_is(object, "/apiVersion", "apiextensions.k8s.io/v1") &&
           neap_json_is(object, "/kind", "CustomResourceDefinition");
}

static bool has_controller(const cJSON *object)
{
    NEAP_JSON_EACH (reference, neap_json_at(object, "/metadata/ownerReferences"))
        if (neap_json_true(reference, "/controller"))
            return true;
    return false;
}

static void remove_all(cJSON *object, const char *const *pointers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        neap_json_remove_at(object, pointers[i]);
}

/* As in the output of `kubectl get`. */
static void drop_server_fields(cJSON *object)
{
    static const char *const any[] = {
        "/metadata/uid",
        "/metadata/resourceVersion",
        "/metadata/generation",
        "/metadata/creationTimestamp",
        "/metadata/managedFields",
        "/metadata/selfLink",
        "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration",
        "/metadata/annotations/deployment.kubernetes.io~1revision",
        "/metadata/annotations/deprecated.daemonset.template.generation",
    };
    static const char *const of_job[] = {
        "/spec/selector",
        "/metadata/labels/controller-uid",
        "/metadata/labels/batch.kubernetes.io~1controller-uid",
        "/spec/template/metadata/labels/controller-uid",
        "/spec/template/metadata/labels/batch.kubernetes.io~1controller-uid",
    };
    bool stored = neap_json_at(object, "/metadata/uid");
    remove_all(object, any, NEAP_COUNT(any));
    if (!stored)
        return;
    neap_json_remove(object, "status");
    if (neap_json_is(object, "/kind", "Job") && !neap_json_true(object, "/spec/manualSelector"))
        remove_all(object, of_job, NEAP_COUNT(of_job));
    if (!neap_json_first(neap_json_at(object, "/metadata/annotations")))
        neap_json_remove_at(object, "/metadata/annotations");
}

/* A child needs the same name in every pass. */
static void settle_name(const cli_entry *entry, neap_arena *arena)
{
    cJSON *metadata = neap_json_get(entry->object, "metadata");
    const char *stem = neap_json_str(metadata, "/generateName");
    if (!stem || neap_json_str(metadata, "/name"))
        return;
    size_t length = strlen(stem);
    while (length > 0 && strchr("-.", stem[length - 1]))
        length--;
    neap_json_remove(metadata, "generateName");
    neap_json_set_str(arena, metadata, "name", neap_arena_strndup(arena, stem, length));
    cli_warn("%s:%d: a child cannot have a generateName, so this one is named %s", entry->file,
             entry->object->valueint, neap_json_str(metadata, "/name"));
}

static cJSON *stand_in_crd(const cJSON *object, const char *group, const char *version, neap_arena *arena)
{
    const char *kind = neap_json_str(object, "/kind");
    char *singular = neap_arena_strdup(arena, kind);
    for (char *c = singular; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    const char *plural = neap_plural_of(singular, arena);
    bool namespaced = neap_json_str(object, "/metadata/namespace") || !neap_has_prefix(kind, "Cluster");

    cJSON *crd = neap_json_object(arena);
    neap_json_set_str(arena, crd, "apiVersion", "apiextensions.k8s.io/v1");
    neap_json_set_str(arena, crd, "kind", "CustomResourceDefinition");
    cJSON *spec = neap_json_ensure(arena, crd, "/spec"), *served = neap_json_object(arena);
    neap_json_set_str(arena, spec, "group", group);
    neap_json_set_str(arena, spec, "scope", namespaced ? "Namespaced" : "Cluster");
    neap_json_set_str(arena, neap_json_ensure(arena, spec, "/names"), "kind", kind);
    neap_json_set_str(arena, neap_json_ensure(arena, spec, "/names"), "plural", plural);
    neap_json_set_str(arena, served, "name", version);
    neap_json_set(arena, served, "served", neap_json_bool(arena, true));
    neap_json_push(neap_json_set(arena, spec, "versions", neap_json_array(arena)), served);
    return crd;
}

/* Only a group with a dot can come from a CRD: in any other, an unknown kind is a slip. */
static int guess_kind(cli_release *release, neap_kinds *kinds, const cJSON *object, neap_error *err)
{
    const char *api_version = neap_json_str(object, "/apiVersion"), *slash = strchr(api_version, '/');
    if (neap_kinds_of(kinds, object) || !slash || !memchr(api_version, '.', (size_t)(slash - api_version)))
        return NEAP_OK;
    const char *group = neap_arena_strndup(release->arena, api_version, (size_t)(slash - api_version));
    cJSON *crd = neap_json_push(release->guesses, stand_in_crd(object, group, slash + 1, release->arena));
    return neap_kinds_add_crd(kinds, crd, err);
}

static bool is_guessed(const cli_release *release, const neap_kind *kind)
{
    NEAP_JSON_EACH (crd, release->guesses)
        if (neap_kind_is(kind, neap_json_str(crd, "/spec/group"), neap_json_str(crd, "/spec/names/kind")))
            return true;
    return false;
}

/* Helm 3 drops an unknown field without a word, so many charts have one. Anything else cannot be running. */
static int check(const neap_kind **out, preview_workspace *workspace, const cli_entry *entry, neap_error *err)
{
    preview_document document = {.object = neap_json_copy(workspace->arena, entry->object),
                                 .file = entry->file,
                                 .line = entry->object->valueint};
    int rc = cli_admit(&document, workspace, err);
    *out = document.kind;
    if (rc == NEAP_OK || !document.kind || !strstr(err->message, "unknown field") ||
        neap_kind_check_metadata(document.kind, document.object, NULL) < 0)
        return rc;
    cli_warn("%s (it is in the policy all the same)", err->message);
    return NEAP_OK;
}

static int describe(release_object *out, cli_release *release, preview_workspace *workspace,
                    const cli_entry *entry, neap_error *err)
{
    cJSON *object = entry->object;
    *out = (release_object){.object = object, .position = release->count};
    out->place = neap_arena_printf(release->arena, "%s:%d", entry->file, object->valueint);
    drop_server_fields(object);
    settle_name(entry, release->arena);
    if (guess_kind(release, workspace->kinds, object, err) < 0)
        return neap_wrap(err, "%s", out->place);
    if (check(&out->kind, workspace, entry, err) < 0)
        return err->code;
    const char *ns = neap_json_str(object, "/metadata/namespace");
    out->name = neap_json_str(object, "/metadata/name");
    out->ns = out->kind->namespaced && ns && *ns ? ns : NULL;
    out->guessed = is_guessed(release, out->kind);
    out->hook = cli_release_annotation(out, "helm.sh/hook");
    out->hook = out->hook ? out->hook : cli_release_annotation(out, "argocd.argoproj.io/hook");
    return NEAP_OK;
}

/* A chart may give an object twice: as a hook, so that other hooks can use it, and to keep. */
static int add(cli_release *release, neap_index *seen, const release_object *item, neap_error *err)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it was read without an error */
    const char *ns = item->ns ? item->ns : item->kind->namespaced && release->ns ? release->ns : "";
    const char *key =
        neap_arena_printf(release->arena, "%s/%s/%s/%s", item->kind->group, item->kind->name, ns, item->name);
    release_object *earlier = neap_index_get(seen, key);
    if (!earlier) {
        release->objects[release->count] = *item;
        neap_index_put(seen, key, &release->objects[release->count++], release->arena);
    } else if (earlier->hook && !item->hook) {
        *earlier = *item;
    } else if (!(item->hook && !earlier->hook) && !neap_json_equal(earlier->object, item->object)) {
        return neap_fail(err, NEAP_EINVALID, "%s: %s %s is already defined, with other content, at %s",
                         item->place, item->kind->name, item->name, earlier->place);
    }
    return NEAP_OK;
}

int cli_release_read(cli_release *release, preview_workspace *workspace, cli_strings paths, neap_error *err)
{
    cli_entry *entries = NULL;
    size_t room = 0, controlled = 0;
    if (cli_files_read(&entries, paths, release->arena, err) < 0)
        return err->code;
    for (const cli_entry *entry = entries; entry; entry = entry->next, room++)
        if (is_crd(entry->object) && neap_kinds_add_crd(workspace->kinds, entry->object, err) < 0)
            return neap_wrap(err, "%s:%d", entry->file, entry->object->valueint);
    release->objects = NEAP_NEW(release->arena, release_object, room + 1);
    release->guesses = neap_json_array(release->arena);
    neap_index seen = {0};
    for (const cli_entry *entry = entries; entry; entry = entry->next) {
        release_object item;
        if (release->without_secrets && is_secret(entry->object))
            continue;
        if (has_controller(entry->object))
            controlled++;
        else if (describe(&item, release, workspace, entry, err) < 0 || add(release, &seen, &item, err) < 0)
            return err->code;
    }
    if (controlled)
        cli_warn("left out %zu object%s that another controls, as a Deployment does its Pods", controlled,
                 cli_plural(controlled));
    return NEAP_OK;
}
