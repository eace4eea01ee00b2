/*
 * The catalog's state. The leader stores each Policy's source, if it loads, as the newest of a numbered
 * history of ControllerRevisions. Every replica serves that history and never the Policy itself, so no parent
 * is ever on a revision that a restart would forget.
 */
#ifndef NEAP_CATALOG_CATALOG_H
#define NEAP_CATALOG_CATALOG_H

#include "version.h"
#include "writer.h"

#include <neap/catalog.h>

typedef struct entry {
    neap_catalog *catalog;
    neap_arena arena; /* these three */
    const char *name, *uid;
    const char *stem; /* of its stored revisions' names */

    neap_arena seen_arena;
    const char *version;
    const cJSON *status, *annotations;

    int64_t generation;
    policy_draft draft;

    policy_version *history; /* newest first */
    char serving[17];        /* the newest revision that the controller has, or "" */
    int64_t failing_ms;      /* since when a watch that had synced has been failing, or 0 */
    int64_t leading_ms;      /* since when this process has been the one to report, or 0 */
    writer history_writer, status_writer;
    struct entry *next;
} entry;

struct neap_catalog {
    neap_catalog_options options;
    neap_controller *controller;
    neap_informer policies, history;
    entry *entries;
    bool stale; /* a feed has changed since the entries were read */
    neap_timer refresh, beat;
};

#endif
