/* The model's storage: objects, their versions, and the history that watches follow. */
#ifndef NEAP_SIM_APISERVER_STORAGE_H
#define NEAP_SIM_APISERVER_STORAGE_H

#include <neap/kind.h>
#include <neap/loop.h>
#include <neap/selector.h>

#include <uthash.h>

/** What the kubelet knows of a Pod. */
typedef struct sim_pod {
    int64_t scheduled_at, started_at, role_since, tainted_at;
    bool started; /* its containers have run at some time */
    bool running;
    bool answers;       /* its application is up */
    bool ready;         /* as its condition says */
    bool unready, hung; /* until the scenario lets it recover: its readiness probe fails; neap's time out */
    bool cut_off;       /* its node is lost */
    bool tainted;       /* its node has a taint under which it may not stay, since `tainted_at` */
    bool crashed;       /* down until the scenario lets it recover */
    bool ended;
    int exit_code, restarts;
    const char *ip;
    const char *stuck;            /* the reason for which its containers do not run, or NULL */
    const char *unplaced;         /* why no node takes it, or NULL */
    const char *role;             /* as the application says, or NULL */
    const char *reached_by;       /* a Service that has sent it clients in this role, or NULL */
    const char *ended_by;         /* who deleted it */
    struct sim_parent *parent;    /* whose application it runs, or NULL */
    uint64_t shown;               /* the state that its status shows */
    const struct sim_entry *node; /* once it has been looked up */
    struct sim_entry *next_vanished;
} sim_pod;

#define SIM_NOTHING_SHOWN UINT64_MAX

typedef struct sim_node {
    bool lost;        /* since `lost_at` */
    bool unreachable; /* Kubernetes has noticed */
    int64_t lost_at;
} sim_node;

/** An object, from creation to removal. It stays readable after that, until sim_server_sweep. */
typedef struct sim_entry {
    const neap_kind *kind;
    const char *ns, *name, *uid;
    const cJSON *json;   /* replaced by each write; the old tree lasts until sim_server_sweep */
    const char *text;    /* the same, printed */
    const cJSON *labels; /* lasts as long as the cluster */
    const char *owner;   /* its controller's uid, or "" */
    bool deleting, gone;
    const struct sim_entry
        *live_owner; /* an owner that the collector has found since the last write, or NULL */
    int64_t created_at, changed_at, deleted_at;
    int64_t counter; /* for its controller's own use */
    const char *seeded_revision;
    sim_pod pod;
    sim_node node;

    neap_arena arena;
    UT_hash_handle by_name, by_uid;
} sim_entry;

typedef struct sim_event {
    const neap_kind *kind;
    const char *ns, *name, *text;
    const cJSON *old_labels, *labels;
    bool added, removed;
} sim_event;

typedef struct sim_server {
    neap_loop *loop;
    neap_kinds *kinds;
    neap_arena arena;   /* lasts as long as the cluster */
    neap_arena scratch; /* lasts until sim_server_sweep */
    const char *actor;  /* on whose behalf the current write is made */
    uint64_t serial;    /* makes uids and generated names */

    const cJSON *rights; /* the controller's, as neap_rbac_of gives them; NULL allows all */
    bool strict;         /* if not, only `exec` is refused for want of a right */
    cJSON *lacking;      /* the rules that requests have needed in vain, each true if they were refused */

    sim_event *history; /* the event at index i has the resourceVersion SIM_FIRST_VERSION + i + 1 */
    size_t history_count, history_capacity;

    /** Told of every change, and must not write. `before` is NULL for a new object. */
    void (*changed)(void *arg, sim_entry *entry, const cJSON *before);
    void *arg;

    struct sim_table *tables;
    sim_entry *uids; /* the removed ones too */
    struct sim_retired *retired;
} sim_server;

#define SIM_FIRST_VERSION 100

/** Declares `entry` and visits the objects of `entries`, a list that ends with NULL. */
#define SIM_EACH(entry, entries)                                                                             \
    for (sim_entry **entry##_at = (entries), *(entry); ((entry) = *entry##_at); entry##_at++)

void sim_server_init(sim_server *server, neap_loop *loop, neap_kinds *kinds);
void sim_server_release(sim_server *server);
/** Frees scratch memory and superseded trees. Call it between steps of the loop. */
void sim_server_sweep(sim_server *server);

int64_t sim_now(const sim_server *server);
/** The time, as objects carry it. */
const char *sim_timestamp(sim_server *server);
const char *sim_new_uid(sim_server *server);
/** Five characters for the end of a generated name. */
const char *sim_new_suffix(sim_server *server);
uint32_t sim_hash(const char *text);
/** Parses formatted JSON, in which ' stands for ", into scratch memory. The arguments must need no escapes.
 */
cJSON *sim_json(sim_server *server, const char *format, ...) NEAP_PRINTF(2, 3);

const neap_kind *sim_kind(const sim_server *server, const char *id);
bool sim_is(const sim_entry *entry, const char *id);
sim_entry *sim_get(sim_server *server, const neap_kind *kind, const char *ns, const char *name);
/** Also finds an object that is gone, of which only the identity may be read. */
sim_entry *sim_by_uid(const sim_server *server, const char *uid);
/** In order of creation. A NULL `kind` or `ns` means all. */
sim_entry **sim_list(sim_server *server, const neap_kind *kind, const char *ns);
/** The kinds that have been asked for or stored, ended by NULL. */
const neap_kind **sim_known_kinds(sim_server *server);
/** A copy to change and store. */
cJSON *sim_edit(sim_server *server, const sim_entry *entry);

/** Stores `object` as it is, under a new resourceVersion. `entry` is NULL for a new object. */
sim_entry *sim_store(sim_server *server, const neap_kind *kind, sim_entry *entry, cJSON *object);
/** Stores `status`, unless the object has it already. */
void sim_set_status(sim_server *server, sim_entry *entry, cJSON *status);
void sim_remove(sim_server *server, sim_entry *entry);

#endif
