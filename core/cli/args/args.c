/* Parsing a command line as kubectl does: "-f x", "-fx", "-f=x", "--filename x" and "--filename=x". */
#include "command.h"

#include <neap/text.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    cli_args *args;
    const cli_flag **flags;
    char **next, **end;
    cli_setting **tail;
} parser;

const cli_flag **cli_flags_of(const cli_command *command, neap_arena *arena)
{
    size_t count = 0;
    while (command->flags && command->flags[count])
        count++;
    const cli_flag **flags = NEAP_NEW(arena, const cli_flag *, count + 3);
    for (size_t i = 0; i < count; i++)
        flags[i] = command->flags[i];
    flags[count] = &cli_flag_color;
    flags[count + 1] = &cli_flag_help;
    return flags;
}

static bool is_choice(const char *choices, const char *value)
{
    for (const char *choice = choices; *choice;) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(value) && strncmp(choice, value, length) == 0)
            return true;
        choice += length + (choice[length] == '|');
    }
    return false;
}

/* `value` is what was attached to the flag, or NULL. */
static int take_flag(parser *p, const cli_flag *flag, const char *value, neap_error *err)
{
    if (!value && flag->value && p->next == p->end)
        return neap_fail(err, NEAP_EINVALID, "--%s needs a value (%s)", flag->name,
                         flag->choices ? flag->choices : flag->value);
    if (!value)
        value = flag->value ? *p->next++ : "true";
    const char *choices = flag->value ? flag->choices : "true|false";
    if (choices && !is_choice(choices, value))
        return neap_fail(err, NEAP_EINVALID, "--%s takes %s, not \"%s\"", flag->name, choices, value);

    cli_setting *setting = NEAP_NEW(p->args->arena, cli_setting, 1);
    *setting = (cli_setting){flag, value};
    *p->tail = setting;
    p->tail = &setting->next;
    return NEAP_OK;
}

static const cli_flag *flag_named(const parser *p, const char *name)
{
    for (const cli_flag **flag = p->flags; *flag; flag++)
        if (strcmp((*flag)->name, name) == 0)
            return *flag;
    return NULL;
}

static int unknown_flag(const parser *p, const char *dashes, const char *name, neap_error *err)
{
    size_t count = 0;
    while (p->flags[count])
        count++;
    const char **names = NEAP_NEW(p->args->arena, const char *, count);
    const char *meant = NULL;
    for (size_t i = 0; i < count; i++) {
        names[i] = p->flags[i]->name;
        if (!meant && strlen(name) > 2 && neap_has_prefix(names[i], name))
            meant = names[i];
    }
    if (!meant && strlen(name) > 1)
        meant = neap_suggest(name, names, count);
    if (meant)
        return neap_fail(err, NEAP_EINVALID, "unknown flag %s%s; did you mean --%s?", dashes, name, meant);
    return neap_fail(err, NEAP_EINVALID, "unknown flag %s%s; see 'neap %s --help'", dashes, name,
                     p->args->command->name);
}

static int take_long(parser *p, const char *word, neap_error *err)
{
    size_t length = strcspn(word, "=");
    const char *name = neap_arena_strndup(p->args->arena, word, length);
    const cli_flag *flag = flag_named(p, name);
    if (!flag)
        return unknown_flag(p, "--", name, err);
    return take_flag(p, flag, word[length] ? word + length + 1 : NULL, err);
}

static int take_short(parser *p, const char *word, neap_error *err)
{
    /* "-live" is a slip for --live, not the selector "ive". */
    const cli_flag **flag = p->flags;
    while (*flag && (*flag)->letter != word[0])
        flag++;
    if (!*flag || flag_named(p, word))
        return unknown_flag(p, "-", word, err);
    const char *rest = word + 1;
    return take_flag(p, *flag, *rest ? rest + (*rest == '=') : NULL, err);
}

static int check_operands(const cli_args *args, neap_error *err)
{
    const cli_command *command = args->command;
    if (cli_switch(args, "help"))
        return NEAP_OK;
    if (args->operands.count < command->min_operands)
        return neap_fail(err, NEAP_EINVALID, "an argument is missing; usage: neap %s %s", command->name,
                         command->usage);
    if (args->operands.count > command->max_operands)
        return neap_fail(err, NEAP_EINVALID, "unexpected argument \"%s\"; usage: neap %s %s",
                         args->operands.items[command->max_operands], command->name, command->usage);
    return NEAP_OK;
}

int cli_args_parse(cli_args *out, const cli_command *command, int argc, char **argv, neap_arena *arena,
                   neap_error *err)
{
    *out = (cli_args){.command = command, .arena = arena};
    out->operands.items = NEAP_NEW(arena, const char *, (size_t)argc + 1);
    parser p = {out, cli_flags_of(command, arena), argv, argv + argc, &out->settings};
    bool only_operands = false;
    int rc = NEAP_OK;
    while (rc == NEAP_OK && p.next < p.end) {
        const char *word = *p.next++;
        if (only_operands || word[0] != '-' || !word[1])
            out->operands.items[out->operands.count++] = word;
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else
            rc = word[1] == '-' ? take_long(&p, word + 2, err) : take_short(&p, word + 1, err);
    }
    return rc < 0 ? rc : check_operands(out, err);
}

const char *cli_value(const cli_args *args, const char *name)
{
    const char *value = NULL;
    for (const cli_setting *setting = args->settings; setting; setting = setting->next)
        if (strcmp(setting->flag->name, name) == 0)
            value = setting->value;
    return value;
}

cli_strings cli_values(const cli_args *args, const char *name)
{
    size_t most = 1;
    for (const cli_setting *setting = args->settings; setting; setting = setting->next)
        most++;
    cli_strings values = {NEAP_NEW(args->arena, const char *, most)};
    for (const cli_setting *setting = args->settings; setting; setting = setting->next)
        if (strcmp(setting->flag->name, name) == 0)
            values.items[values.count++] = setting->value;
    return values;
}

bool cli_switch(const cli_args *args, const char *name)
{
    return neap_same(cli_value(args, name), "true");
}

int cli_integer(int64_t *out, const cli_args *args, const char *name, int64_t min, int64_t max,
                neap_error *err)
{
    const char *text = cli_value(args, name);
    if (!text)
        return NEAP_OK;
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || end == text || *end || value < min || value > max)
        return neap_fail(err, NEAP_EINVALID,
                         "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", name, min,
                         max, text);
    *out = value;
    return NEAP_OK;
}

bool cli_wants_json(const cli_args *args)
{
    return neap_same(cli_value(args, "output"), "json");
}
