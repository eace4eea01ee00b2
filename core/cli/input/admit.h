/* What the API server would do to an object that is read from a file. */
#ifndef NEAP_CLI_INPUT_ADMIT_H
#define NEAP_CLI_INPUT_ADMIT_H

#include "preview/inputs.h"

/** Finds the document's kind, gives it a namespace, and defaults and validates it. */
int cli_admit(preview_document *document, preview_workspace *workspace, neap_error *err);

#endif
