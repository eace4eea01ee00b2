/* The objects that a command is given: from files, or from a cluster. */
#ifndef NEAP_CLI_INPUT_INPUTS_H
#define NEAP_CLI_INPUT_INPUTS_H

#include "base/index.h"
#include "preview/workspace.h"

typedef struct cli_document {
    cJSON *object; /* has a name, and a namespace exactly if its kind is namespaced */
    const neap_kind *kind;
    const char *file; /* NULL if it comes from a cluster */
    int line;
    bool parent; /* some policy serves it, and -l selects it */
} cli_document;

/** Lives in the workspace's arena. A zeroed one is empty. */
typedef struct cli_inputs {
    cli_document *items; /* in the order read; no two are the same object */
    size_t count, capacity;
    cli_index positions;
    const cJSON *snapshot; /* the Snapshot among the files, if any; its objects are in `items` */
} cli_inputs;

/**
 * Reads files, folders and "-". Lists are flattened, and CRDs registered (and kept as documents). Objects
 * without a namespace get that of -n, or "default". Parents are defaulted and validated. An object that looks
 * like a parent but that no policy serves gets a warning. An object that a later file repeats is applied
 * over the earlier one. Errors start "<file>:<line>: ".
 */
int cli_inputs_read(cli_inputs *out, cli_workspace *workspace, const cli_args *args, cli_strings paths,
                    neap_error *err);
/** Reads the files of -f. It is an error if there are none, or if they hold no parent. */
int cli_inputs_load(cli_inputs *out, cli_workspace *workspace, const cli_args *args, neap_error *err);

/** NULL if absent. Borrowed until the next addition. */
cli_document *cli_inputs_find(const cli_inputs *inputs, const char *key);
/** Appends a document, or applies it over the one that is the same object. */
void cli_inputs_put(cli_inputs *inputs, const cli_document *document, neap_arena *arena);
/** Leaves `parent` set only where some policy serves the object and -l selects it. */
int cli_inputs_select(cli_inputs *inputs, const cli_workspace *workspace, const cli_args *args,
                      neap_error *err);
size_t cli_inputs_parents(const cli_inputs *inputs);

/** "<file>:<line>: Kind namespace/name", or without the place if it has none. */
const char *cli_document_label(neap_arena *arena, const cli_document *document);

#endif
