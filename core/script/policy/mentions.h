/* What Lua text may ask of `require` and `neap.file`, as far as can be told without running it. */
#ifndef NEAP_SCRIPT_POLICY_MENTIONS_H
#define NEAP_SCRIPT_POLICY_MENTIONS_H

#include "base/index.h"

#include <stdbool.h>

/** The argument of one call. */
typedef struct neap_mention {
    const char *start, *end; /* the fixed parts around what is computed; either may be "" */
    bool exact;              /* nothing is computed, and `start` is all of it */
    struct neap_mention *next;
} neap_mention;

/** Zero all but `arena`. */
typedef struct neap_mentions {
    neap_arena *arena;
    neap_mention *modules, *files;
    neap_index strings; /* all that stand in the text */
} neap_mentions;

void neap_mentions_add(neap_mentions *mentions, const char *text);

/**
 * Whether a computed argument may be `name`. If its fixed parts say too little, the computed part must be a
 * string of the text, or begin with one that ends in `separator`.
 */
bool neap_mention_covers(const neap_mentions *mentions, const neap_mention *mention, const char *name,
                         char separator);

#endif
