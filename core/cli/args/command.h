/* Commands and their flags, as data: parsing, help, the man page and completions all follow from it. */
#ifndef NEAP_CLI_ARGS_COMMAND_H
#define NEAP_CLI_ARGS_COMMAND_H

#include <neap/arena.h>

#include <stdbool.h>
#include <stdint.h>

/** Exit statuses. A command that fails returns a negative neap_code instead, and main reports it. */
enum {
    CLI_EXIT_OK = 0,
    CLI_EXIT_UNMET = 1, /* differences under --exit-code, or a failed expectation */
    CLI_EXIT_ERROR = 2, /* the command has already said why */
};

typedef struct cli_flag {
    const char *name;    /* without the dashes */
    char letter;         /* or 0 */
    const char *value;   /* its placeholder, NULL for a switch. "FILE" and "DIR" complete as paths. */
    const char *help;    /* one phrase, without a full stop */
    const char *choices; /* "text|json": the only values allowed; or NULL */
} cli_flag;

typedef struct cli_example {
    const char *purpose, *line;
} cli_example;

typedef struct cli_args cli_args;

#define CLI_MANY SIZE_MAX

typedef struct cli_command {
    const char *name;
    const char *summary;          /* one phrase, without a full stop */
    const char *usage;            /* what follows the name: "POLICY... -f FILE..." */
    const char *description;      /* paragraphs, separated by "\n\n"; wrapped when printed */
    const cli_example *examples;  /* ended by a zeroed one */
    const cli_flag *const *flags; /* ended by NULL; --help and --color come with every command */
    size_t min_operands, max_operands;
    bool hidden;
    /** Returns an exit status, or a negative code with `err` set. */
    int (*run)(const cli_args *args, neap_error *err);
} cli_command;

/* Flags that several commands take. */
extern const cli_flag cli_flag_filename;    /* -f */
extern const cli_flag cli_flag_namespace;   /* -n */
extern const cli_flag cli_flag_selector;    /* -l */
extern const cli_flag cli_flag_output;      /* -o text|json */
extern const cli_flag cli_flag_output_page; /* -o text|json|markdown|html */
extern const cli_flag cli_flag_output_yaml; /* -o yaml|json */
extern const cli_flag cli_flag_kubeconfig, cli_flag_context, cli_flag_param, cli_flag_lib, cli_flag_schema,
    cli_flag_health_dir, cli_flag_live, cli_flag_color, cli_flag_help;

/** A command's own flags and those of every command, ended by NULL. */
const cli_flag **cli_flags_of(const cli_command *command, neap_arena *arena);

typedef struct cli_strings {
    const char **items;
    size_t count;
} cli_strings;

typedef struct cli_setting {
    const cli_flag *flag;
    const char *value;
    struct cli_setting *next;
} cli_setting;

struct cli_args {
    const cli_command *command;
    const cli_command *const *commands; /* all of them, ended by NULL; hidden ones come last */
    cli_strings operands;
    cli_setting *settings; /* in the order given */
    neap_arena *arena;     /* lives until the command has returned */
};

/** Parses what follows the command's name. Flags and operands may be mixed; "--" ends the flags. */
int cli_args_parse(cli_args *out, const cli_command *command, int argc, char **argv, neap_arena *arena,
                   neap_error *err);

/* A flag is asked for by its long name. One that the command does not take counts as not given. */

/** The last value given, or NULL. */
const char *cli_value(const cli_args *args, const char *name);
/** Every value given, in order. */
cli_strings cli_values(const cli_args *args, const char *name);
bool cli_switch(const cli_args *args, const char *name);
/** Leaves `*out` as it is if the flag was not given. */
int cli_integer(int64_t *out, const cli_args *args, const char *name, int64_t min, int64_t max,
                neap_error *err);
/** Whether "-o json" was given. */
bool cli_wants_json(const cli_args *args);

#endif
