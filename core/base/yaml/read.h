/* What the YAML files share. */
#ifndef NEAP_BASE_YAML_READ_H
#define NEAP_BASE_YAML_READ_H

#include "base/json/node.h"

/** Types a scalar as kubectl does. `tag` is NULL for a plain scalar. The error holds only the cause. */
int neap_yaml_type(cJSON **out, const char *text, size_t length, const char *tag, neap_arena *arena,
                   neap_error *err);
/** The key that kubectl makes of a scalar. */
int neap_yaml_key(char **out, const char *text, size_t length, const char *tag, neap_arena *arena,
                  neap_error *err);
/** Whether `text` is read as a string without quotes. */
bool neap_yaml_is_string(const char *text);

/** One file that is being read. */
typedef struct neap_yaml_stream {
    cJSON *documents;
    int line;       /* where the part in hand starts; after a failure, where the fault is */
    size_t ceiling; /* the size at which the arena holds too much */
    size_t copied;  /* bytes that aliases and merge keys have added */
    neap_arena *arena;
    neap_error *err;
} neap_yaml_stream;

/** Adds the documents in a part of the file, which is UTF-8. The error holds only the cause. */
int neap_yaml_compose(neap_yaml_stream *stream, const char *text, size_t length);

#endif
