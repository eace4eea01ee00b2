#include "help.h"

#include "cli/output/print.h"

#include <stdio.h>
#include <string.h>

enum {
    WIDTH = 100,
    FLAG_COLUMN = 34
};

const cli_command cli_program = {
    .name = "neap",
    .summary = "a declarative reconciliation engine for Kubernetes",
    .usage = "COMMAND [ARGUMENT]... [FLAG]...",
    .description =
        "A policy, in Lua, says which objects a parent should have, in what order they change, and which "
        "member of a stateful system may be disturbed next. POLICY is a file, a folder with policy.lua, or "
        "the name of a shipped policy.\n\n"
        "The exit status is 0; 1 for differences under --exit-code or a failed expectation; 2 for an error.",
    .examples =
        (const cli_example[]){
            {"Start a policy of your own", "neap new shop"},
            {"See what it would do, without a cluster", "neap plan shop -f shop/input.yaml"},
            {"Install it for a running controller", "neap manifests shop | kubectl apply -f -"},
            {"See what a parent is waiting for", "neap status shop/example"},
            {0},
        },
};

/* Prints from column `indent`, where the cursor is, and ends the line. */
static void print_wrapped(const char *text, int indent)
{
    int column = indent;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        for (text += length; *text == ' ' || *text == '\n'; text++)
            if (*text == '\n')
                column = printf("\n%*s", indent, "") - 1;
    }
    cli_end();
}

static void print_heading(const char *heading)
{
    cli_end();
    cli_line(CLI_BOLD, "%s", heading);
}

static void print_examples(const cli_example *examples)
{
    if (!examples)
        return;
    print_heading("Examples:");
    for (const cli_example *example = examples; example->line; example++) {
        cli_line(CLI_DIM, "  # %s", example->purpose);
        cli_line(CLI_PLAIN, "  %s", example->line);
    }
}

const char *cli_flag_placeholder(const cli_flag *flag)
{
    return flag->choices ? flag->choices : flag->value;
}

static void print_flag(const cli_flag *flag)
{
    int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    column += printf("--%s", flag->name);
    if (flag->value)
        column += printf(" %s", cli_flag_placeholder(flag));
    if (column + 2 > FLAG_COLUMN) {
        cli_end();
        column = 0;
    }
    printf("%*s", FLAG_COLUMN - column, "");
    print_wrapped(flag->help, FLAG_COLUMN);
}

void cli_help_program(const cli_command *const *commands)
{
    cli_line(CLI_PLAIN, "neap: %s", cli_program.summary);
    print_heading("Usage:");
    cli_line(CLI_PLAIN, "  neap %s", cli_program.usage);
    print_heading("Commands:");
    for (const cli_command *const *command = commands; *command; command++)
        if (!(*command)->hidden)
            cli_line(CLI_PLAIN, "  %-12s%s", (*command)->name, (*command)->summary);
    cli_end();
    print_wrapped(cli_program.description, 0);
    print_examples(cli_program.examples);
    cli_end();
    cli_line(CLI_PLAIN, "'neap COMMAND --help' describes a command, and 'neap --version' gives the version.");
}

void cli_help_command(const cli_command *command, neap_arena *arena)
{
    cli_line(CLI_PLAIN, "neap %s: %s", command->name, command->summary);
    print_heading("Usage:");
    cli_line(CLI_PLAIN, "  neap %s %s", command->name, command->usage);
    if (command->description) {
        cli_end();
        print_wrapped(command->description, 0);
    }
    print_examples(command->examples);
    print_heading("Flags:");
    for (const cli_flag **flag = cli_flags_of(command, arena); *flag; flag++)
        print_flag(*flag);
}
