#include "path.h"

#include <neap/buf.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    SHOWN_STEPS = 24
};

static size_t add_path(neap_buf *out, const neap_path *path)
{
    if (!path)
        return 0;
    size_t steps = add_path(out, path->up);
    if (steps >= SHOWN_STEPS)
        neap_buf_puts(out, steps == SHOWN_STEPS ? "..." : "");
    else if (!path->key)
        neap_buf_printf(out, "[%zu]", path->index);
    else if (!path->up)
        neap_buf_puts(out, path->key);
    else if (!path->key[0] || strpbrk(path->key, "./[] "))
        neap_buf_printf(out, "[\"%s\"]", path->key);
    else
        neap_buf_printf(out, ".%s", path->key);
    return steps + 1;
}

int neap_fail_at(neap_error *err, const neap_path *path, const char *format, ...)
{
    char text[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    neap_buf place = NEAP_BUF_INIT;
    add_path(&place, path);
    neap_fail(err, NEAP_EINVALID, "%s %s", path ? neap_buf_text(&place) : "the value", text);
    neap_buf_free(&place);
    return NEAP_EINVALID;
}
