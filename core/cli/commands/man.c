/* The manual page, in roff. */
#include "cli/args/help.h"

#include <neap/version.h>

#include <stdio.h>
#include <string.h>

/* `gap` is the request that starts a new paragraph. */
static void put_text(const char *text, const char *gap)
{
    bool line_start = true;
    for (const char *c = text; *c; c++) {
        if (line_start && (*c == '.' || *c == '\''))
            fputs("\\&", stdout);
        line_start = *c == '\n';
        if (c[0] == '\n' && c[1] == '\n') {
            printf("\n%s\n", gap);
            c++;
        } else if (*c == '-') {
            fputs("\\-", stdout);
        } else if (*c == '\\') {
            fputs("\\e", stdout);
        } else {
            putchar(*c);
        }
    }
}

static void put_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_text(text, ".PP");
    puts(after);
}

static void put_examples(const cli_example *examples)
{
    for (const cli_example *example = examples; example && example->line; example++) {
        put_line(".PP\n", example->purpose, ":");
        put_line(".RS\n.nf\n", example->line, "\n.fi\n.RE");
    }
}

static void put_flag(const cli_flag *flag)
{
    puts(".TP");
    if (flag->letter)
        printf("\\fB\\-%c\\fR, ", flag->letter);
    fputs("\\fB\\-\\-", stdout);
    put_text(flag->name, "");
    put_line(flag->value ? "\\fR \\fI" : "", flag->value ? cli_flag_placeholder(flag) : "", "\\fR");
    put_line("", flag->help, "");
}

static void put_command(const cli_command *command)
{
    printf(".SS neap %s ", command->name);
    put_line("", command->usage, "");
    put_line("", command->description ? command->description : command->summary, "");
    for (const cli_flag *const *flag = command->flags; flag && *flag; flag++)
        put_flag(*flag);
    put_examples(command->examples);
}

static int run(const cli_args *args, neap_error *err)
{
    (void)err;
    puts(".TH NEAP 1 \"\" \"neap " NEAP_VERSION "\" \"User Commands\"");
    put_line(".SH NAME\nneap \\- ", cli_program.summary, "");
    put_line(".SH SYNOPSIS\n.B neap\n", cli_program.usage, "");
    put_line(".SH DESCRIPTION\n", cli_program.description, "");
    puts(".SH COMMANDS");
    for (const cli_command *const *command = args->commands; *command; command++)
        if (!(*command)->hidden)
            put_command(*command);
    puts(".SH FLAGS OF EVERY COMMAND");
    put_flag(&cli_flag_color);
    put_flag(&cli_flag_help);
    puts(".SH ENVIRONMENT");
    put_line(".TP\n.B KUBECONFIG\n", "The kubeconfig files to use, unless --kubeconfig is given.", "");
    put_line(".TP\n.B NO_COLOR\n", "If not empty, turns colour off, unless --color=always is given.", "");
    puts(".SH EXAMPLES");
    put_examples(cli_program.examples);
    puts(".SH SEE ALSO\n.BR kubectl (1)");
    return CLI_EXIT_OK;
}

const cli_command cli_man_command = {
    .name = "man",
    .summary = "print the manual page, in roff",
    .usage = "",
    .hidden = true,
    .run = run,
};
