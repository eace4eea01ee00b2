/* How a store keeps one object. */
#ifndef NEAP_KUBE_CACHE_OBJECT_H
#define NEAP_KUBE_CACHE_OBJECT_H

#include <neap/store.h>

/** Compresses the objects of one store against a dictionary of samples. It outlives them. */
typedef struct neap_packer neap_packer;

neap_packer *neap_packer_new(const neap_kind *kind);
void neap_packer_free(neap_packer *packer);
/** One allocation, which free() releases. */
neap_object *neap_packer_pack(neap_packer *packer, const cJSON *tree);

/** NULL if it has no such label. */
const char *neap_object_label(const neap_object *object, const char *label);

/** Changes as the resourceVersion does, but not for a heartbeat: see heartbeat.h. */
const char *neap_object_substance(const neap_object *object);
/** Whether two versions of an object differ in nothing else. Either may be NULL. */
bool neap_only_heartbeat(const neap_object *before, const neap_object *now);

/** A number for whoever fills the store, 0 at first. It is no part of the object's value. */
uint32_t neap_object_mark(const neap_object *object);
void neap_object_set_mark(const neap_object *object, uint32_t mark);

/* The steps of neap_store_put and neap_store_remove, for a caller that needs the old object as well. */

neap_object *neap_store_pack(neap_store *store, const cJSON *tree);
/** Takes `object`, from neap_store_pack. The caller frees the one that it replaces, which may be NULL. */
neap_object *neap_store_insert(neap_store *store, neap_object *object);
/** The caller frees the result, which may be NULL. */
neap_object *neap_store_take(neap_store *store, const char *ns, const char *name);

#endif
