/* What one policy may see of a cluster, and the log of what one pass did see. */
#ifndef NEAP_VIEW_H
#define NEAP_VIEW_H

#include <neap/store.h>

typedef enum {
    NEAP_SOURCE_OWNED,  /* from `owns` */
    NEAP_SOURCE_READ,   /* from `reads` */
    NEAP_SOURCE_FORMER, /* once owned: there only so that what is left can be pruned */
} neap_source_role;

/** The store may hold more than `ns` and `selector` allow; the view hides the rest. */
typedef struct neap_source {
    neap_source_role role;
    const neap_kind *kind;
    const char *ns;                /* or NULL */
    const neap_selector *selector; /* for children: any value of NEAP_LABEL_POLICY */
    const neap_store *store;       /* NULL for a kind that is fetched and not watched */
    /** If set, the store is empty because the kind cannot be listed; NEAP_ENOTFOUND if the cluster lacks it.
     */
    const neap_error *error;
} neap_source;

typedef struct neap_view {
    const neap_kinds *kinds;
    neap_source *sources;
    size_t count;
    bool offline; /* no server has the last word: unknown fields are errors */
} neap_view;

/** One read of one source: an object by `name`, or a list. A change to what it selects calls for a new pass.
 */
typedef struct neap_read {
    const neap_source *source;
    const char *ns;   /* or NULL */
    const char *name; /* NULL for a list */
    const neap_selector *selector;
    struct neap_read *next;
} neap_read;

/** Reads on behalf of one pass. Results and the log live in `arena`. */
typedef struct neap_reader {
    const neap_view *view;
    neap_arena *arena;
    neap_read *reads;
} neap_reader;

/** The declared kind `id`. The error says where to declare it, or what may have been meant. */
int neap_view_kind(const neap_kind **out, const neap_view *view, const char *id, neap_error *err);
/** The first source of `kind` in that role, or NULL. */
const neap_source *neap_view_source(const neap_view *view, const neap_kind *kind, neap_source_role role);

/** `*out` is NULL if there is no such object. It is an error if no watched source could hold it. */
int neap_reader_get(cJSON **out, neap_reader *reader, const neap_kind *kind, const char *ns, const char *name,
                    neap_error *err);
/** An array, sorted by namespace and name. A NULL `ns` means every namespace that the sources allow. */
int neap_reader_list(cJSON **out, neap_reader *reader, const neap_kind *kind, const char *ns,
                     const neap_selector *selector, neap_error *err);

#endif
