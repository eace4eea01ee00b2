/* A place in a value, kept on the C stack and spelt out only when there is an error to report. */
#ifndef NEAP_SCRIPT_SANDBOX_PATH_H
#define NEAP_SCRIPT_SANDBOX_PATH_H

#include <neap/error.h>

#include <stddef.h>

/** NULL is the value itself. */
typedef struct neap_path {
    const struct neap_path *up;
    const char *key; /* NULL for an entry of a list */
    size_t index;    /* from 1, as in Lua */
} neap_path;

#define NEAP_PATH(above, name) (&(const neap_path){.up = (above), .key = (name)})
#define NEAP_PATH_AT(above, position) (&(const neap_path){.up = (above), .index = (position)})

/** Fails with NEAP_EINVALID and "<path> <text>", as in "spec.ports[2].name must be a string". */
int neap_fail_at(neap_error *err, const neap_path *path, const char *format, ...) NEAP_PRINTF(3, 4);

#endif
