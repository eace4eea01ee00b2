/* Completion scripts for shells. An operand completes as a path or as one of `operand_words`. */
#include "cli/args/command.h"

#include <neap/policy.h>
#include <neap/text.h>

#include <stdio.h>
#include <string.h>

static bool is_listed(const cli_command *command)
{
    return command && !command->hidden;
}

static const char *spaced(neap_arena *arena, const char *choices)
{
    char *words = neap_arena_strdup(arena, choices);
    for (char *bar = strchr(words, '|'); bar; bar = strchr(bar, '|'))
        *bar = ' ';
    return words;
}

static bool takes_policies(const cli_command *command)
{
    return strstr(command->usage, "POLICY") != NULL;
}

static const char *operand_words(const cli_command *command, neap_arena *arena)
{
    if (neap_same(command->name, "completion"))
        return spaced(arena, command->usage);
    neap_buf words = NEAP_BUF_INIT;
    for (size_t i = 0; takes_policies(command) && neap_policy_shipped(i); i++)
        neap_buf_printf(&words, "%s%s", i ? " " : "", neap_policy_shipped(i));
    return neap_buf_finish(&words, arena);
}

/* Text for single quotes and for zsh's brackets, with what is special in them replaced. */
static const char *quotable(neap_arena *arena, const char *text)
{
    static const char special[] = "'[]:\\", plain[] = "`();/";
    char *copy = neap_arena_strdup(arena, text);
    for (char *c = strpbrk(copy, special); c; c = strpbrk(c, special))
        *c = plain[strchr(special, *c) - special];
    return copy;
}

static void bash_flag_value(const cli_flag *flag, neap_arena *arena)
{
    printf("    --%s", flag->name);
    if (flag->letter)
        printf(" | -%c", flag->letter);
    if (flag->choices)
        printf(") words='%s' ;;\n", spaced(arena, flag->choices));
    else if (neap_same(flag->value, "FILE") || neap_same(flag->value, "DIR"))
        printf(") paths=%s ;;\n", neap_same(flag->value, "DIR") ? "-d" : "-f");
    else
        puts(") ;;");
}

static void bash_command(const cli_command *command, neap_arena *arena)
{
    const cli_flag **flags = cli_flags_of(command, arena);
    printf("  %s)\n    case $previous in\n", command->name);
    for (const cli_flag **flag = flags; *flag; flag++)
        if ((*flag)->value)
            bash_flag_value(*flag, arena);
    printf("    *)\n      if [[ $word == -* ]]; then\n        words='");
    for (const cli_flag **flag = flags; *flag; flag++)
        printf("%s--%s", flag == flags ? "" : " ", (*flag)->name);
    printf("'\n      else\n        words='%s' paths=%s\n      fi\n      ;;\n    esac\n    ;;\n",
           operand_words(command, arena), takes_policies(command) ? "-f" : "''");
}

static void print_bash(const cli_args *args)
{
    neap_arena *arena = args->arena;
    puts("# shellcheck shell=bash\n"
         "_neap() {\n"
         "  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' paths=''\n"
         "  local command=${COMP_WORDS[1]}\n"
         "  ((COMP_CWORD > 1)) || command=help\n"
         "  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "  [[ $word != = ]] || word=''\n"
         "  case $command in");
    printf("  help) words='help version");
    for (const cli_command *const *command = args->commands; is_listed(*command); command++)
        printf(" %s", (*command)->name);
    puts("' ;;");
    for (const cli_command *const *command = args->commands; is_listed(*command); command++)
        bash_command(*command, arena);
    puts("  esac\n"
         "  [[ -z $paths ]] || compopt -o filenames 2>/dev/null\n"
         "  mapfile -t COMPREPLY < <(\n"
         "    compgen -W \"$words\" -- \"$word\"\n"
         "    [[ -z $paths ]] || compgen \"$paths\" -- \"$word\"\n"
         "  )\n"
         "}\n"
         "complete -F _neap neap");
}

