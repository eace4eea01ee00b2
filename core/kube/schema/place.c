#include "place.h"

#include <neap/text.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add_path(neap_buf *out, const neap_place *place)
{
    if (!place->parent) {
        neap_buf_printable(out, place->key);
        return;
    }
    add_path(out, place->parent);
    if (!place->key) {
        neap_buf_printf(out, "[%zu]", place->index);
    } else if (*place->key == '\0' || strpbrk(place->key, ".[] ")) {
        neap_buf_puts(out, "[\"");
        neap_buf_printable(out, place->key);
        neap_buf_puts(out, "\"]");
    } else {
        neap_buf_puts(out, out->length > 0 ? "." : "");
        neap_buf_printable(out, place->key);
    }
}

int neap_place_fail(const neap_place *place, neap_fault fault, const char *format, ...)
{
    const neap_place *nearest = place;
    while (nearest->line == 0 && nearest->parent)
        nearest = nearest->parent;
    if (fault.line)
        *fault.line = nearest->line;
    if (!fault.err)
        return NEAP_EINVALID;

    char cause[sizeof fault.err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    neap_buf text = NEAP_BUF_INIT;
    add_path(&text, place);
    neap_buf_puts(&text, text.length > 0 ? ": " : "");
    neap_buf_printable(&text, cause);
    neap_fail(fault.err, NEAP_EINVALID, "%s", text.data);
    neap_buf_free(&text);
    return NEAP_EINVALID;
}

int neap_place_fail_type(const neap_place *place, neap_fault fault, const char *expected, const cJSON *found)
{
    const char *article = cJSON_IsObject(found) ? "an " : "a ";
    bool needs_quotes = neap_same(expected, "a string") && (cJSON_IsNumber(found) || cJSON_IsBool(found));
    bool is_fraction = cJSON_IsNumber(found) && strstr(expected, "integer");
    if (is_fraction)
        return neap_place_fail(place, fault, "expected %s, got a number that is not whole or is too large",
                               expected);
    return neap_place_fail(place, fault, "expected %s, got %s%s%s", expected,
                           cJSON_IsNull(found) ? "" : article, neap_json_type_name(found),
                           needs_quotes ? " (put it in quotes)" : "");
}

int neap_place_fail_unknown(const neap_place *place, neap_fault fault, const char *const *known, size_t count)
{
    const char *meant = neap_suggest(place->key, known, count);
    if (meant)
        return neap_place_fail(place, fault, "unknown field; did you mean \"%s\"?", meant);
    return neap_place_fail(place, fault, "unknown field");
}
