/* The Lua files of policies/, as embed.cmake builds them in. */
#ifndef NEAP_SCRIPT_SANDBOX_BUILTIN_H
#define NEAP_SCRIPT_SANDBOX_BUILTIN_H

typedef struct neap_builtin {
    const char *path;
    const char *text;
    const char *policy; /* for NAME/policy.lua, NAME; otherwise NULL */
} neap_builtin;

/** Sorted by path, and ended by a NULL one. */
extern const neap_builtin neap_builtins[];

#endif
