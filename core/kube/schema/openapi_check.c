#include "openapi.h"

#include <neap/text.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const cJSON *value, *openapi;
    const neap_place *place;
    neap_fault fault;
} subject;

/* NULL if the value has the schema's type, else that type in words. */
static const char *unmet_type(const cJSON *value, const cJSON *openapi)
{
    const char *type = neap_json_str(openapi, "/type");
    if (neap_json_true(openapi, "/x-kubernetes-int-or-string"))
        return cJSON_IsString(value) || neap_json_is_integer(value) ? NULL : "an integer or a string";
    const struct {
        const char *type, *words;
        bool met;
    } types[] = {
        {"string", "a string", cJSON_IsString(value)},
        {"integer", "an integer", neap_json_is_integer(value)},
        {"object", "an object", cJSON_IsObject(value)},
        {"array", "a list", cJSON_IsArray(value)},
        {"boolean", "a boolean", cJSON_IsBool(value)},
        {"number", "a number", cJSON_IsNumber(value)},
    };
    for (size_t i = 0; i < NEAP_COUNT(types); i++)
        if (neap_same(type, types[i].type))
            return types[i].met ? NULL : types[i].words;
    return NULL;
}

static int check_enum(const subject *s)
{
    const cJSON *choices = neap_json_get(s->openapi, "enum");
    if (!neap_json_first(choices))
        return NEAP_OK;
    NEAP_JSON_EACH (choice, choices)
        if (neap_json_equal(choice, s->value))
            return NEAP_OK;
    neap_buf list = NEAP_BUF_INIT;
    NEAP_JSON_EACH (choice, choices) {
        neap_json_print(&list, choice, NEAP_JSON_COMPACT);
        neap_buf_puts(&list, choice->next ? ", " : "");
    }
    int rc = neap_place_fail(s->place, s->fault, "must be one of %s", list.data);
    neap_buf_free(&list);
    return rc;
}

static const cJSON *number_at(const subject *s, const char *keyword)
{
    const cJSON *found = neap_json_get(s->openapi, keyword);
    return cJSON_IsNumber(found) ? found : NULL;
}

static int compare(const cJSON *a, const cJSON *b)
{
    if (!neap_json_is_integer(a) || !neap_json_is_integer(b))
        return (a->valuedouble > b->valuedouble) - (a->valuedouble < b->valuedouble);
    int64_t left = neap_json_int(a, "", 0), right = neap_json_int(b, "", 0);
    return (left > right) - (left < right);
}

static bool is_multiple(const cJSON *value, const cJSON *step)
{
    if (neap_json_is_integer(value) && neap_json_int(step, "", 0) > 0)
        return neap_json_int(value, "", 0) % neap_json_int(step, "", 1) == 0;
    double times = value->valuedouble / step->valuedouble;
    return fabs(times - round(times)) <= 1e-9 * fabs(times);
}

static int check_number(const subject *s)
{
    const cJSON *least = number_at(s, "minimum"), *most = number_at(s, "maximum"),
                *step = number_at(s, "multipleOf");
    bool above = neap_json_true(s->openapi, "/exclusiveMinimum"),
         below = neap_json_true(s->openapi, "/exclusiveMaximum");
    if (least && compare(s->value, least) < (above ? 1 : 0))
        return neap_place_fail(s->place, s->fault, "must be %s %s", above ? "greater than" : "at least",
                               least->valuestring);
    if (most && compare(most, s->value) < (below ? 1 : 0))
        return neap_place_fail(s->place, s->fault, "must be %s %s", below ? "less than" : "at most",
                               most->valuestring);
    if (step && step->valuedouble > 0 && !is_multiple(s->value, step))
        return neap_place_fail(s->place, s->fault, "must be a multiple of %s", step->valuestring);
    bool is_int32 =
        neap_json_is(s->openapi, "/format", "int32") && neap_json_is(s->openapi, "/type", "integer");
    if (is_int32 && (s->value->valuedouble < INT32_MIN || s->value->valuedouble > INT32_MAX))
        return neap_place_fail(s->place, s->fault, "does not fit in 32 bits");
    return NEAP_OK;
}

