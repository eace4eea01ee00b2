#include "storage.h"

#include <neap/text.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* The objects of one kind, in whatever version. */
typedef struct sim_table {
    const neap_kind *kind;
    sim_entry *entries;
    struct sim_table *next;
} sim_table;

typedef struct sim_retired {
    neap_arena arena;
    struct sim_retired *next;
} sim_retired;

void sim_cluster_init(sim_cluster *cluster, neap_loop *loop, neap_kinds *kinds)
{
    *cluster = (sim_cluster){.loop = loop, .kinds = kinds, .actor = "cluster"};
}

void sim_cluster_sweep(sim_cluster *cluster)
{
    for (sim_retired *retired = cluster->retired; retired; retired = retired->next)
        neap_arena_release(&retired->arena);
    cluster->retired = NULL;
    neap_arena_release(&cluster->scratch);
}

void sim_cluster_release(sim_cluster *cluster)
{
    sim_cluster_sweep(cluster);
    for (sim_table *table = cluster->tables; table; table = table->next) {
        for (sim_entry *entry = table->entries; entry; entry = entry->by_name.next)
            neap_arena_release(&entry->arena);
        HASH_CLEAR(by_name, table->entries);
    }
    HASH_CLEAR(by_uid, cluster->uids);
    free(cluster->history);
    neap_arena_release(&cluster->arena);
}

int64_t sim_now(const sim_cluster *cluster)
{
    return neap_loop_now(cluster->loop);
}

const char *sim_timestamp(sim_cluster *cluster)
{
    neap_timestamp now = neap_time_format(neap_loop_wall(cluster->loop), 0);
    return neap_arena_strdup(&cluster->scratch, now.text);
}

const char *sim_new_uid(sim_cluster *cluster)
{
    return neap_arena_printf(&cluster->scratch, "00000000-0000-4000-8000-%012" PRIx64, ++cluster->serial);
}

const char *sim_new_suffix(sim_cluster *cluster)
{
    static const char alphabet[] = "bcdfghjklmnpqrstvwxz2456789";
    char *suffix = neap_arena_alloc(&cluster->scratch, 6);
    uint64_t bits = ++cluster->serial * 7654321; /* coprime to 27^5, so no suffix comes twice */
    for (size_t i = 0; i < 5; i++, bits /= sizeof alphabet - 1)
        suffix[i] = alphabet[bits % (sizeof alphabet - 1)];
    return suffix;
}

uint32_t sim_hash(const char *text)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash;
}

cJSON *sim_json(sim_cluster *cluster, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        abort();
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    cJSON *value = NULL;
    if (neap_json_parse(&value, text, (size_t)length, &cluster->scratch, NULL) < 0)
        value = neap_json_object(&cluster->scratch);
    free(text);
    return value;
}

const neap_kind *sim_kind(const sim_cluster *cluster, const char *id)
{
    return neap_kinds_find(cluster->kinds, id);
}

bool sim_is(const sim_entry *entry, const char *id)
{
    return strcmp(entry->kind->id, id) == 0;
}

static sim_table *table_of(sim_cluster *cluster, const neap_kind *kind)
{
    sim_table **place = &cluster->tables;
    for (sim_table *table = cluster->tables; table; table = table->next) {
        if (table->kind == kind)
            return table;
    }
    while (*place && !neap_kind_is((*place)->kind, kind->group, kind->name))
        place = &(*place)->next;
    if (!*place) {
        *place = NEAP_NEW(&cluster->arena, sim_table, 1);
        (*place)->kind = kind;
    }
    return *place;
}

static char *key_of(neap_arena *arena, const neap_kind *kind, const char *ns, const char *name)
{
    return neap_arena_printf(arena, "%s/%s", kind->namespaced && ns ? ns : "", name ? name : "");
}

sim_entry *sim_get(sim_cluster *cluster, const neap_kind *kind, const char *ns, const char *name)
{
    const char *key = key_of(&cluster->scratch, kind, ns, name);
    sim_table *table = table_of(cluster, kind);
    sim_entry *entry = NULL;
    HASH_FIND(by_name, table->entries, key, strlen(key), entry);
    return entry;
}

sim_entry *sim_by_uid(const sim_cluster *cluster, const char *uid)
{
    sim_entry *entry = NULL;
    if (uid && *uid)
        HASH_FIND(by_uid, cluster->uids, uid, strlen(uid), entry);
    return entry;
}

sim_entry **sim_list(sim_cluster *cluster, const neap_kind *kind, const char *ns)
{
    const sim_table *only = kind ? table_of(cluster, kind) : NULL;
    size_t most = only ? HASH_CNT(by_name, only->entries) : HASH_CNT(by_uid, cluster->uids), count = 0;
    sim_entry **entries = NEAP_NEW(&cluster->scratch, sim_entry *, most + 1);
    for (const sim_table *table = only ? only : cluster->tables; table; table = only ? NULL : table->next) {
        for (sim_entry *entry = table->entries; entry; entry = entry->by_name.next) {
            if (!ns || !*ns || strcmp(entry->ns, ns) == 0)
                entries[count++] = entry;
        }
    }
    return entries;
}

