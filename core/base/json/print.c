/* Printing JSON. What NEAP_JSON_CANONICAL prints is hashed, so it must never change. */
#include "print.h"

#include "base/utf8.h"
#include "node.h"

#include <stdlib.h>

enum {
    SMALL_OBJECT = 24,
    INDENT = 2,
};

typedef struct {
    neap_buf *out; /* without its closing NUL until printing ends */
    neap_json_style style;
    size_t depth;
} printer;

static void print_value(printer *p, const cJSON *node);

static inline char *extend(neap_buf *out, size_t length)
{
    if (length >= out->capacity - out->length)
        neap_buf_reserve(out, length);
    out->length += length;
    return out->data + out->length - length;
}

static inline void put(neap_buf *out, const char *bytes, size_t length)
{
    memcpy(extend(out, length), bytes, length);
}

static void put_text(neap_buf *out, const char *text)
{
    put(out, text, strlen(text));
}

static void print_character(const printer *p, uint32_t code)
{
    static const char meanings[] = "\n\r\t\b\f", letters[] = "nrtbf";
    const char *meaning = code < 0x80 ? memchr(meanings, (int)code, sizeof meanings - 1) : NULL;
    if (meaning)
        put(p->out, (char[]){'\\', letters[meaning - meanings]}, 2);
    else if (code < ' ' || (p->style != NEAP_JSON_CANONICAL && neap_utf8_is_control(code)))
        neap_buf_printf(p->out, "\\u%04x", code); /* also for apply, whose body the server reads as YAML */
    else
        neap_utf8_put(p->out, code);
}

/* Plain text, quotes and backslashes, of which JSON inside a string is made. Returns where it has stopped. */
static const char *print_plain(neap_buf *out, const char *text, const char *end)
{
    enum {
        STRETCH = 1024
    };
    end = end - text > STRETCH ? text + STRETCH : end;
    char *to = extend(out, 2 * (size_t)(end - text));
    for (; text < end; text++) {
        if (*text == '"' || *text == '\\')
            *to++ = '\\';
        else if ((uint8_t)*text < ' ' || (uint8_t)*text >= 0x7F)
            break;
        *to++ = *text;
    }
    out->length = (size_t)(to - out->data);
    return text;
}

static void print_escaped(const printer *p, const char *text, const char *end)
{
    while (text < end) {
        const char *stop = print_plain(p->out, text, end);
        uint32_t code = 0;
        if (stop > text) {
            text = stop;
        } else {
            text = neap_utf8_next(&code, text, end);
            print_character(p, code);
        }
    }
}

/* `plain` is where the plain ASCII ends. */
static inline void print_quoted(const printer *p, const char *text, const char *plain, const char *end)
{
    char *to = extend(p->out, (size_t)(plain - text) + 1);
    *to = '"';
    memcpy(to + 1, text, (size_t)(plain - text));
    if (plain < end)
        print_escaped(p, plain, end);
    *extend(p->out, 1) = '"';
}

static void print_string(const printer *p, const char *text)
{
    const char *end = text + strlen(text);
    print_quoted(p, text, neap_skip_plain_ascii(text, end), end);
}

bool neap_json_print_bytes(neap_buf *out, const char *bytes, size_t length, char after)
{
    const char *end = bytes + length, *plain = neap_skip_plain_ascii(bytes, end);
    if (plain < end && neap_utf8_skip(plain, end) < end)
        return false;
    print_quoted(&(printer){.out = out, .style = NEAP_JSON_CANONICAL}, bytes, plain, end);
    *extend(out, 1) = after;
    out->data[out->length] = '\0';
    return true;
}

static void break_line(const printer *p)
{
    if (p->style != NEAP_JSON_PRETTY)
        return;
    *extend(p->out, 1) = '\n';
    memset(extend(p->out, p->depth * INDENT), ' ', p->depth * INDENT);
}

static void print_child(printer *p, const cJSON *parent, const cJSON *child, bool is_first)
{
    if (!is_first)
        *extend(p->out, 1) = ',';
    break_line(p);
    if (parent->type == cJSON_Object) {
        print_string(p, child->string);
        *extend(p->out, 1) = ':';
        if (p->style == NEAP_JSON_PRETTY)
            *extend(p->out, 1) = ' ';
    }
    print_value(p, child);
}

static int by_key(const void *a, const void *b)
{
    return strcmp((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

static void print_sorted(printer *p, const cJSON *object)
{
    const cJSON *few[SMALL_OBJECT];
    size_t count = neap_json_count(object), filled = 0;
    const cJSON **members = count <= SMALL_OBJECT ? few : (const cJSON **)neap_alloc(count * sizeof(cJSON *));
    NEAP_JSON_EACH (member, object)
        members[filled++] = member;
    qsort((void *)members, filled, sizeof(cJSON *), by_key);
    for (size_t i = 0; i < filled; i++)
        print_child(p, object, members[i], i == 0);
    if (members != few)
        free((void *)members);
}

static bool is_sorted(const cJSON *object)
{
    for (const cJSON *member = object->child; member && member->next; member = member->next)
        if (strcmp(member->string, member->next->string) > 0)
            return false;
    return true;
}

static void print_container(printer *p, const cJSON *node, const char brackets[2])
{
    *extend(p->out, 1) = brackets[0];
    p->depth++;
    if (p->style == NEAP_JSON_CANONICAL && node->type == cJSON_Object && !is_sorted(node))
        print_sorted(p, node);
    else
        for (const cJSON *child = node->child; child; child = child->next)
            print_child(p, node, child, child == node->child);
    p->depth--;
    if (node->child)
        break_line(p);
    *extend(p->out, 1) = brackets[1];
}

static void print_number(const printer *p, const cJSON *node)
{
    if (p->style != NEAP_JSON_CANONICAL || neap_json_is_integer(node)) {
        put_text(p->out, node->valuestring);
        return;
    }
    neap_number_text spelt = neap_json_spell(node->valuedouble);
    put_text(p->out, spelt.text);
}

static void print_value(printer *p, const cJSON *node)
{
    switch (node ? node->type : cJSON_NULL) {
    case cJSON_String:
        print_string(p, node->valuestring);
        break;
    case cJSON_Object:
        print_container(p, node, "{}");
        break;
    case cJSON_Array:
        print_container(p, node, "[]");
        break;
    case cJSON_Number:
        print_number(p, node);
        break;
    case cJSON_True:
        put_text(p->out, "true");
        break;
    case cJSON_False:
        put_text(p->out, "false");
        break;
    default:
        put_text(p->out, "null");
    }
}

void neap_json_print(neap_buf *out, const cJSON *node, neap_json_style style)
{
    printer p = {.out = out, .style = style};
    neap_buf_reserve(out, node && node->child ? 512 : 0);
    print_value(&p, node);
    out->data[out->length] = '\0';
}

char *neap_json_text(neap_arena *arena, const cJSON *node, neap_json_style style)
{
    neap_buf text = NEAP_BUF_INIT;
    neap_json_print(&text, node, style);
    return neap_buf_finish(&text, arena);
}
