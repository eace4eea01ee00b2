#include "cli/args/help.h"
#include "cli/output/print.h"

#include <neap/text.h>
#include <neap/version.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Each is defined in its file in commands/. */
extern const cli_command cli_plan_command, cli_render_command, cli_simulate_command, cli_run_command,
    cli_manifests_command, cli_status_command, cli_check_command, cli_new_command, cli_completion_command,
    cli_man_command, cli_do_command, cli_approve_command, cli_history_command;

/* In the order that help lists them. */
static const cli_command *const commands[] = {
    &cli_plan_command,      &cli_render_command,
    &cli_simulate_command,  &cli_run_command,
    &cli_manifests_command, &cli_status_command,
    &cli_do_command,        &cli_approve_command,
    &cli_history_command,   &cli_check_command,
    &cli_new_command,       &cli_completion_command,
    &cli_man_command,       NULL,
};

static const cli_command *find_command(const char *name)
{
    const cli_command *const *command = commands;
    while (*command && !neap_same((*command)->name, name))
        command++;
    return *command;
}

static int unknown_command(const char *name, neap_arena *arena, neap_error *err)
{
    size_t count = 0;
    while (commands[count])
        count++;
    const char **names = NEAP_NEW(arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = commands[i]->name;
    const char *meant = neap_suggest(name, names, count);
    if (meant)
        return neap_fail(err, NEAP_EINVALID, "unknown command \"%s\"; did you mean \"%s\"?", name, meant);
    if (name[0] == '-')
        return neap_fail(err, NEAP_EINVALID, "the command comes before %s; see 'neap --help'", name);
    return neap_fail(err, NEAP_EINVALID, "unknown command \"%s\"; see 'neap --help'", name);
}

static int show_help(const char *topic, neap_arena *arena, neap_error *err)
{
    const cli_command *command = find_command(topic);
    if (command)
        cli_help_command(command, arena);
    else if (topic)
        return unknown_command(topic, arena, err);
    else
        cli_help_program(commands);
    return CLI_EXIT_OK;
}

static int dispatch(int argc, char **argv, neap_arena *arena, neap_error *err)
{
    const char *name = argc > 1 ? argv[1] : "help";
    if (neap_same(name, "help") || neap_same(name, "--help") || neap_same(name, "-h"))
        return show_help(argc > 2 ? argv[2] : NULL, arena, err);
    if (neap_same(name, "version") || neap_same(name, "--version")) {
        puts("neap " NEAP_VERSION);
        return CLI_EXIT_OK;
    }

    const cli_command *command = find_command(name);
    if (!command)
        return unknown_command(name, arena, err);
    cli_args args;
    if (cli_args_parse(&args, command, argc - 2, argv + 2, arena, err) < 0)
        return err->code;
    args.commands = commands;
    cli_color_configure(cli_value(&args, "color"));
    return cli_switch(&args, "help") ? show_help(name, arena, err) : command->run(&args, err);
}

int main(int argc, char **argv)
{
    neap_arena arena = NEAP_ARENA_INIT;
    neap_error err = NEAP_ERROR_INIT;
    cli_color_configure(NULL);
    int status = dispatch(argc, argv, &arena, &err);
    if (status >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = neap_fail(&err, NEAP_ERROR, "cannot write the output: %s", strerror(errno));
    if (status < 0)
        cli_error("%s", err.message);
    cli_progress("%s", "");
    neap_arena_release(&arena);
    return status < 0 ? CLI_EXIT_ERROR : status;
}
