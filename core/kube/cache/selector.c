#include <neap/selector.h>

#include "kube/schema/kind_names.h"

#include <neap/text.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

typedef enum {
    EXISTS,
    ABSENT,
    IN,
    NOT_IN,
    GREATER,
    LESS,
} comparison;

typedef struct requirement {
    struct requirement *next;
    const char *key;
    comparison test;
    cJSON *values; /* a list of strings */
} requirement;

struct neap_selector {
    const requirement *requirements;
    const char *text;
};

typedef struct {
    requirement *requirements;
    size_t count;
    const char *at; /* in text that is being parsed */
    neap_arena *arena;
    neap_error *err;
} builder;

static int fail(const builder *b, const char *key, const char *subject, const char *rule)
{
    neap_buf shown = NEAP_BUF_INIT;
    neap_buf_printable(&shown, key);
    neap_fail(b->err, NEAP_EINVALID, "invalid selector: %s \"%.320s\" %s", subject, shown.data, rule);
    neap_buf_free(&shown);
    return NEAP_EINVALID;
}

static bool read_integer(long long *out, const char *text)
{
    char *end = NULL;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0';
}

/* Keys and values are checked here, so nothing in them can be read as the selector's own syntax. */
static int require(builder *b, const char *key, comparison test, const cJSON *values)
{
    const char *rule = neap_fault_in_label_key(key);
    if (rule)
        return fail(b, key, "the key", rule);
    NEAP_JSON_EACH (value, values) {
        long long number = 0;
        rule = cJSON_IsString(value) ? neap_fault_in_label_value(value->valuestring) : "must be a string";
        if (!rule && (test == GREATER || test == LESS) && !read_integer(&number, value->valuestring))
            rule = "must be an integer";
        if (rule)
            return fail(b, key, "the value of", rule);
    }
    requirement *added = NEAP_NEW(b->arena, requirement, 1);
    *added = (requirement){b->requirements, neap_arena_strdup(b->arena, key), test,
                           neap_json_copy(b->arena, values)};
    b->requirements = added;
    b->count++;
    return NEAP_OK;
}

/* Spelling */

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorts and joins with commas, leaving out repeats. */
static char *join(const char **parts, size_t count, neap_arena *arena)
{
    neap_buf text = NEAP_BUF_INIT;
    qsort((void *)parts, count, sizeof *parts, by_text);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && neap_same(parts[i], parts[i - 1]))
            continue;
        neap_buf_puts(&text, i > 0 ? "," : "");
        neap_buf_puts(&text, parts[i]);
    }
    return neap_buf_finish(&text, arena);
}

static const char *spell(const requirement *r, neap_arena *arena)
{
    static const char *const signs[] = {[IN] = "=", [NOT_IN] = "!=", [GREATER] = ">", [LESS] = "<"};
    if (r->test == EXISTS || r->test == ABSENT)
        return neap_arena_printf(arena, "%s%s", r->test == ABSENT ? "!" : "", r->key);
    const char **parts = NEAP_NEW(arena, const char *, neap_json_count(r->values));
    size_t count = 0;
    NEAP_JSON_EACH (value, r->values)
        parts[count++] = value->valuestring;
    const char *values = join(parts, count, arena);
    if (strchr(values, ','))
        return neap_arena_printf(arena, "%s %s (%s)", r->key, r->test == IN ? "in" : "notin", values);
    return neap_arena_printf(arena, "%s%s%s", r->key, signs[r->test], values);
}

static const neap_selector *finish(const builder *b)
{
    if (b->count == 0)
        return NULL;
    const char **parts = NEAP_NEW(b->arena, const char *, b->count);
    size_t count = 0;
    for (const requirement *r = b->requirements; r; r = r->next)
        parts[count++] = spell(r, b->arena);
    neap_selector *selector = NEAP_NEW(b->arena, neap_selector, 1);
    *selector = (neap_selector){b->requirements, join(parts, count, b->arena)};
    return selector;
}

const char *neap_selector_text(const neap_selector *selector)
{
    return selector ? selector->text : "";
}

/* From text */

static bool at_end(builder *b)
{
    b->at += strspn(b->at, SPACES);
    return *b->at == '\0';
}

static bool accept(builder *b, const char *symbol)
{
    if (at_end(b) || !neap_has_prefix(b->at, symbol))
        return false;
    b->at += strlen(symbol);
    return true;
}

/* "" if none is next. */
static const char *take_word(builder *b)
{
    size_t length = at_end(b) ? 0 : strcspn(b->at, SPACES "=!(),<>");
    b->at += length;
    return neap_arena_strndup(b->arena, b->at - length, length);
}

static int parse_set(builder *b, const char *key, comparison test)
{
    cJSON *values = neap_json_array(b->arena);
    bool opened = accept(b, "(");
    do
        neap_json_push(values, neap_json_string(b->arena, take_word(b)));
    while (accept(b, ","));
    if (!opened || !accept(b, ")"))
        return fail(b, key, "the values of", "must be in parentheses, with commas between them");
    return require(b, key, test, values);
}

static int require_one(builder *b, const char *key, comparison test, const cJSON *value)
{
    cJSON only = *value;
    only.next = NULL;
    return require(b, key, test, &(cJSON){.type = cJSON_Array, .child = &only});
}

