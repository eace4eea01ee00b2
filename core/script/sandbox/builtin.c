#include "builtin.h"

#include <neap/policy.h>

#include <string.h>

const char *neap_builtin_file(const char *path)
{
    for (const neap_builtin *file = neap_builtins; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file->text;
    return NULL;
}

const char *neap_policy_shipped(size_t index)
{
    for (const neap_builtin *file = neap_builtins; file->path; file++)
        if (file->policy && index-- == 0)
            return file->policy;
    return NULL;
}

const char *neap_builtin_path(size_t index)
{
    const neap_builtin *file = neap_builtins;
    for (; file->path && index > 0; index--)
        file++;
    return file->path;
}
