/* The objects that a preview is given: from files, a snapshot or a cluster. */
#ifndef NEAP_PREVIEW_INPUTS_H
#define NEAP_PREVIEW_INPUTS_H

#include "base/index.h"
#include "workspace.h"

typedef struct preview_document {
    cJSON *object; /* has a name, and a namespace exactly if its kind is namespaced */
    const neap_kind *kind;
    const char *file; /* NULL if it comes from a cluster */
    int line;
    bool parent; /* some policy serves it, and -l selects it */
} preview_document;

/** Lives in the workspace's arena. A zeroed one is empty. */
typedef struct preview_inputs {
    preview_document *items; /* in the order read; no two are the same object */
    size_t count, capacity;
    neap_index positions;
    const cJSON *snapshot; /* the Snapshot among the files, if any; its objects are in `items` */
} preview_inputs;

/** NULL if absent. Borrowed until the next addition. */
preview_document *preview_inputs_find(const preview_inputs *inputs, const char *key);
/** Appends a document, or applies it over the one that is the same object. */
void preview_inputs_put(preview_inputs *inputs, const preview_document *document, neap_arena *arena);
/** If a policy defines the document's kind, rewrites the document in the version that the policy reads. */
void preview_document_convert(preview_document *document, const preview_workspace *workspace);
/** Converts the parents. Leaves `parent` set only where some policy serves the object and `labels`, if any,
 * selects it. */
int preview_inputs_select(preview_inputs *inputs, const preview_workspace *workspace, const char *labels,
                          neap_error *err);
size_t preview_inputs_parents(const preview_inputs *inputs);

/** "<file>:<line>: Kind namespace/name", or without the place if it has none. */
const char *preview_document_label(neap_arena *arena, const preview_document *document);

/** A key that is the same for one object in any version of its kind. */
const char *preview_object_key(neap_arena *arena, const neap_kind *kind, const char *ns, const char *name);
const char *preview_key_of(neap_arena *arena, const neap_kind *kind, const cJSON *object);

/** "Kind namespace/name", or "Kind name". */
const char *preview_object_label(neap_arena *arena, const cJSON *object);

#endif