static int check_size(const subject *s, size_t size, const char *min_keyword, const char *max_keyword,
                      const char *unit)
{
    const cJSON *least = number_at(s, min_keyword), *most = number_at(s, max_keyword);
    const cJSON *broken = most && (double)size > most->valuedouble ? most : NULL;
    if (least && (double)size < least->valuedouble)
        broken = least;
    if (!broken)
        return NEAP_OK;
    return neap_place_fail(s->place, s->fault, "must have at %s %s %s%s", broken == least ? "least" : "most",
                           broken->valuestring, unit, broken->valuedouble == 1 ? "" : "s");
}

static int check_string(const subject *s)
{
    const char *pattern = neap_json_str(s->openapi, "/pattern"),
               *format = neap_json_str(s->openapi, "/format");
    size_t characters = 0;
    for (const char *at = s->value->valuestring; *at; at++)
        characters += (*at & 0xC0) != 0x80;
    if (check_size(s, characters, "minLength", "maxLength", "character") < 0)
        return NEAP_EINVALID;
    if (pattern && !neap_openapi_matches(pattern, s->value))
        return neap_place_fail(s->place, s->fault, "must match the pattern %s", pattern);
    if (format && !neap_openapi_has_format(format, s->value->valuestring))
        return neap_place_fail(s->place, s->fault, "must have the format %s", format);
    return NEAP_OK;
}

static int check_object(const subject *s)
{
    NEAP_JSON_EACH (name, neap_json_get(s->openapi, "required"))
        if (cJSON_IsString(name) && !neap_json_get(s->value, name->valuestring))
            return neap_place_fail(&(neap_place){s->place, name->valuestring}, s->fault,
                                   "required, but missing");
    return check_size(s, neap_json_count(s->value), "minProperties", "maxProperties", "field");
}

typedef struct {
    const char *identity;
    neap_place place;
} element;

static int by_identity(const void *a, const void *b)
{
    const element *left = a, *right = b;
    int order = strcmp(left->identity, right->identity);
    return order ? order
                 : (left->place.index > right->place.index) - (left->place.index < right->place.index);
}

static const char *identity_of(const cJSON *item, const cJSON *keys, neap_arena *arena)
{
    if (!keys)
        return neap_json_text(arena, item, NEAP_JSON_CANONICAL);
    neap_buf text = NEAP_BUF_INIT;
    NEAP_JSON_EACH (key, keys) {
        neap_json_print(&text, neap_json_get(item, key->valuestring), NEAP_JSON_CANONICAL);
        neap_buf_putc(&text, ',');
    }
    return neap_buf_finish(&text, arena);
}

static int check_unique(const subject *s, const cJSON *keys)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    element *elements = NEAP_NEW(&scratch, element, neap_json_count(s->value));
    size_t count = 0;
    NEAP_JSON_EACH (item, s->value) {
        elements[count] =
            (element){identity_of(item, keys, &scratch), neap_place_of(s->place, s->value, item, count)};
        count++;
    }
    qsort(elements, count, sizeof *elements, by_identity);
    int rc = NEAP_OK;
    for (size_t i = 1; i < count && rc == NEAP_OK; i++)
        if (neap_same(elements[i - 1].identity, elements[i].identity))
            rc = neap_place_fail(&elements[i].place, s->fault, "duplicate of item %zu",
                                 elements[i - 1].place.index);
    neap_arena_release(&scratch);
    return rc;
}

static int check_list(const subject *s)
{
    const char *list_type = neap_json_str(s->openapi, "/x-kubernetes-list-type");
    if (check_size(s, neap_json_count(s->value), "minItems", "maxItems", "item") < 0)
        return NEAP_EINVALID;
    if (neap_same(list_type, "map"))
        return check_unique(s, neap_json_get(s->openapi, "x-kubernetes-list-map-keys"));
    return neap_same(list_type, "set") ? check_unique(s, NULL) : NEAP_OK;
}

int neap_openapi_check(const cJSON *value, const cJSON *openapi, const neap_place *place, neap_fault fault)
{
    subject s = {value, openapi, place, fault};
    const char *expected = unmet_type(value, openapi);
    if (expected)
        return neap_place_fail_type(place, fault, expected, value);
    if (check_enum(&s) < 0)
        return NEAP_EINVALID;
    switch (value->type) {
    case cJSON_String:
        return check_string(&s);
    case cJSON_Number:
        return check_number(&s);
    case cJSON_Object:
        return check_object(&s);
    case cJSON_Array:
        return check_list(&s);
    default:
        return NEAP_OK;
    }
}
