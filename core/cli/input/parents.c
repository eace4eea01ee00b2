#include "parents.h"

#include "cli/output/print.h"
#include "files.h"
#include "target.h"

#include <string.h>

int cli_parents_read_files(cJSON *objects, const cli_args *args, neap_error *err)
{
    if (args->operands.count > 0)
        return neap_fail(err, NEAP_EINVALID, "give either KIND/NAME or -f FILE, not both");
    cli_entry *entries = NULL;
    if (cli_files_read(&entries, cli_values(args, "filename"), args->arena, err) < 0)
        return err->code;
    for (const cli_entry *entry = entries; entry; entry = entry->next)
        neap_json_push(objects, entry->object);
    return entries ? NEAP_OK : neap_fail(err, NEAP_EINVALID, "no object in %s", cli_value(args, "filename"));
}

static int read_one(cJSON *objects, const preview_cluster *cluster, const neap_kind *kind, const char *name,
                    neap_arena *arena, neap_error *err)
{
    cJSON *object = NULL;
    int rc = cli_target_get(&object, cluster, kind, name, arena, err);
    neap_json_push(objects, object);
    return rc;
}

static int read_all(cJSON *objects, const preview_cluster *cluster, const neap_kind *kind,
                    const cli_args *args, neap_error *err)
{
    preview_inputs found = {0};
    const char *ns = cli_switch(args, "all-namespaces") ? NULL : cluster->ns;
    int rc = preview_cluster_list(&found, cluster, kind, ns, cli_value(args, "selector"), args->arena, err);
    for (size_t i = 0; i < found.count; i++)
        neap_json_push(objects, found.items[i].object);
    if (rc == NEAP_OK && found.count == 0)
        cli_warn("there are no %s%s%s", kind->plural, ns && kind->namespaced ? " in namespace " : "",
                 ns && kind->namespaced ? ns : "");
    return rc;
}

int cli_parents_target(const char **kind, const char **name, const cli_args *args, neap_error *err)
{
    if (args->operands.count == 0)
        return neap_fail(err, NEAP_EINVALID, "give a parent as KIND/NAME, or a file with -f");
    const char *first = args->operands.items[0], *slash = strchr(first, '/');
    *kind = neap_arena_strndup(args->arena, first, strcspn(first, "/"));
    *name = slash ? slash + 1 : args->operands.items[1];
    if (!**kind || (slash && args->operands.count > 1) || (*name && (!**name || strchr(*name, '/'))))
        return neap_fail(err, NEAP_EINVALID, "expected one KIND/NAME, not \"%s%s%s\"", first,
                         args->operands.count > 1 ? " " : "",
                         args->operands.count > 1 ? args->operands.items[1] : "");
    return NEAP_OK;
}

int cli_parents_read(cJSON *objects, const preview_cluster *cluster, const neap_kind *kind, const char *name,
                     const cli_args *args, neap_error *err)
{
    return name ? read_one(objects, cluster, kind, name, args->arena, err)
                : read_all(objects, cluster, kind, args, err);
}
