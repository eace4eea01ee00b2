/* For those who print canonical JSON without a tree. */
#ifndef NEAP_BASE_JSON_PRINT_H
#define NEAP_BASE_JSON_PRINT_H

#include <neap/buf.h>

#include <stdbool.h>

/** Adds the bytes as a string, and then `after`. False, adding nothing, unless they are UTF-8 without NUL. */
bool neap_json_print_bytes(neap_buf *out, const char *bytes, size_t length, char after);

#endif
