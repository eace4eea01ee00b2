/* From the files that a command is given to the objects of a preview. */
#ifndef NEAP_CLI_INPUT_INPUTS_H
#define NEAP_CLI_INPUT_INPUTS_H

#include "preview/inputs.h"
#include "workspace.h"

/**
 * Reads files, folders and "-". Lists are flattened, and CRDs registered (and kept as documents). Objects
 * without a namespace get that of -n, or "default". Parents are defaulted and validated. An object that looks
 * like a parent but that no policy serves gets a warning. An object that a later file repeats is applied
 * over the earlier one. Errors start "<file>:<line>: ".
 */
int cli_inputs_read(preview_inputs *out, preview_workspace *workspace, const cli_args *args,
                    cli_strings paths, neap_error *err);
/** Reads the files of -f. It is an error if there are none, or if they hold no parent. */
int cli_inputs_load(preview_inputs *out, preview_workspace *workspace, const cli_args *args, neap_error *err);

#endif
