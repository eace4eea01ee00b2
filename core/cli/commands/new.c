#include "cli/args/command.h"
#include "cli/output/print.h"
#include "cli/output/templates.h"
#include "cli/scaffold/from.h"

#include <neap/policy.h>
#include <neap/text.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_NAME = 40
};

typedef struct project {
    const char *folder, *name, *kind;
    bool members;
    neap_arena *arena;
    const cli_template *made; /* from the objects of --from, or NULL */
} project;

static bool is_valid_name(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= MAX_NAME && islower((unsigned char)name[0]) && name[length - 1] != '-' &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == length;
}

/* "web-shop" gives "WebShop". */
static const char *kind_for(const char *name, neap_arena *arena)
{
    neap_buf kind = NEAP_BUF_INIT;
    for (const char *c = name; *c; c++)
        if (*c != '-')
            neap_buf_putc(&kind, (char)(c == name || c[-1] == '-' ? toupper((unsigned char)*c) : *c));
    return neap_buf_finish(&kind, arena);
}

static const char *fill(const project *p, const char *text)
{
    static const char name[] = "@name@", kind[] = "@Kind@";
    neap_buf out = NEAP_BUF_INIT;
    while (*text) {
        if (neap_has_prefix(text, name) || neap_has_prefix(text, kind)) {
            neap_buf_puts(&out, neap_has_prefix(text, name) ? p->name : p->kind);
            text += strlen(name);
        } else {
            neap_buf_putc(&out, *text++);
        }
    }
    return neap_buf_finish(&out, p->arena);
}

static const char *path_in(const project *p, const char *relative)
{
    return neap_arena_printf(p->arena, "%s/%s", p->folder, relative);
}

static int write_file(const project *p, const char *relative, const char *text, bool private, neap_error *err)
{
    const char *path = path_in(p, relative);
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(neap_arena_strndup(p->arena, path, (size_t)(slash - path)), 0777); /* open reports a failure */
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, private ? 0600 : 0666);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return neap_fail(err, NEAP_ERROR, "cannot write %s: %s", path, strerror(errno));
    return NEAP_OK;
}

static int check_free(const project *p, const cli_template *files, neap_error *err)
{
    struct stat info;
    for (const cli_template *file = files; file->path; file++)
        if (lstat(path_in(p, file->path), &info) == 0)
            return neap_fail(err, NEAP_EINVALID, "%s exists already; nothing was written",
                             path_in(p, file->path));
    return NEAP_OK;
}

static int write_templates(const project *p, const cli_template *files, neap_error *err)
{
    for (const cli_template *file = files; file->path; file++)
        if (write_file(p, file->path, files == p->made ? file->text : fill(p, file->text), file->private,
                       err) < 0)
            return err->code;
    return NEAP_OK;
}

static int write_project(const project *p, neap_error *err)
{
    const cli_template *files = p->made ? p->made : p->members ? cli_member_templates : cli_templates;
    if (check_free(p, files, err) < 0 || check_free(p, cli_tool_templates, err) < 0 ||
        write_templates(p, files, err) < 0 || write_templates(p, cli_tool_templates, err) < 0)
        return err->code;
    for (size_t i = 0; neap_builtin_path(i); i++) {
        const char *path = neap_builtin_path(i);
        if ((neap_has_prefix(path, "meta/") || neap_has_prefix(path, "lib/")) &&
            write_file(p, neap_arena_printf(p->arena, ".neap/%s", path), neap_builtin_file(path), false,
                       err) < 0)
            return err->code;
    }
    return NEAP_OK;
}

