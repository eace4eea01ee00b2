/*
 * The catalog's state. The leader stores each Policy's source, if it loads, as the newest of a numbered
 * history of ControllerRevisions. Every replica serves that history and never the Policy itself, so no parent
 * is ever on a revision that a restart would forget.
 */
#ifndef NEAP_RUN_CATALOG_H
#define NEAP_RUN_CATALOG_H

#include "controller/runtime.h"

#include <neap/catalog.h>

/** A policy and its settings, from a Policy or from a stored revision. */
typedef struct edition {
    neap_arena arena;
    neap_revision revision; /* `policy` is NULL if it does not load */
    char id[17];
    const char *object, *uid; /* of the ControllerRevision */
    int64_t number;
    struct edition *next;
} edition;

/** Sends one write at a time, and none that rests on a cache that has not seen the last. */
typedef struct writer {
    neap_catalog *catalog;
    const char *policy, *verb, *what;
    neap_call *call;
    bool news; /* the cache has changed since the last write was sent */
    int64_t due_ms;
    unsigned failures;
    char *error;
} writer;

typedef struct entry {
    neap_catalog *catalog;
    neap_arena arena; /* these three */
    const char *name, *uid;
    const char *stem; /* of its stored revisions' names */

    neap_arena seen_arena;
    const char *version;
    const cJSON *status;

    int64_t generation;
    edition *draft;    /* the spec; everything here down to `rollout` lives in its arena */
    const char *fault; /* why the spec cannot be used, or NULL */
    neap_rollout rollout;

    edition *history;   /* newest first */
    char serving[17];   /* the newest revision that the controller has, or "" */
    int64_t ailing_ms;  /* since when a watch that had synced has been failing, or 0 */
    int64_t leading_ms; /* since when this process has been the one to report, or 0 */
    writer keeper, reporter;
    struct entry *next;
} entry;

struct neap_catalog {
    neap_catalog_options options;
    neap_controller *controller;
    neap_source policy_source, history_source;
    tap policies, history;
    entry *entries;
    bool stale; /* a feed has changed since the entries were read */
    neap_timer refresh, beat;
};

/* catalog_edition.c */

/** Reads `draft`, `fault` and `rollout` from a Policy. */
void neap_entry_read_spec(entry *e, const cJSON *spec);
/** From a ControllerRevision's data. */
edition *neap_edition_restore(const entry *e, const cJSON *data);
void neap_edition_free(edition *gone);

/* catalog_history.c */

void neap_history_read(entry *e);
/** The newest stored revision that loads, or NULL. */
const edition *neap_history_newest(const entry *e);
/** Whether that is the Policy's spec. */
bool neap_history_current(const entry *e);
/** Stores the spec if it is new, or else drops a revision that no parent is on. */
void neap_history_keep(entry *e);

/* catalog_status.c */

void neap_entry_report(entry *e);

/* catalog_writer.c */

/** Whether a write may be sent now. */
bool neap_writer_free_to_send(const writer *w);
void neap_writer_send(writer *w, const char *method, const char *path, const cJSON *body);
void neap_writer_notice_change(writer *w);
/** Cancels what is on its way, and forgets failures. */
void neap_writer_reset(writer *w);

#endif
