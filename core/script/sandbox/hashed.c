#include "hashed.h"

enum {
    MAX_VALUES = 32,
    MAX_LENGTH = 2048,
};

typedef struct neap_hashed_value {
    neap_digest digest;
    const char *text;
    struct neap_hashed_value *next;
} value;

void neap_hashed_keep(neap_hashed *hashed, const neap_digest *digest, const neap_buf *text)
{
    if (hashed->count == MAX_VALUES || text->length > MAX_LENGTH)
        return;
    value *kept = NEAP_NEW(hashed->arena, value, 1);
    *kept = (value){*digest, neap_arena_strndup(hashed->arena, text->data, text->length), hashed->first};
    hashed->first = kept;
    hashed->count++;
}

const char *neap_hashed_find(const neap_hashed *hashed, const char *hash)
{
    for (const value *kept = hashed->first; kept; kept = kept->next)
        if (neap_has_prefix(kept->digest.hex, hash))
            return kept->text;
    return NULL;
}
