#include "admit.h"

#include "cli/output/print.h"
#include "files.h"
#include "script/policy/versions.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

static int fail_at(const preview_document *document, int line, neap_arena *arena, neap_error *err)
{
    return neap_wrap(err, "%s:%d: %s", document->file, line ? line : document->line,
                     preview_object_label(arena, document->object));
}

/* As the API server would. One that it has stored is in whatever version it was asked for. */
static int admit_version(const preview_document *document, const preview_workspace *workspace,
                         neap_error *err)
{
    neap_arena *arena = workspace->arena;
    bool stored = neap_json_at(document->object, "/metadata/resourceVersion");
    for (size_t i = 0; i < workspace->policy_count; i++) {
        const neap_policy *policy = workspace->policies[i];
        const cJSON *version = neap_policy_version_of(policy, document->object);
        const char *warning = neap_policy_deprecation(policy, document->object, arena);
        if (version && !stored && !neap_json_true(version, "/served"))
            return neap_fail(err, NEAP_EINVALID, "%s: version %s is no longer served; write %s",
                             preview_document_label(arena, document), neap_json_str(version, "/name"),
                             neap_json_str(policy->crd, "/spec/versions/0/name"));
        if (warning && !stored)
            cli_warn("%s: %s", preview_document_label(arena, document), warning);
        if (version)
            neap_policy_convert(policy, document->object, arena);
    }
    return NEAP_OK;
}

static int find_kind(preview_document *document, preview_workspace *workspace, neap_error *err)
{
    const cJSON *object = document->object;
    const char *id = neap_arena_printf(workspace->arena, "%s/%s", neap_json_str(object, "/apiVersion"),
                                       neap_json_str(object, "/kind"));
    if (preview_workspace_kind(&document->kind, workspace, id, err) < 0)
        return neap_wrap(err, "%s:%d", document->file, cli_line_of(object, "/kind"));
    return NEAP_OK;
}

static void settle_namespace(const preview_document *document, const preview_workspace *workspace)
{
    cJSON *metadata = neap_json_get(document->object, "metadata");
    const cJSON *ns = neap_json_get(metadata, "namespace");
    if (!cJSON_IsObject(metadata))
        return;
    if (!document->kind->namespaced)
        neap_json_remove(metadata, "namespace");
    else if (!ns || cJSON_IsNull(ns) || neap_json_is(ns, "", ""))
        neap_json_set_str(workspace->arena, metadata, "namespace", workspace->ns);
}

static void encode_string_data(cJSON *secret, neap_arena *arena)
{
    cJSON *data = neap_json_object(arena);
    NEAP_JSON_EACH (value, neap_json_remove(secret, "stringData")) {
        size_t length = 0;
        const char *bytes = cJSON_IsString(value) ? neap_json_raw(&length, value, arena) : "";
        neap_buf encoded = NEAP_BUF_INIT;
        neap_base64_encode(&encoded, bytes, length);
        neap_json_add(arena, data, value->string, neap_json_string(arena, neap_buf_text(&encoded)));
        neap_buf_free(&encoded);
    }
    if (data->child)
        neap_json_merge_patch(arena, neap_json_ensure(arena, secret, "/data"), data);
}

/* The defaults of built-in kinds that a policy is likely to depend on. */
static void default_builtin(const preview_document *document, neap_arena *arena)
{
    cJSON *object = document->object;
    if (neap_kind_is(document->kind, "", "Secret")) {
        encode_string_data(object, arena);
        if (!neap_json_str(object, "/type"))
            neap_json_set_str(arena, object, "type", "Opaque");
    } else if (neap_kind_is(document->kind, "", "Namespace")) {
        neap_json_set_str(arena, neap_json_ensure(arena, object, "/metadata/labels"),
                          "kubernetes.io/metadata.name", neap_json_str(object, "/metadata/name"));
    }
}

/* A schema's error starts with a path such as "spec.ports[0].port". Finds how far that leads. */
static int line_of_path(const cJSON *node, const char *path)
{
    int line = node->valueint;
    while (node && *path && *path != ':' && *path != ' ') {
        const cJSON *child = node->child;
        size_t length = 0;
        if (cJSON_IsArray(node) && *path == '[') {
            char *end;
            for (long index = strtol(path + 1, &end, 10); child && index > 0; index--)
                child = child->next;
            length = (size_t)(end - path) + (*end == ']');
        } else if (cJSON_IsObject(node)) {
            for (; child; child = child->next) {
                length = strlen(child->string);
                if (neap_has_prefix(path, child->string) && strchr(".[: ", path[length]))
                    break;
            }
        } else {
            break;
        }
        if (child) {
            line = child->valueint ? child->valueint : line;
            path += length + (path[length] == '.');
        }
        node = child;
    }
    return line;
}

int cli_admit(preview_document *document, preview_workspace *workspace, neap_error *err)
{
    neap_arena *arena = workspace->arena;
    cJSON *object = document->object;
    if (admit_version(document, workspace, err) < 0 || find_kind(document, workspace, err) < 0)
        return err->code;
    const neap_kind *kind = document->kind;
    settle_namespace(document, workspace);

    /* What a server has stored, or will judge, may have fields that are newer than the built-in schemas. */
    bool strict = !workspace->discover && !neap_json_at(object, "/metadata/resourceVersion");
    bool has_status = neap_json_first(neap_json_get(object, "status"));
    int line = 0;
    if (kind->openapi && neap_openapi_admit(object, kind->openapi, "", &line, arena, err) < 0)
        return fail_at(document, line, arena, err);
    if (!has_status && kind->openapi && kind->has_status)
        neap_json_remove(object, "status"); /* a default would make it look like an object that exists */
    if (neap_schema_conform(object, kind->schema, strict, err) < 0)
        return fail_at(document, line_of_path(object, err->message), arena, err);
    if (neap_kind_check_metadata(kind, object, err) < 0)
        return fail_at(document, line_of_path(object, err->message), arena, err);
    default_builtin(document, arena);
    return NEAP_OK;
}
