/* What the API server would do to an object that is read from a file. */
#ifndef NEAP_CLI_INPUT_ADMIT_H
#define NEAP_CLI_INPUT_ADMIT_H

#include "inputs.h"

/** Finds the document's kind, gives it a namespace, and defaults and validates it. */
int cli_admit(cli_document *document, cli_workspace *workspace, neap_error *err);

/** Gives `object` what applying it over `existing` would leave in place: identity, status, neap's record. */
void cli_admit_over(cJSON *object, const cJSON *existing, neap_arena *arena);

#endif
