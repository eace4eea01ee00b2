/* Checking the tables that scripts hand over against a description of their keys. */
#ifndef NEAP_SCRIPT_SANDBOX_SHAPE_H
#define NEAP_SCRIPT_SANDBOX_SHAPE_H

#include "path.h"

#include <neap/json.h>

enum {
    NEAP_IS_STRING = 1 << 0,
    NEAP_IS_INTEGER = 1 << 1,
    NEAP_IS_NUMBER = 1 << 2,
    NEAP_IS_BOOLEAN = 1 << 3,
    NEAP_IS_TABLE = 1 << 4, /* with named keys */
    NEAP_IS_LIST = 1 << 5,
    NEAP_IS_FUNCTION = 1 << 6,
    NEAP_IS_DATA = NEAP_IS_FUNCTION - 1,
};

/** A rule for a string. */
typedef struct neap_syntax {
    bool (*accepts)(const char *text);
    const char *description; /* follows "must be" */
} neap_syntax;

typedef struct neap_shape {
    const char *name; /* of the key, where the shape is one of `fields` */
    unsigned types;
    bool required;
    const struct neap_shape *fields; /* every key that a table may have, up to one with no name */
    const struct neap_shape *each;   /* the entries of a list, or the values of a map */
    const char *const *choices;      /* the strings allowed, up to NULL */
    const neap_syntax *syntax;
} neap_shape;

#define NEAP_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

extern const neap_shape neap_any_string;

/** Also turns an empty table into an empty list, or back, where the shape takes only that one. */
int neap_shape_check(cJSON *value, const neap_shape *shape, const neap_path *path, neap_error *err);

extern const neap_syntax neap_not_empty, neap_dns_label, neap_dns_name, neap_object_name_syntax, neap_kind_id;

/** Whether `text` is not empty, and has only ASCII letters, digits and the characters of `others`. */
bool neap_is_word(const char *text, const char *others);

#endif
