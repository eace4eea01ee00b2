/* Printing YAML in kubectl's layout. Whatever could be misread is printed as a JSON string. */
#include <neap/yaml.h>

#include "base/utf8.h"
#include "read.h"

#include <neap/text.h>

#define DIGITS "0123456789"

enum {
    INDENT = 2,
    LONGEST_SIMPLE_KEY = 1000, /* parsers look 1,024 characters ahead for the colon */
};

static void print_value(neap_buf *out, const cJSON *node, size_t indent);

static void add_indent(neap_buf *out, size_t indent)
{
    neap_buf_printf(out, "%*s", (int)indent, "");
}

/* `allowed` are the control characters that may stand as they are. */
static bool needs_escapes(const char *text, const char *allowed)
{
    const char *end = text + strlen(text);
    while ((text = neap_skip_plain_ascii(text, end)) < end) {
        uint32_t code = 0;
        size_t length = neap_utf8_decode(&code, text, end);
        if (length == 0 || (neap_utf8_is_control(code) && !strchr(allowed, *text)))
            return true;
        text += length;
    }
    return false;
}

/* Dates and base-60 numbers are strings to kubectl, but not to other readers of YAML 1.1. */
static bool looks_like_time(const char *text)
{
    if (strspn(text, DIGITS) == 4 && text[4] == '-')
        return true;
    return strchr(text, ':') && text[strspn(text, DIGITS "+-:._")] == '\0';
}

static bool can_be_plain(const char *text)
{
    size_t length = strlen(text);
    if (length == 0 || strchr(" ?:,[]{}#&*!|>'\"%@`", text[0]) || strchr(" :", text[length - 1]))
        return false;
    if (neap_same(text, "-") || neap_same(text, "<<") || neap_same(text, "=") ||
        neap_has_prefix(text, "- ") || neap_has_prefix(text, "---") || neap_has_prefix(text, "..."))
        return false;
    return !strstr(text, ": ") && !strstr(text, " #") && !needs_escapes(text, "") && !looks_like_time(text) &&
           neap_yaml_is_string(text);
}

/* Space at the end of a line would not be seen, and editors remove it. */
static bool can_be_block(const char *text)
{
    return strchr(text, '\n') && !strchr(" \t\n", text[0]) && !strchr(" \t", text[strlen(text) - 1]) &&
           !strstr(text, " \n") && !strstr(text, "\t\n") && !needs_escapes(text, "\n\t");
}

static void print_inline(neap_buf *out, const char *text)
{
    if (can_be_plain(text))
        neap_buf_puts(out, text);
    else
        neap_json_print(out, &(cJSON){.type = cJSON_String, .valuestring = (char *)text}, NEAP_JSON_COMPACT);
}

static void print_block(neap_buf *out, const char *text, size_t indent)
{
    const char *end = text + strlen(text);
    if (end[-1] != '\n')
        neap_buf_puts(out, "|-\n");
    else
        neap_buf_puts(out, end[-2] == '\n' ? "|+\n" : "|\n");
    while (text < end) {
        size_t length = strcspn(text, "\n");
        add_indent(out, length > 0 ? indent : 0);
        neap_buf_add(out, text, length);
        neap_buf_putc(out, '\n');
        text += length + (text[length] == '\n');
    }
}

static void print_key(neap_buf *out, const char *key, size_t indent)
{
    size_t start = out->length;
    print_inline(out, key);
    if (out->length - start > LONGEST_SIMPLE_KEY) {
        neap_buf_truncate(out, start);
        neap_buf_puts(out, "? ");
        print_inline(out, key);
        neap_buf_putc(out, '\n');
        add_indent(out, indent);
    }
    neap_buf_putc(out, ':');
}

static void print_member(neap_buf *out, const cJSON *member, size_t indent)
{
    print_key(out, member->string, indent);
    size_t inner = cJSON_IsArray(member) ? indent : indent + INDENT;
    neap_buf_putc(out, member->child ? '\n' : ' ');
    add_indent(out, member->child ? inner : 0);
    print_value(out, member, inner);
}

/* Goes on from the current column, which is `indent` for a map or a list, and ends the last line. */
static void print_value(neap_buf *out, const cJSON *node, size_t indent)
{
    const char *text = neap_json_str(node, "");
    if (text && indent > 0 && can_be_block(text)) {
        print_block(out, text, indent);
        return;
    }
    if (!neap_json_first(node)) {
        if (text)
            print_inline(out, text);
        else
            neap_json_print(out, node, NEAP_JSON_COMPACT);
        neap_buf_putc(out, '\n');
    }
    NEAP_JSON_EACH (child, node) {
        add_indent(out, child == node->child ? 0 : indent);
        if (cJSON_IsObject(node)) {
            print_member(out, child, indent);
        } else {
            neap_buf_puts(out, "- ");
            print_value(out, child, indent + INDENT);
        }
    }
}

void neap_yaml_print(neap_buf *out, const cJSON *node)
{
    print_value(out, node, 0);
}
