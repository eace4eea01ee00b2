#include "shape.h"

#include <neap/text.h>

#include <stdio.h>
#include <string.h>

enum {
    MAX_FIELDS = 64,
    MAX_LABEL = 63,
    MAX_NAME = 253
};

const neap_shape neap_any_string = {.types = NEAP_IS_STRING};

static const char *const type_names[] = {
    "a string", "an integer", "a number", "a boolean", "a table with named keys", "a list", "a function"};

static unsigned types_of(const cJSON *value)
{
    if (cJSON_IsString(value))
        return NEAP_IS_STRING;
    if (cJSON_IsNumber(value))
        return neap_json_is_integer(value) ? NEAP_IS_INTEGER | NEAP_IS_NUMBER : NEAP_IS_NUMBER;
    if (cJSON_IsBool(value))
        return NEAP_IS_BOOLEAN;
    if (cJSON_IsObject(value))
        return NEAP_IS_TABLE;
    if (cJSON_IsArray(value))
        return NEAP_IS_LIST;
    return cJSON_IsRaw(value) ? NEAP_IS_FUNCTION : 0;
}

/* Fails with "<path> <before>a, b or c<after>". */
static int fail_with_list(neap_error *err, const neap_path *path, const char *before,
                          const char *const *words, size_t count, const char *after)
{
    neap_buf list = NEAP_BUF_INIT;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            neap_buf_puts(&list, i + 1 < count ? ", " : " or ");
        neap_buf_puts(&list, words[i]);
    }
    neap_fail_at(err, path, "%s%s%s", before, neap_buf_text(&list), after);
    neap_buf_free(&list);
    return NEAP_EINVALID;
}

static int wrong_type(const cJSON *value, unsigned types, const neap_path *path, neap_error *err)
{
    const char *wanted[NEAP_COUNT(type_names)], *found = "nil";
    size_t count = 0;
    for (size_t i = 0; i < NEAP_COUNT(type_names); i++) {
        if (types & (1U << i))
            wanted[count++] = type_names[i];
        if (types_of(value) & (1U << i))
            found = type_names[i];
    }
    char after[48];
    snprintf(after, sizeof after, ", not %s", found);
    return fail_with_list(err, path, "must be ", wanted, count, after);
}

static int check_string(const char *text, const neap_shape *shape, const neap_path *path, neap_error *err)
{
    if (shape->syntax && !shape->syntax->accepts(text))
        return neap_fail_at(err, path, "must be %s", shape->syntax->description);
    if (!shape->choices)
        return NEAP_OK;
    size_t count = 0;
    for (; shape->choices[count]; count++)
        if (strcmp(shape->choices[count], text) == 0)
            return NEAP_OK;
    return fail_with_list(err, path, "must be ", shape->choices, count, "");
}

static int unknown_key(const neap_shape *fields, const neap_path *path, neap_error *err)
{
    const char *known[MAX_FIELDS];
    size_t count = 0;
    for (; fields[count].name && count < MAX_FIELDS; count++)
        known[count] = fields[count].name;
    const char *meant = neap_suggest(path->key, known, count);
    if (meant)
        return neap_fail_at(err, path, "is not a known key; did you mean \"%s\"?", meant);
    return fail_with_list(err, path, "is not a known key; expected ", known, count, "");
}

static int check_fields(cJSON *table, const neap_shape *fields, const neap_path *path, neap_error *err)
{
    NEAP_JSON_EACH (member, table) {
        const neap_shape *field = fields;
        while (field->name && strcmp(field->name, member->string) != 0)
            field++;
        if (!field->name)
            return unknown_key(fields, NEAP_PATH(path, member->string), err);
        if (neap_shape_check(member, field, NEAP_PATH(path, member->string), err) < 0)
            return NEAP_EINVALID;
    }
    for (const neap_shape *field = fields; field->name; field++)
        if (field->required && !neap_json_get(table, field->name))
            return neap_fail_at(err, NEAP_PATH(path, field->name), "is required");
    return NEAP_OK;
}

static int check_each(cJSON *table, const neap_shape *each, const neap_path *path, neap_error *err)
{
    neap_path place = {.up = path};
    NEAP_JSON_EACH (item, table) {
        place.key = cJSON_IsObject(table) ? item->string : NULL;
        place.index++;
        if (neap_shape_check(item, each, &place, err) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

int neap_shape_check(cJSON *value, const neap_shape *shape, const neap_path *path, neap_error *err)
{
    const unsigned containers = NEAP_IS_TABLE | NEAP_IS_LIST;
    unsigned types = types_of(value);
    if (!(types & shape->types)) {
        if (!(types & containers) || !(shape->types & containers) || value->child)
            return wrong_type(value, shape->types, path, err);
        value->type ^= cJSON_Object | cJSON_Array;
    }
    if (cJSON_IsString(value))
        return check_string(value->valuestring, shape, path, err);
    if (shape->fields && cJSON_IsObject(value))
        return check_fields(value, shape->fields, path, err);
    return shape->each ? check_each(value, shape->each, path, err) : NEAP_OK;
}

/* Syntax */

static bool is_lower_or_digit(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

bool neap_is_word(const char *text, const char *others)
{
    for (const char *c = text; *c; c++)
        if (!is_lower_or_digit(*c) && !is_upper(*c) && !strchr(others, *c))
            return false;
    return *text != '\0';
}

static bool is_not_empty(const char *text)
{
    return *text != '\0';
}

static bool is_dns_name(const char *text)
{
    for (const char *c = text; *c; c++) {
        bool inner = c > text && c[1] && c[-1] != '.' && c[1] != '.';
        if (!is_lower_or_digit(*c) && !(inner && (*c == '-' || *c == '.')))
            return false;
    }
    return *text && strlen(text) <= MAX_NAME;
}

static bool is_dns_label(const char *text)
{
    return is_dns_name(text) && !strchr(text, '.') && strlen(text) <= MAX_LABEL;
}

/* The loosest rule of any kind: that of RBAC's names. */
static bool is_object_name(const char *text)
{
    return *text && !strpbrk(text, "/%") && strcmp(text, ".") != 0 && strcmp(text, "..") != 0;
}

static bool is_kind_id(const char *text)
{
    const char *first = strchr(text, '/'), *last = strrchr(text, '/');
    if (!first || first == text || !neap_is_word(text, "./-") || !is_upper(last[1]))
        return false;
    return first == last ? neap_has_prefix(text, "v1/") : first + 1 < last && strchr(first + 1, '/') == last;
}

const neap_syntax neap_not_empty = {is_not_empty, "a string that is not empty"};
const neap_syntax neap_dns_label = {is_dns_label,
                                    "a DNS label: up to 63 lower-case letters, digits and inner hyphens"};
const neap_syntax neap_dns_name = {is_dns_name,
                                   "a DNS name: lower-case letters, digits, and inner hyphens and dots"};
const neap_syntax neap_object_name_syntax = {is_object_name, "an object's name"};
const neap_syntax neap_kind_id = {is_kind_id,
                                  "an API version and a kind, such as \"apps/v1/Deployment\" or \"v1/Pod\""};
