/* The Secrets' values that a script has met, and their removal from what it says. */
#ifndef NEAP_SCRIPT_BINDINGS_SECRETS_H
#define NEAP_SCRIPT_BINDINGS_SECRETS_H

#include <neap/json.h>

typedef struct neap_secrets {
    neap_arena *arena;
    struct neap_secret *met;     /* those that are not among the needles yet */
    struct neap_needle *needles; /* sorted */
    size_t needle_count;
    /** Names that every message shows anyway. Masking a value inside one would only give it away. */
    const char *names[3];
} neap_secrets;

/** Notes the values of `object` if it is a Secret. Their text is borrowed. */
void neap_secrets_note(neap_secrets *secrets, const cJSON *object);
/** Likewise for the `data` and `stringData` of a part of a Secret. */
void neap_secrets_note_values(neap_secrets *secrets, const cJSON *object);
void neap_secrets_add(neap_secrets *secrets, const char *value);

/** Masks a string, plain and base64 forms alike, and cuts it to NEAP_MAX_MESSAGE. Ignores other nodes. */
void neap_secrets_mask_message(neap_secrets *secrets, cJSON *string);
/** Masks every string below `node`, and cuts none. */
void neap_secrets_mask_all(neap_secrets *secrets, cJSON *node);

#endif
