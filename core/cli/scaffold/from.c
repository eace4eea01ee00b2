#include "from.h"

#include "cli/input/schemas.h"
#include "cli/input/workspace.h"
#include "cli/output/print.h"
#include "lua_text.h"
#include "release.h"

#include <neap/text.h>
#include <neap/yaml.h>

#include <string.h>

enum {
    FULL_FILE = 2 << 20, /* with one more object it is still within what a script may decode */
    OTHER_FILES = 5,
};

typedef struct file_list {
    cli_template *items;
    size_t count;
} file_list;

static cli_strings paths_of(const cli_args *args)
{
    cli_strings flags = cli_values(args, "from");
    cli_strings paths = {NEAP_NEW(args->arena, const char *, flags.count + args->operands.count), 0};
    for (size_t i = 0; i < flags.count; i++)
        paths.items[paths.count++] = flags.items[i];
    for (size_t i = 1; i < args->operands.count; i++)
        paths.items[paths.count++] = args->operands.items[i];
    return paths;
}

/* A parent has a namespace if some object needs it for its own, or if all are in one that exists already. */
static void place_parent(cli_release *release)
{
    const char *common = NULL;
    bool homeless = false, spread = false, created = false;
    RELEASE_EACH (item, release) {
        homeless = homeless || (item->kind->namespaced && !item->ns);
        spread = spread || (common && item->ns && !neap_same(common, item->ns));
        common = common ? common : item->ns;
    }
    RELEASE_EACH (item, release)
        created = created || (item->stage == STAGE_NAMESPACES && neap_same(item->name, common));
    if (release->ns)
        return;
    release->cluster_scoped = !homeless && (!common || spread || created);
    release->ns = homeless || release->cluster_scoped ? NULL : common;
    if (homeless && common && !neap_same(common, "default"))
        cli_warn("some objects name the namespace %s and others none, so these go wherever the parent does; "
                 "-n %s would put it there",
                 common, common);
}

/* The parent's kind must not be one of the objects'. */
static void name_group(cli_release *release)
{
    release->api_version = "example.com/v1";
    RELEASE_EACH (item, release)
        if (neap_same(item->kind->group, "example.com") ||
            neap_json_is(item->object, "/spec/group", "example.com"))
            release->api_version = neap_arena_printf(release->arena, "%s.example.com/v1", release->name);
}

static bool holds_secret(const release_object *item)
{
    return neap_kind_is(item->kind, "", "Secret") && cli_release_has_data(item);
}

static void warn(const cli_release *release)
{
    for (const release_object *item = release->objects; item < release->objects + release->count; item++) {
        if (item->stage == STAGE_UNUSED)
            cli_warn("%s %s is a hook for %s, which neap does not run: it is in manifests/unused.yaml",
                     item->kind->name, item->name, item->hook);
        else if (item->stage == STAGE_POST_HOOK && strstr(item->hook, "pre-upgrade"))
            cli_warn("%s %s runs after the workloads, since it is not a hook for pre-install",
                     item->kind->name, item->name);
        else if (holds_secret(item))
            cli_warn("the values of Secret %s are in manifests/secrets.yaml, and will be in the Policy; "
                     "--no-secrets leaves Secrets out",
                     item->name);
    }
    NEAP_JSON_EACH (crd, release->guesses)
        cli_warn("the objects have no CRD for %s, so " CLI_KINDS_FILE " guesses its plural and scope",
                 neap_json_str(crd, "/spec/names/kind"));
}

static void add_file(file_list *files, const char *path, const char *text)
{
    files->items[files->count++] = (cli_template){path, text};
}

static void add_document(neap_buf *text, const cJSON *object)
{
    neap_buf_puts(text, text->length > 0 ? "---\n" : "");
    neap_yaml_print(text, object);
}

