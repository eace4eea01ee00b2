/* Numbers. A whole one that fits 64 bits always has plain digits as its text, however it was written. */
#include "node.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_whole(double value)
{
    return value >= -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value;
}

/* Reads an optional minus and digits, and nothing else, if they fit. */
static bool read_integer(int64_t *out, const char *at, const char *end)
{
    bool negative = at < end && *at == '-';
    at += negative;
    if (at == end || end - at > 19)
        return false;
    uint64_t magnitude = 0;
    for (; at < end; at++) {
        if (*at < '0' || *at > '9')
            return false;
        magnitude = magnitude * 10 + (uint64_t)(*at - '0');
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

static bool integer_of(int64_t *out, const cJSON *node)
{
    if (!node || node->type != cJSON_Number)
        return false;
    if (fabs(node->valuedouble) >= 0x1p53)
        return read_integer(out, node->valuestring, strchr(node->valuestring, '\0'));
    *out = (int64_t)node->valuedouble;
    return node->valuedouble == (double)*out;
}

static cJSON *number_node(neap_arena *arena, double value, char *text)
{
    cJSON *node = neap_json_node(arena, cJSON_Number);
    node->valuedouble = value;
    node->valuestring = text;
    return node;
}

cJSON *neap_json_integer(neap_arena *arena, int64_t value)
{
    char digits[20];
    char *end = digits + sizeof digits, *at = end;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        *--at = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (value < 0)
        *--at = '-';
    return number_node(arena, (double)value, neap_arena_strndup(arena, at, (size_t)(end - at)));
}

neap_number_text neap_json_spell(double value)
{
    neap_number_text spelt;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(spelt.text, sizeof spelt.text, "%.*g", digits, value);
        if (strtod(spelt.text, NULL) == value)
            break;
    }
    return spelt;
}

cJSON *neap_json_number(neap_arena *arena, double value)
{
    if (is_whole(value))
        return neap_json_integer(arena, (int64_t)value);
    neap_number_text spelt = neap_json_spell(value);
    return number_node(arena, value, neap_arena_strdup(arena, spelt.text));
}

cJSON *neap_json_numeral(neap_arena *arena, const char *text, size_t length)
{
    int64_t integer = 0;
    if (read_integer(&integer, text, text + length))
        return neap_json_integer(arena, integer);
    char *copy = neap_arena_strndup(arena, text, length);
    double value = strtod(copy, NULL);
    if (!isfinite(value))
        return NULL;
    return is_whole(value) ? neap_json_integer(arena, (int64_t)value) : number_node(arena, value, copy);
}

bool neap_json_is_integer(const cJSON *node)
{
    int64_t value = 0;
    return integer_of(&value, node);
}

int64_t neap_json_int(const cJSON *node, const char *pointer, int64_t otherwise)
{
    int64_t value = 0;
    return integer_of(&value, neap_json_at(node, pointer)) ? value : otherwise;
}

cJSON *neap_json_set_int(neap_arena *arena, cJSON *object, const char *key, int64_t value)
{
    return neap_json_set(arena, object, key, neap_json_integer(arena, value));
}
