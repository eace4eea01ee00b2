/* Checking a value's types and field names against a schema. */
#include "place.h"
#include "table.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

/* NULL if the value has the type, else the type in words. */
static const char *unmet(neap_schema_type type, const cJSON *value)
{
    switch (type) {
    case NEAP_SCHEMA_ANY:
        break;
    case NEAP_SCHEMA_STRUCT:
    case NEAP_SCHEMA_MAP:
        return value->type == cJSON_Object ? NULL : "an object";
    case NEAP_SCHEMA_LIST:
        return value->type == cJSON_Array ? NULL : "a list";
    case NEAP_SCHEMA_STRING:
        return value->type == cJSON_String ? NULL : "a string";
    case NEAP_SCHEMA_INTEGER:
        return neap_json_is_integer(value) ? NULL : "an integer";
    case NEAP_SCHEMA_NUMBER:
        return value->type == cJSON_Number ? NULL : "a number";
    case NEAP_SCHEMA_BOOLEAN:
        return cJSON_IsBool(value) ? NULL : "a boolean";
    case NEAP_SCHEMA_INT_OR_STRING:
        return value->type == cJSON_String || neap_json_is_integer(value) ? NULL : "an integer or a string";
    case NEAP_SCHEMA_QUANTITY:
        return value->type == cJSON_String || value->type == cJSON_Number ? NULL : "a quantity";
    }
    return NULL;
}

static int check_text(const char *text, const neap_schema *schema, const neap_place *place, neap_fault fault)
{
    neap_buf scratch = NEAP_BUF_INIT;
    neap_error cause;
    long double amount = 0;
    int rc = NEAP_OK;
    if (schema->flags & SCHEMA_BASE64) {
        rc = neap_base64_decode(&scratch, text, strlen(text), &cause);
    } else { /* the API server ignores spaces around a quantity */
        neap_buf_puts(&scratch, text + strspn(text, " "));
        while (scratch.length > 0 && scratch.data[scratch.length - 1] == ' ')
            neap_buf_truncate(&scratch, scratch.length - 1);
        rc = neap_quantity_parse(&amount, scratch.data, &cause);
    }
    neap_buf_free(&scratch);
    return rc < 0 ? neap_place_fail(place, fault, "%s", cause.message) : NEAP_OK;
}

static int fail_unknown(const neap_schema *schema, const neap_place *place, neap_fault fault)
{
    const char **names = (const char **)neap_alloc(schema->count * sizeof(char *));
    for (size_t i = 0; i < schema->count; i++)
        names[i] = neap_schema_entry_at(schema, i).name;
    bool may_be_new = !(schema->flags & SCHEMA_CUSTOM) && !neap_suggest(place->key, names, schema->count);
    int rc = may_be_new
                 ? neap_place_fail(place, fault,
                                   "unknown field; if it is newer than neap, give your cluster's --schema")
                 : neap_place_fail_unknown(place, fault, names, schema->count);
    free((void *)names);
    return rc;
}

static int conform_children(cJSON *value, const neap_schema *schema, bool strict, const neap_place *place,
                            neap_fault fault)
{
    const neap_schema *inner = neap_schema_item_of(schema);
    size_t index = 0;
    for (cJSON *child = value->child; child; child = child->next) {
        neap_place here = neap_place_of(place, value, child, index++);
        bool known = schema->type != NEAP_SCHEMA_STRUCT || neap_schema_find(&inner, schema, child->string);
        if (!known && strict && !(schema->flags & SCHEMA_OPEN))
            return fail_unknown(schema, &here, fault);
        if (neap_schema_conform_at(child, inner, strict, &here, fault) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

int neap_schema_conform_at(cJSON *value, const neap_schema *schema, bool strict, const neap_place *place,
                           neap_fault fault)
{
    if (!value || !schema || schema->type == NEAP_SCHEMA_ANY || value->type == cJSON_NULL)
        return NEAP_OK;
    bool is_container = value->type == cJSON_Object || value->type == cJSON_Array;
    if (is_container && !value->child)
        value->type = schema->type == NEAP_SCHEMA_LIST ? cJSON_Array : cJSON_Object;
    const char *expected = unmet((neap_schema_type)schema->type, value);
    if (expected)
        return neap_place_fail_type(place, fault, expected, value);
    if (is_container)
        return conform_children(value, schema, strict, place, fault);
    if ((schema->flags & SCHEMA_INT32) && (value->valuedouble < INT32_MIN || value->valuedouble > INT32_MAX))
        return neap_place_fail(place, fault, "does not fit in 32 bits");
    if (value->type == cJSON_String &&
        ((schema->flags & SCHEMA_BASE64) || schema->type == NEAP_SCHEMA_QUANTITY))
        return check_text(value->valuestring, schema, place, fault);
    return NEAP_OK;
}

int neap_schema_conform(cJSON *value, const neap_schema *schema, bool strict, neap_error *err)
{
    return neap_schema_conform_at(value, schema, strict, &(neap_place){0}, (neap_fault){.err = err});
}