static int parse_requirement(builder *b)
{
    static const struct {
        char symbol[4];
        comparison test;
    } signs[] = {{"==", IN}, {"=", IN}, {"!=", NOT_IN}, {">", GREATER}, {"<", LESS}};
    bool negated = accept(b, "!");
    const char *key = take_word(b);
    if (*key == '\0')
        return neap_fail(b->err, NEAP_EINVALID, "invalid selector: expected a label's key");
    if (negated || at_end(b) || *b->at == ',')
        return require(b, key, negated ? ABSENT : EXISTS, NULL);
    for (size_t i = 0; i < NEAP_COUNT(signs); i++)
        if (accept(b, signs[i].symbol))
            return require_one(b, key, signs[i].test, neap_json_string(b->arena, take_word(b)));
    const char *word = take_word(b);
    if (neap_same(word, "in") || neap_same(word, "notin"))
        return parse_set(b, key, neap_same(word, "in") ? IN : NOT_IN);
    return fail(b, key, "the key", "must be followed by =, !=, in, notin, <, > or a comma");
}

int neap_selector_parse(const neap_selector **out, const char *text, neap_arena *arena, neap_error *err)
{
    builder b = {.at = text ? text : "", .arena = arena, .err = err};
    *out = NULL;
    if (at_end(&b))
        return NEAP_OK;
    do
        if (parse_requirement(&b) < 0)
            return NEAP_EINVALID;
    while (accept(&b, ","));
    if (!at_end(&b))
        return fail(&b, b.at, "the text", "must follow a comma");
    *out = finish(&b);
    return NEAP_OK;
}

/* From JSON. Lua cannot tell an empty list from an empty map, so neither is told apart here. */

static bool is_empty(const cJSON *value)
{
    return !value || cJSON_IsNull(value) ||
           ((cJSON_IsObject(value) || cJSON_IsArray(value)) && !value->child);
}

static int require_labels(builder *b, const cJSON *labels)
{
    if (!is_empty(labels) && !cJSON_IsObject(labels))
        return neap_fail(b->err, NEAP_EINVALID, "invalid selector: expected a map of labels, got a %s",
                         neap_json_type_name(labels));
    NEAP_JSON_EACH (label, labels)
        if (require_one(b, label->string, IN, label) < 0)
            return NEAP_EINVALID;
    return NEAP_OK;
}

static int require_expression(builder *b, const cJSON *expression)
{
    static const char *const names[] = {
        [EXISTS] = "Exists", [ABSENT] = "DoesNotExist", [IN] = "In", [NOT_IN] = "NotIn"};
    const char *key = neap_json_str(expression, "/key");
    const cJSON *values = neap_json_get(expression, "values");
    if (!key)
        return neap_fail(b->err, NEAP_EINVALID, "invalid selector: each of matchExpressions needs a key");
    for (comparison test = EXISTS; test <= NOT_IN; test++) {
        if (!neap_json_is(expression, "/operator", names[test]))
            continue;
        if (test == EXISTS || test == ABSENT)
            return is_empty(values) ? require(b, key, test, NULL)
                                    : fail(b, key, "the expression on", "must have no values");
        if (!cJSON_IsArray(values) || is_empty(values))
            return fail(b, key, "the expression on", "needs a list of values");
        return require(b, key, test, values);
    }
    return fail(b, key, "the operator for", "must be In, NotIn, Exists or DoesNotExist");
}

static int require_label_selector(builder *b, const cJSON *value)
{
    const cJSON *labels = neap_json_get(value, "matchLabels"),
                *expressions = neap_json_get(value, "matchExpressions");
    NEAP_JSON_EACH (field, value)
        if (field != labels && field != expressions)
            return fail(b, field->string, "the field", "cannot stand beside matchLabels or matchExpressions");
    if (!is_empty(expressions) && !cJSON_IsArray(expressions))
        return fail(b, "matchExpressions", "the field", "must be a list");
    NEAP_JSON_EACH (expression, expressions)
        if (require_expression(b, expression) < 0)
            return NEAP_EINVALID;
    return require_labels(b, labels);
}

int neap_selector_from_json(const neap_selector **out, const cJSON *value, neap_arena *arena, neap_error *err)
{
    if (cJSON_IsString(value))
        return neap_selector_parse(out, value->valuestring, arena, err);
    builder b = {.arena = arena, .err = err};
    bool is_label_selector = neap_json_get(value, "matchLabels") || neap_json_get(value, "matchExpressions");
    int rc = is_label_selector ? require_label_selector(&b, value) : require_labels(&b, value);
    *out = rc < 0 ? NULL : finish(&b);
    return rc;
}

/* Matching */

static bool holds(const requirement *r, const char *value)
{
    long long found = 0, bound = 0;
    switch (r->test) {
    case EXISTS:
        return value != NULL;
    case ABSENT:
        return value == NULL;
    case IN:
        return neap_json_contains(r->values, value);
    case NOT_IN:
        return !neap_json_contains(r->values, value);
    case GREATER:
    case LESS:
        break;
    }
    if (!value || !read_integer(&found, value) || !read_integer(&bound, r->values->child->valuestring))
        return false;
    return r->test == GREATER ? found > bound : found < bound;
}

bool neap_selector_matches(const neap_selector *selector, const cJSON *labels)
{
    for (const requirement *r = selector ? selector->requirements : NULL; r; r = r->next)
        if (!holds(r, neap_json_str(neap_json_get(labels, r->key), "")))
            return false;
    return true;
}

const cJSON *neap_selector_labels(const neap_selector *selector, neap_arena *arena)
{
    cJSON *labels = neap_json_object(arena);
    for (const requirement *r = selector ? selector->requirements : NULL; r; r = r->next)
        if (r->test == IN && neap_json_count(r->values) == 1)
            neap_json_set_str(arena, labels, r->key, r->values->child->valuestring);
    return labels;
}
