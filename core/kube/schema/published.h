/* The kinds that an API server publishes at /openapi/v2, or under /openapi/v3. */
#ifndef NEAP_KUBE_SCHEMA_PUBLISHED_H
#define NEAP_KUBE_SCHEMA_PUBLISHED_H

#include <neap/kind.h>

/** Adds the document's kinds, and gives its schemas to those that are known. Returns how many it describes.
 */
size_t neap_kinds_add_published(neap_kinds *kinds, const cJSON *document);
/** Adds or updates a kind of another registry, which must outlive this one. */
void neap_kinds_add_from(neap_kinds *kinds, const neap_kind *kind);

#endif