/* Returns the paths of each component's files. */
static cJSON *add_manifests(file_list *files, const cli_release *release)
{
    neap_arena *arena = release->arena;
    cJSON *components = neap_json_object(arena);
    neap_buf text = NEAP_BUF_INIT;
    bool private = false;
    for (const release_object *item = release->objects; item < release->objects + release->count; item++) {
        add_document(&text, item->object);
        private = private || holds_secret(item);
        if (text.length < FULL_FILE && neap_same(item->component, item[1].component))
            continue;
        cJSON *paths = neap_json_get(components, item->component);
        const char *part = paths ? neap_arena_printf(arena, ".%zu", neap_json_count(paths) + 1) : "";
        const char *path = neap_arena_printf(arena, "manifests/%s%s.yaml", item->component, part);
        paths = paths ? paths : neap_json_add(arena, components, item->component, neap_json_array(arena));
        neap_json_push(paths, neap_json_string(arena, path));
        files->items[files->count++] = (cli_template){path, neap_buf_finish(&text, arena), private};
        private = false;
    }
    return components;
}

/* A password cannot be taken back out of a repository's history. */
static void add_gitignore(file_list *files, neap_arena *arena)
{
    neap_buf text = NEAP_BUF_INIT;
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].private)
            neap_buf_printf(&text, "%s\n", strrchr(files->items[i].path, '/') + 1);
    if (text.length > 0)
        add_file(files, "manifests/.gitignore", neap_buf_finish(&text, arena));
}

static const char *input_text(const cli_release *release)
{
    neap_arena *arena = release->arena;
    cJSON *parent = neap_json_object(arena);
    neap_json_set_str(arena, parent, "apiVersion", release->api_version);
    neap_json_set_str(arena, parent, "kind", release->kind);
    neap_json_set_str(arena, neap_json_ensure(arena, parent, "/metadata"), "name", release->name);
    neap_json_set_str(arena, neap_json_ensure(arena, parent, "/metadata"), "namespace", release->ns);
    neap_json_set(arena, parent, "spec", neap_json_copy(arena, release->settings));
    neap_buf text = NEAP_BUF_INIT;
    neap_yaml_print(&text, parent);
    return neap_buf_finish(&text, arena);
}

static const char *guesses_text(const cli_release *release)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_buf_puts(&text,
                  "# Guesses, for commands that have no cluster to ask. Put the real CRDs in their place.\n");
    NEAP_JSON_EACH (crd, release->guesses)
        add_document(&text, crd);
    return neap_buf_finish(&text, release->arena);
}

static const cli_template *files_of(const cli_release *release)
{
    file_list files = {NEAP_NEW(release->arena, cli_template, release->count + OTHER_FILES + 1)};
    const cJSON *paths = add_manifests(&files, release);
    add_gitignore(&files, release->arena);
    add_file(&files, "policy.lua", cli_release_policy(release, paths));
    add_file(&files, "input.yaml", input_text(release));
    add_file(&files, "spec/policy_spec.lua", cli_release_spec(release));
    if (release->guesses->child)
        add_file(&files, CLI_KINDS_FILE, guesses_text(release));
    return files.items;
}

static int scaffold(const cli_template **out, cli_release *release, preview_workspace *workspace,
                    cli_strings paths, neap_error *err)
{
    if (cli_release_read(release, workspace, paths, err) < 0)
        return err->code;
    cli_release_order(release);
    if (release->used == 0)
        return neap_fail(err, NEAP_EINVALID, "no objects for a policy in %s",
                         paths.count > 1                  ? "the files"
                         : neap_same(paths.items[0], "-") ? "<stdin>"
                                                          : paths.items[0]);
    place_parent(release);
    name_group(release);
    warn(release);
    cli_release_direct(release);
    cli_release_parametrise(release);
    *out = files_of(release);
    return NEAP_OK;
}

int cli_scaffold_from(const cli_template **out, const char *name, const char *kind, const cli_args *args,
                      neap_error *err)
{
    preview_workspace workspace;
    cli_release release = {.name = name,
                           .kind = kind,
                           .ns = cli_value(args, "namespace"),
                           .without_secrets = cli_switch(args, "no-secrets"),
                           .arena = args->arena};
    int rc = cli_workspace_init(&workspace, args, err);
    if (rc == NEAP_OK)
        rc = scaffold(out, &release, &workspace, paths_of(args), err);
    preview_workspace_free(&workspace);
    return rc;
}