static void print_next_steps(const project *p)
{
    cli_line(CLI_PLAIN, "Wrote policy %s, for the kind %s, into %s/", p->name, p->kind, p->folder);
    cli_line(CLI_PLAIN, "  policy.lua            what a %s consists of", p->kind);
    if (p->made)
        cli_line(CLI_PLAIN, "  manifests/            its objects, a file for each component");
    if (p->members)
        cli_line(CLI_PLAIN, "  model.lua             how the system answers in simulations");
    cli_line(CLI_PLAIN, "  input.yaml            a %s", p->kind);
    cli_line(CLI_PLAIN, "  spec/policy_spec.lua  its tests, for busted");
    cli_line(CLI_PLAIN, "  .luarc.json, .neap/   types and completion in your editor");
    cli_end();
    cli_line(CLI_BOLD, "Next:");
    cli_line(CLI_PLAIN, "  cd %s", p->folder);
    cli_line(CLI_PLAIN, "  neap plan . -f input.yaml");
    cli_line(CLI_PLAIN, "  neap simulate . -f input.yaml%s", p->members ? " --explore 100" : "");
    cli_line(CLI_PLAIN, "  busted");
    if (p->made)
        cli_line(CLI_PLAIN,
                 "  neap plan . -f input.yaml --live    # what taking over a running release would do");
}

static int check_usage(const cli_args *args, neap_error *err)
{
    bool from = cli_value(args, "from");
    if (from && cli_switch(args, "members"))
        return neap_fail(err, NEAP_EINVALID,
                         "--from and --members start different policies: give one of them");
    if (!from && args->operands.count > 1)
        return neap_fail(err, NEAP_EINVALID, "unexpected argument \"%s\"; usage: neap new %s",
                         args->operands.items[1], args->command->usage);
    if (!from &&
        (cli_value(args, "namespace") || cli_value(args, "schema") || cli_switch(args, "no-secrets")))
        return neap_fail(err, NEAP_EINVALID, "--namespace, --schema and --no-secrets need --from");
    return NEAP_OK;
}

static int run(const cli_args *args, neap_error *err)
{
    if (check_usage(args, err) < 0)
        return err->code;
    char *folder = neap_arena_strdup(args->arena, args->operands.items[0]);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/'; length--)
        folder[length - 1] = '\0';
    const char *slash = strrchr(folder, '/'), *name = slash ? slash + 1 : folder;
    if (!is_valid_name(name))
        return neap_fail(
            err, NEAP_EINVALID,
            "\"%s\" cannot name a policy: use up to %d lower-case letters, digits and inner dashes, "
            "starting with a letter",
            name, MAX_NAME);
    project p = {folder, name, kind_for(name, args->arena), cli_switch(args, "members"), args->arena};
    if (cli_value(args, "from") && cli_scaffold_from(&p.made, name, p.kind, args, err) < 0)
        return err->code;
    if (write_project(&p, err) < 0)
        return err->code;
    print_next_steps(&p);
    return CLI_EXIT_OK;
}

static const cli_flag members = {.name = "members",
                                 .help = "start a member set, with a model and an exploration"};

static const cli_flag from = {"from", 0, "FILE",
                              "start from the objects in files, in a folder, or with - on standard input"};
static const cli_flag home = {"namespace", 'n', "NAME",
                              "with --from: the namespace of the parent, and so of objects that name none"};
static const cli_flag no_secrets = {.name = "no-secrets",
                                    .help = "with --from: leave Secrets out of the policy"};

const cli_command cli_new_command = {
    .name = "new",
    .summary = "start a policy, with an input, a spec and editor settings",
    .usage = "NAME [--members | --from FILE...]",
    .description =
        "Writes a working policy into the folder NAME, which may be a path, together with a parent to "
        "try it on, a busted spec, and type stubs and settings for lua-language-server.\n\nWith --from, the "
        "policy gives back the objects that you have, in a safe order, and takes over those that are "
        "running.",
    .examples =
        (const cli_example[]){
            {"A policy for the new kind WebShop", "neap new web-shop"},
            {"For a database with a primary and replicas", "neap new my-db --members"},
            {"From a chart", "helm template shop ./chart | neap new shop --from -"},
            {0},
        },
    .flags = (const cli_flag *const[]){&members, &from, &home, &no_secrets, &cli_flag_schema, NULL},
    .min_operands = 1,
    .max_operands = CLI_MANY,
    .run = run,
};
