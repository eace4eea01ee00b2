#include <neap/buf.h>

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 120,
    READ_SIZE = 4096,
    MIB = 1 << 20,
};

void neap_buf_reserve(neap_buf *buf, size_t length)
{
    if (buf->data && length < buf->capacity - buf->length)
        return;
    size_t needed = length < SIZE_MAX / 2 ? buf->length + length + 1 : SIZE_MAX;
    size_t doubled = buf->capacity ? buf->capacity * 2 : FIRST_CAPACITY;
    buf->capacity = needed > doubled ? needed : doubled;
    buf->data = neap_realloc(buf->data, buf->capacity);
    buf->data[buf->length] = '\0';
}

void neap_buf_add(neap_buf *buf, const void *bytes, size_t length)
{
    neap_buf_reserve(buf, length);
    if (length > 0)
        memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
    buf->data[buf->length] = '\0';
}

void neap_buf_puts(neap_buf *buf, const char *text)
{
    neap_buf_add(buf, text, text ? strlen(text) : 0);
}

void neap_buf_putc(neap_buf *buf, char c)
{
    neap_buf_reserve(buf, 1);
    buf->data[buf->length++] = c;
    buf->data[buf->length] = '\0';
}

void neap_buf_printf(neap_buf *buf, const char *format, ...)
{
    for (size_t length = 0;;) {
        neap_buf_reserve(buf, length);
        size_t room = buf->capacity - buf->length;
        va_list args;
        va_start(args, format);
        int written = vsnprintf(buf->data + buf->length, room, format, args);
        va_end(args);
        length = written < 0 ? 0 : (size_t)written;
        if (length < room) {
            buf->length += length;
            buf->data[buf->length] = '\0';
            return;
        }
    }
}

void neap_buf_url(neap_buf *buf, const char *text)
{
    /* libcurl and proxies would resolve these two as steps in the path. */
    bool is_dots = text && (strcmp(text, ".") == 0 || strcmp(text, "..") == 0);
    neap_buf_reserve(buf, 0);
    for (; text && *text; text++) {
        uint8_t c = (uint8_t)*text;
        if (!is_dots && c < 0x80 && (isalnum(c) || strchr("-._~", c)))
            neap_buf_putc(buf, *text);
        else
            neap_buf_printf(buf, "%%%02X", c);
    }
}

void neap_buf_truncate(neap_buf *buf, size_t length)
{
    if (length >= buf->length)
        return;
    buf->length = length;
    buf->data[length] = '\0';
}

const char *neap_buf_text(const neap_buf *buf)
{
    return buf->data ? buf->data : "";
}

char *neap_buf_finish(neap_buf *buf, neap_arena *arena)
{
    char *text = neap_arena_strndup(arena, buf->data, buf->length);
    neap_buf_free(buf);
    return text;
}

void neap_buf_free(neap_buf *buf)
{
    free(buf->data);
    *buf = NEAP_BUF_INIT;
}

/* Returns 0 or an errno value, which is EFBIG beyond the limit. */
static int read_all(neap_buf *buf, int fd, size_t limit)
{
    struct stat about;
    if (fstat(fd, &about) == 0 && S_ISREG(about.st_mode)) {
        if ((uintmax_t)about.st_size > limit)
            return EFBIG;
        neap_buf_reserve(buf, (size_t)about.st_size + READ_SIZE);
    }
    for (size_t start = buf->length; buf->length - start <= limit;) {
        neap_buf_reserve(buf, READ_SIZE);
        size_t room = buf->capacity - buf->length - 1;
        ssize_t count = read(fd, buf->data + buf->length, room < MIB ? room : MIB);
        if (count == 0)
            return 0;
        if (count < 0 && errno != EINTR)
            return errno;
        buf->length += count < 0 ? 0 : (size_t)count;
        buf->data[buf->length] = '\0';
    }
    return EFBIG;
}

static int fail_to_read(const char *name, int cause, size_t limit, neap_error *err)
{
    if (cause == EFBIG && limit % MIB == 0)
        return neap_fail(err, NEAP_EINVALID, "%s: larger than the limit of %zu MiB", name, limit / MIB);
    if (cause == EFBIG)
        return neap_fail(err, NEAP_EINVALID, "%s: larger than the limit of %zu bytes", name, limit);
    return neap_fail(err, cause == ENOENT ? NEAP_ENOTFOUND : NEAP_ERROR, "%s: %s", name, strerror(cause));
}

int neap_buf_read_file(neap_buf *buf, const char *path, size_t limit, neap_error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_to_read(path, errno, limit, err);
    size_t start = buf->length;
    int cause = read_all(buf, fd, limit);
    if (!is_stdin)
        close(fd);
    if (cause == 0)
        return NEAP_OK;
    neap_buf_truncate(buf, start);
    return fail_to_read(is_stdin ? "<stdin>" : path, cause, limit, err);
}
