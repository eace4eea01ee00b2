#include "schemas.h"

#include "kube/schema/published.h"
#include "script/policy/load.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <string.h>
#include <unistd.h>

#define CRD "CustomResourceDefinition"

static bool is_known(const neap_kinds *kinds, const cJSON *crd, neap_arena *arena)
{
    const char *group = neap_json_str(crd, "/spec/group"), *kind = neap_json_str(crd, "/spec/names/kind");
    NEAP_JSON_EACH (version, group && kind ? neap_json_at(crd, "/spec/versions") : NULL) {
        const char *name = neap_json_str(version, "/name");
        if (name && neap_kinds_find(kinds, neap_arena_printf(arena, "%s/%s/%s", group, name, kind)))
            return true;
    }
    return false;
}

/* Passes over all but CRDs and lists of them. */
static int add_new_crds(preview_workspace *workspace, const cJSON *objects, const char *path, neap_error *err)
{
    NEAP_JSON_EACH (object, objects) {
        if (neap_json_is(object, "/kind", CRD) && !is_known(workspace->kinds, object, workspace->arena) &&
            neap_kinds_add_crd(workspace->kinds, object, err) < 0)
            return neap_wrap(err, "%s:%d", path, object->valueint);
        if (add_new_crds(workspace, neap_json_get(object, "items"), path, err) < 0)
            return err->code;
    }
    return NEAP_OK;
}

static int load_published(neap_kinds *kinds, const char *path, neap_error *err)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *documents = NULL;
    size_t count = 0;
    int rc = neap_yaml_read_file(&documents, path, &scratch, err);
    NEAP_JSON_EACH (document, rc == NEAP_OK ? documents : NULL)
        count += neap_kinds_add_published(kinds, document);
    neap_arena_release(&scratch);
    if (rc < 0)
        return neap_wrap(err, "--schema");
    if (count == 0)
        return neap_fail(err, NEAP_EINVALID,
                         "--schema: %s describes no kind; save one with 'kubectl get --raw /openapi/v2'",
                         path);
    return NEAP_OK;
}

int cli_schemas_load(preview_workspace *workspace, const cli_args *args, neap_error *err)
{
    cli_strings paths = cli_values(args, "schema");
    for (size_t i = 0; i < paths.count; i++)
        if (load_published(workspace->kinds, paths.items[i], err) < 0)
            return err->code;
    return NEAP_OK;
}

int cli_schemas_load_beside(preview_workspace *workspace, const char *path, neap_error *err)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *file =
        neap_same(name, "policy.lua")
            ? neap_arena_printf(workspace->arena, "%.*s" CLI_KINDS_FILE, (int)(name - path), path)
            : neap_arena_printf(workspace->arena, "%s%s" CLI_KINDS_FILE, path, *name ? "/" : "");
    cJSON *documents = NULL;
    if (access(file, F_OK) != 0)
        return NEAP_OK;
    if (neap_yaml_read_file(&documents, file, workspace->arena, err) < 0)
        return err->code;
    return add_new_crds(workspace, documents, file, err);
}

/* A file need not be YAML, nor a CRD in it whole before it is filled in. */
void cli_schemas_load_carried(preview_workspace *workspace)
{
    neap_error ignored;
    for (size_t i = 0; i < workspace->policy_count; i++) {
        NEAP_JSON_EACH (file, workspace->policies[i]->files) {
            const char *text = file->valuestring;
            cJSON *documents = NULL;
            if (neap_policy_data_path(file->string) && strstr(text, CRD) &&
                neap_yaml_parse(&documents, text, strlen(text), "", workspace->arena, &ignored) == NEAP_OK)
                add_new_crds(workspace, documents, "", &ignored);
        }
    }
}
