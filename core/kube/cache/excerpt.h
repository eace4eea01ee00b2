/* Lists that hold only some fields of each object, for kinds of which there are thousands. */
#ifndef NEAP_KUBE_CACHE_EXCERPT_H
#define NEAP_KUBE_CACHE_EXCERPT_H

#include <neap/view.h>

/** As neap_reader_list, with the objects as the cache has them. */
int neap_reader_select(neap_objects *out, neap_reader *reader, const neap_kind *kind, const char *ns,
                       const neap_selector *selector, neap_error *err);

/**
 * The object's apiVersion, kind, name and namespace, and what the JSON pointers in `fields` lead to. A
 * pointer that leads into a list keeps the whole list.
 */
cJSON *neap_object_excerpt(const neap_object *object, const neap_kind *kind, const cJSON *fields,
                           neap_arena *arena);

#endif
