/* The documents in files and folders, whatever their kinds. */
#ifndef NEAP_CLI_INPUT_FILES_H
#define NEAP_CLI_INPUT_FILES_H

#include "cli/args/command.h"

#include <neap/json.h>

typedef struct cli_entry {
    cJSON *object; /* has a string apiVersion and kind; its line is in `valueint` */
    const char *file;
    struct cli_entry *next;
} cli_entry;

/** Reads files, "-", and the .yaml, .yml and .json files of folders, by name. Lists are flattened. */
int cli_files_read(cli_entry **out, cli_strings paths, neap_arena *arena, neap_error *err);

/** The line of the node at `pointer` in `object`, or else the object's own. */
int cli_line_of(const cJSON *object, const char *pointer);

#endif
