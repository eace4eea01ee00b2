/*
 * The only masker of secrets. It is told of secret values, and replaces them wherever they occur in a text:
 * as they are, without trailing space, in base64, and escaped for JSON or a URL.
 *
 * It leaves alone what would match by chance, or is no secret: values under 4 bytes, and those that are part
 * of a public text. Masking a value inside a name that every message shows would only give it away.
 */
#ifndef NEAP_BASE_MASK_H
#define NEAP_BASE_MASK_H

#include "index.h"

#include <neap/json.h>

typedef enum {
    NEAP_MASK_STARS,     /* "***" */
    NEAP_MASK_NUMBERS,   /* "(secret 1)": a reader can tell values apart */
    NEAP_MASK_STAND_INS, /* "redacted-0001", in base64 where the value was: a policy can run on it */
} neap_mask_style;

/** Set `arena` and `style`, and zero the rest. It does no work until it is asked to mask something. */
typedef struct neap_masker {
    neap_arena *arena;
    neap_mask_style style;

    struct neap_mask_note *unread, *public_texts;
    neap_index secrets;  /* by the value in base64 */
    neap_index patterns; /* by text */
    struct neap_mask_pattern **buckets;
    size_t issued;
} neap_masker;

bool neap_is_secret(const cJSON *object);

/* Learning. Texts are borrowed for as long as the masker is used, and NULL is ignored. */

void neap_mask_learn(neap_masker *masker, const char *value);
/** The values under `data` and `stringData` of a Secret, or of a patch of one. */
void neap_mask_learn_values(neap_masker *masker, const cJSON *object);
/** Likewise, if the object is a Secret. */
void neap_mask_learn_object(neap_masker *masker, const cJSON *object);
/** Call these before anything is masked. */
void neap_mask_public(neap_masker *masker, const char *text);
void neap_mask_public_names(neap_masker *masker, const cJSON *object);
/** From now on replaces `from` by `to`. Both are copied. False if that changes nothing. */
bool neap_mask_map(neap_masker *masker, const char *from, const char *to);

/* Masking */

/** `text` itself if it holds no secret, and NULL for NULL. */
const char *neap_mask_text(neap_masker *masker, const char *text);
/** Masks a string node in place, and cuts it after `limit` bytes, though never within a secret. */
void neap_mask_message(neap_masker *masker, cJSON *string, size_t limit);
/** Every string value in `node`, in place. */
void neap_mask_tree(neap_masker *masker, cJSON *node);
/** Likewise, and if the object is a Secret all its values, however short or public. */
void neap_mask_object(neap_masker *masker, cJSON *object);
/** Hides all values in two versions of a Secret, or in a patch, and shows only which have changed. */
void neap_mask_difference(cJSON *before, cJSON *after, neap_arena *arena);

#endif