const neap_kind **sim_known_kinds(sim_cluster *cluster)
{
    size_t count = 0;
    for (const sim_table *table = cluster->tables; table; table = table->next)
        count++;
    const neap_kind **kinds = NEAP_NEW(&cluster->scratch, const neap_kind *, count + 1), **next = kinds;
    for (const sim_table *table = cluster->tables; table; table = table->next)
        *next++ = table->kind;
    return kinds;
}

cJSON *sim_edit(sim_cluster *cluster, const sim_entry *entry)
{
    return neap_json_copy(&cluster->scratch, entry->json);
}

static sim_entry *enter(sim_cluster *cluster, const neap_kind *kind, const cJSON *object)
{
    neap_arena *arena = &cluster->arena;
    const char *ns = neap_json_str(object, "/metadata/namespace");
    sim_entry *entry = NEAP_NEW(arena, sim_entry, 1);
    entry->kind = kind;
    entry->ns = neap_arena_strdup(arena, ns && kind->namespaced ? ns : "");
    entry->name = neap_arena_strdup(arena, neap_json_str(object, "/metadata/name"));
    entry->uid = neap_arena_strdup(arena, neap_json_str(object, "/metadata/uid"));
    entry->created_at = sim_now(cluster);
    const char *key = key_of(arena, kind, entry->ns, entry->name);
    sim_table *table = table_of(cluster, kind);
    HASH_ADD_KEYPTR(by_name, table->entries, key, strlen(key), entry);
    HASH_ADD_KEYPTR(by_uid, cluster->uids, entry->uid, strlen(entry->uid), entry);
    return entry;
}

static void retire(sim_cluster *cluster, neap_arena *arena)
{
    sim_retired *retired = NEAP_NEW(&cluster->scratch, sim_retired, 1);
    *retired = (sim_retired){*arena, cluster->retired};
    cluster->retired = retired;
    *arena = NEAP_ARENA_INIT;
}

static const char *controller_of(const cJSON *object)
{
    NEAP_JSON_EACH (reference, neap_json_at(object, "/metadata/ownerReferences")) {
        if (neap_json_true(reference, "/controller") && neap_json_str(reference, "/uid"))
            return neap_json_str(reference, "/uid");
    }
    return "";
}

/* Gives the entry its next version, and tells the watches and the observer. */
static void commit(sim_cluster *cluster, sim_entry *entry, cJSON *object)
{
    neap_arena *scratch = &cluster->scratch;
    const cJSON *before = entry->json, *old_labels = entry->labels;
    const cJSON *labels = neap_json_at(object, "/metadata/labels");
    neap_json_set_str(scratch, neap_json_get(object, "metadata"), "resourceVersion",
                      neap_arena_printf(scratch, "%zu", SIM_FIRST_VERSION + cluster->history_count + 1));
    retire(cluster, &entry->arena);
    entry->json = entry->gone ? object : neap_json_copy(&entry->arena, object);
    entry->text = neap_json_text(&cluster->arena, object, NEAP_JSON_COMPACT);
    if (!neap_json_equal(labels, old_labels))
        entry->labels = neap_json_copy(&cluster->arena, labels);
    if (!entry->owner || !neap_same(entry->owner, controller_of(object)))
        entry->owner = neap_arena_strdup(&cluster->arena, controller_of(object));
    entry->changed_at = sim_now(cluster);
    entry->keeper = NULL;
    if (!entry->deleting && neap_json_at(object, "/metadata/deletionTimestamp")) {
        entry->deleting = true;
        entry->deleted_at = sim_now(cluster);
    }

    if (cluster->history_count == cluster->history_capacity) {
        cluster->history_capacity = cluster->history_capacity * 2 + 256;
        cluster->history = neap_realloc(cluster->history, cluster->history_capacity * sizeof(sim_event));
    }
    cluster->history[cluster->history_count++] = (sim_event){
        entry->kind, entry->ns, entry->name, entry->text, old_labels, entry->labels, !before, entry->gone};
    if (cluster->changed)
        cluster->changed(cluster->arg, entry, before);
}

sim_entry *sim_store(sim_cluster *cluster, const neap_kind *kind, sim_entry *entry, cJSON *object)
{
    if (!entry)
        entry = enter(cluster, kind, object);
    commit(cluster, entry, object);
    return entry;
}

void sim_set_status(sim_cluster *cluster, sim_entry *entry, cJSON *status)
{
    if (entry->gone || neap_json_equal(status, neap_json_get(entry->json, "status")))
        return;
    cJSON *object = sim_edit(cluster, entry);
    neap_json_set(&cluster->scratch, object, "status", status);
    commit(cluster, entry, object);
}

void sim_remove(sim_cluster *cluster, sim_entry *entry)
{
    sim_table *table = table_of(cluster, entry->kind);
    HASH_DELETE(by_name, table->entries, entry);
    entry->gone = true;
    commit(cluster, entry, sim_edit(cluster, entry));
}