static void zsh_flag(const cli_flag *flag, neap_arena *arena)
{
    const char *value = "";
    if (flag->choices)
        value = neap_arena_printf(arena, ":value:(%s)", spaced(arena, flag->choices));
    else if (neap_same(flag->value, "FILE") || neap_same(flag->value, "DIR"))
        value = neap_same(flag->value, "DIR") ? ":folder:_files -/" : ":file:_files";
    else if (flag->value)
        value = neap_arena_printf(arena, ":%s: ", quotable(arena, flag->value));
    const char *help = quotable(arena, flag->help);
    printf("      '*--%s%s[%s]%s' \\\n", flag->name, flag->value ? "=" : "", help, value);
    if (flag->letter)
        printf("      '*-%c%s[%s]%s' \\\n", flag->letter, flag->value ? "+" : "", help, value);
}

static void print_zsh(const cli_args *args)
{
    neap_arena *arena = args->arena;
    puts("#compdef neap\n_neap() {\n  local -a subcommands=(");
    for (const cli_command *const *command = args->commands; is_listed(*command); command++)
        printf("    '%s:%s'\n", (*command)->name, quotable(arena, (*command)->summary));
    puts("  )\n"
         "  if ((CURRENT == 2)); then\n    _describe command subcommands\n    return\n  fi\n"
         "  shift words\n  ((CURRENT--))\n  case $words[1] in");
    for (const cli_command *const *command = args->commands; is_listed(*command); command++) {
        printf("  %s)\n    _arguments \\\n", (*command)->name);
        for (const cli_flag **flag = cli_flags_of(*command, arena); *flag; flag++)
            zsh_flag(*flag, arena);
        printf("      '*:argument:{compadd -- %s%s}'\n    ;;\n", operand_words(*command, arena),
               takes_policies(*command) ? "; _files" : "");
    }
    puts("  esac\n}\nif [[ $funcstack[1] == _neap ]]; then\n  _neap \"$@\"\nelse\n  compdef _neap neap\nfi");
}

static void fish_flag(const char *start, const cli_flag *flag, neap_arena *arena)
{
    printf("%s -l %s -d '%s'", start, flag->name, quotable(arena, flag->help));
    if (flag->letter)
        printf(" -s %c", flag->letter);
    if (flag->choices)
        printf(" -x -a '%s'", spaced(arena, flag->choices));
    else if (flag->value)
        printf(neap_same(flag->value, "FILE") || neap_same(flag->value, "DIR") ? " -r -F" : " -x");
    putchar('\n');
}

static void print_fish(const cli_args *args)
{
    neap_arena *arena = args->arena;
    puts("complete -c neap -f");
    for (const cli_command *const *command = args->commands; is_listed(*command); command++) {
        const char *name = (*command)->name;
        const char *start =
            neap_arena_printf(arena, "complete -c neap -n '__fish_seen_subcommand_from %s'", name);
        printf("complete -c neap -n __fish_use_subcommand -a %s -d '%s'\n", name,
               quotable(arena, (*command)->summary));
        printf("%s -a '%s'%s\n", start, operand_words(*command, arena),
               takes_policies(*command) ? " -F" : "");
        for (const cli_flag **flag = cli_flags_of(*command, arena); *flag; flag++)
            fish_flag(start, *flag, arena);
    }
}

static int run(const cli_args *args, neap_error *err)
{
    const char *shell = args->operands.items[0];
    if (neap_same(shell, "bash"))
        print_bash(args);
    else if (neap_same(shell, "zsh"))
        print_zsh(args);
    else if (neap_same(shell, "fish"))
        print_fish(args);
    else
        return neap_fail(err, NEAP_EINVALID, "there are completions for bash, zsh and fish, not \"%s\"",
                         shell);
    return CLI_EXIT_OK;
}

const cli_command cli_completion_command = {
    .name = "completion",
    .summary = "print a completion script for a shell",
    .usage = "bash|zsh|fish",
    .description = "Prints a script that completes commands, flags, paths and the names of shipped policies.",
    .examples =
        (const cli_example[]){
            {"In bash", "source <(neap completion bash)"},
            {"In zsh, after compinit", "source <(neap completion zsh)"},
            {"In fish", "neap completion fish | source"},
            {0},
        },
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
