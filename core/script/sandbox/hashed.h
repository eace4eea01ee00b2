/* What a script has hashed in a pass, so that a reason can name the setting behind a hash. */
#ifndef NEAP_SCRIPT_SANDBOX_HASHED_H
#define NEAP_SCRIPT_SANDBOX_HASHED_H

#include <neap/text.h>

/** Set `arena`, and zero the rest. Only the first few small values are kept. */
typedef struct neap_hashed {
    neap_arena *arena;
    struct neap_hashed_value *first;
    size_t count;
} neap_hashed;

void neap_hashed_keep(neap_hashed *hashed, const neap_digest *digest, const neap_buf *text);
/** The JSON text whose hash starts with `hash`, or NULL. */
const char *neap_hashed_find(const neap_hashed *hashed, const char *hash);

#endif
