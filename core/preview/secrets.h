/* The secrets that a preview has met. */
#ifndef NEAP_PREVIEW_SECRETS_H
#define NEAP_PREVIEW_SECRETS_H

#include "base/mask.h"
#include "preview.h"

/**
 * Knows the values of the Secrets that the passes saw or wanted, and the credentials in their probes.
 * The names of objects and the text of the policies are public.
 */
neap_masker *preview_masker(const neap_preview *preview, neap_mask_style style, neap_arena *arena);

#endif
