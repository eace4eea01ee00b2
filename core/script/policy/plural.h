/* The plural that a kind gets by default. */
#ifndef NEAP_SCRIPT_POLICY_PLURAL_H
#define NEAP_SCRIPT_POLICY_PLURAL_H

#include <neap/arena.h>

/** `noun` is in lower case, and not empty. */
const char *neap_plural_of(const char *noun, neap_arena *arena);

#endif
