/* The paths that `neap.file` takes. */
#ifndef NEAP_SCRIPT_BINDINGS_FILE_H
#define NEAP_SCRIPT_BINDINGS_FILE_H

#include <neap/arena.h>

/** The one spelling of `path` among a policy's files, or why it cannot be one of them. */
int neap_file_path(const char **out, const char *path, neap_arena *arena, neap_error *err);

#endif
