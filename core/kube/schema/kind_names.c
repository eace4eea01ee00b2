#include "kind_names.h"

#include <stdbool.h>
#include <string.h>

enum {
    LONGEST_LABEL = 63,
    LONGEST_SUBDOMAIN = 253,
};

static bool is_alphanumeric(char c, bool any_case)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (any_case && c >= 'A' && c <= 'Z');
}

/* Letters and digits, with `marks` allowed between the first and the last. */
static bool is_word(const char *text, size_t length, const char *marks, bool any_case)
{
    for (size_t i = 0; i < length; i++)
        if (!is_alphanumeric(text[i], any_case) && (i == 0 || i == length - 1 || !strchr(marks, text[i])))
            return false;
    return length > 0;
}

static bool is_subdomain(const char *text, size_t length, bool any_case)
{
    const char *end = text + length;
    for (const char *dot = NULL; (dot = memchr(text, '.', (size_t)(end - text))); text = dot + 1)
        if (!is_word(text, (size_t)(dot - text), "-", any_case))
            return false;
    return length <= LONGEST_SUBDOMAIN && is_word(text, (size_t)(end - text), "-", any_case);
}

const char *neap_fault_in_dns_label(const char *name)
{
    size_t length = strlen(name);
    if (length > LONGEST_LABEL)
        return "must be at most 63 characters";
    if (!is_word(name, length, "-", false))
        return "must be lower-case letters, digits and '-', with a letter or digit at each end";
    return NULL;
}

const char *neap_fault_in_dns_subdomain(const char *name)
{
    size_t length = strlen(name);
    if (length > LONGEST_SUBDOMAIN)
        return "must be at most 253 characters";
    if (!is_subdomain(name, length, false))
        return "must be lower-case letters, digits, '-' and '.', with a letter or digit at each end and "
               "beside each '.'";
    return NULL;
}

const char *neap_fault_in_path_segment(const char *name)
{
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strpbrk(name, "/%"))
        return "must not be \".\" or \"..\", or hold '/' or '%'";
    return NULL;
}

static const char *fault_in_word(const char *text)
{
    size_t length = strlen(text);
    if (length > LONGEST_LABEL)
        return "must be at most 63 characters";
    if (!is_word(text, length, "-_.", true))
        return "must be letters, digits, '-', '_' and '.', with a letter or digit at each end";
    return NULL;
}

static const char *fault_in_key(const char *key, bool any_case)
{
    const char *slash = strchr(key, '/');
    if (slash && !is_subdomain(key, (size_t)(slash - key), any_case))
        return "must have a lower-case DNS name before its '/'";
    return fault_in_word(slash ? slash + 1 : key);
}

const char *neap_fault_in_label_key(const char *key)
{
    return fault_in_key(key, false);
}

const char *neap_fault_in_annotation_key(const char *key)
{
    return fault_in_key(key, true);
}

const char *neap_fault_in_label_value(const char *value)
{
    return *value ? fault_in_word(value) : NULL;
}
