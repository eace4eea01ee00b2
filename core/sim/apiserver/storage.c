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

void sim_server_init(sim_server *server, neap_loop *loop, neap_kinds *kinds)
{
    *server = (sim_server){.loop = loop, .kinds = kinds, .actor = "cluster"};
    server->lacking = neap_json_object(&server->arena);
}

void sim_server_sweep(sim_server *server)
{
    for (sim_retired *retired = server->retired; retired; retired = retired->next)
        neap_arena_release(&retired->arena);
    server->retired = NULL;
    neap_arena_release(&server->scratch);
}

void sim_server_release(sim_server *server)
{
    sim_server_sweep(server);
    for (sim_table *table = server->tables; table; table = table->next) {
        for (sim_entry *entry = table->entries; entry; entry = entry->by_name.next)
            neap_arena_release(&entry->arena);
        HASH_CLEAR(by_name, table->entries);
    }
    HASH_CLEAR(by_uid, server->uids);
    free(server->history);
    neap_arena_release(&server->arena);
}

int64_t sim_now(const sim_server *server)
{
    return neap_loop_now(server->loop);
}

const char *sim_timestamp(sim_server *server)
{
    neap_timestamp now = neap_time_format(neap_loop_wall(server->loop), 0);
    return neap_arena_strdup(&server->scratch, now.text);
}

const char *sim_new_uid(sim_server *server)
{
    const char *uid;
    do /* the objects that a run starts with may come from an earlier one */
        uid = neap_arena_printf(&server->scratch, "00000000-0000-4000-8000-%012" PRIx64, ++server->serial);
    while (sim_by_uid(server, uid));
    return uid;
}

const char *sim_new_suffix(sim_server *server)
{
    static const char alphabet[] = "bcdfghjklmnpqrstvwxz2456789";
    char *suffix = neap_arena_alloc(&server->scratch, 6);
    uint64_t bits = ++server->serial * 7654321; /* coprime to 27^5, so no suffix comes twice */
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

cJSON *sim_json(sim_server *server, const char *format, ...)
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
    if (neap_json_parse(&value, text, (size_t)length, &server->scratch, NULL) < 0)
        value = neap_json_object(&server->scratch);
    free(text);
    return value;
}

const neap_kind *sim_kind(const sim_server *server, const char *id)
{
    return neap_kinds_find(server->kinds, id);
}

bool sim_is(const sim_entry *entry, const char *id)
{
    return strcmp(entry->kind->id, id) == 0;
}

static sim_table *table_of(sim_server *server, const neap_kind *kind)
{
    sim_table **place = &server->tables;
    for (sim_table *table = server->tables; table; table = table->next) {
        if (table->kind == kind)
            return table;
    }
    while (*place && !neap_kind_is((*place)->kind, kind->group, kind->name))
        place = &(*place)->next;
    if (!*place) {
        *place = NEAP_NEW(&server->arena, sim_table, 1);
        (*place)->kind = kind;
    }
    return *place;
}

static char *key_of(neap_arena *arena, const neap_kind *kind, const char *ns, const char *name)
{
    return neap_arena_printf(arena, "%s/%s", kind->namespaced && ns ? ns : "", name ? name : "");
}

sim_entry *sim_get(sim_server *server, const neap_kind *kind, const char *ns, const char *name)
{
    const char *key = key_of(&server->scratch, kind, ns, name);
    sim_table *table = table_of(server, kind);
    sim_entry *entry = NULL;
    HASH_FIND(by_name, table->entries, key, strlen(key), entry);
    return entry;
}

sim_entry *sim_by_uid(const sim_server *server, const char *uid)
{
    sim_entry *entry = NULL;
    if (uid && *uid)
        HASH_FIND(by_uid, server->uids, uid, strlen(uid), entry);
    return entry;
}

sim_entry **sim_list(sim_server *server, const neap_kind *kind, const char *ns)
{
    const sim_table *only = kind ? table_of(server, kind) : NULL;
    size_t most = only ? HASH_CNT(by_name, only->entries) : HASH_CNT(by_uid, server->uids), count = 0;
    sim_entry **entries = NEAP_NEW(&server->scratch, sim_entry *, most + 1);
    for (const sim_table *table = only ? only : server->tables; table; table = only ? NULL : table->next) {
        for (sim_entry *entry = table->entries; entry; entry = entry->by_name.next) {
            if (!ns || !*ns || strcmp(entry->ns, ns) == 0)
                entries[count++] = entry;
        }
    }
    return entries;
}

const neap_kind **sim_known_kinds(sim_server *server)
{
    size_t count = 0;
    for (const sim_table *table = server->tables; table; table = table->next)
        count++;
    const neap_kind **kinds = NEAP_NEW(&server->scratch, const neap_kind *, count + 1), **next = kinds;
    for (const sim_table *table = server->tables; table; table = table->next)
        *next++ = table->kind;
    return kinds;
}

cJSON *sim_edit(sim_server *server, const sim_entry *entry)
{
    return neap_json_copy(&server->scratch, entry->json);
}

static sim_entry *enter(sim_server *server, const neap_kind *kind, const cJSON *object)
{
    neap_arena *arena = &server->arena;
    const char *ns = neap_json_str(object, "/metadata/namespace");
    sim_entry *entry = NEAP_NEW(arena, sim_entry, 1);
    entry->kind = kind;
    entry->ns = neap_arena_strdup(arena, ns && kind->namespaced ? ns : "");
    entry->name = neap_arena_strdup(arena, neap_json_str(object, "/metadata/name"));
    entry->uid = neap_arena_strdup(arena, neap_json_str(object, "/metadata/uid"));
    entry->created_at = sim_now(server);
    const char *key = key_of(arena, kind, entry->ns, entry->name);
    sim_table *table = table_of(server, kind);
    HASH_ADD_KEYPTR(by_name, table->entries, key, strlen(key), entry);
    HASH_ADD_KEYPTR(by_uid, server->uids, entry->uid, strlen(entry->uid), entry);
    return entry;
}

static void retire(sim_server *server, neap_arena *arena)
{
    sim_retired *retired = NEAP_NEW(&server->scratch, sim_retired, 1);
    *retired = (sim_retired){*arena, server->retired};
    server->retired = retired;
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
static void commit(sim_server *server, sim_entry *entry, cJSON *object)
{
    neap_arena *scratch = &server->scratch;
    const cJSON *before = entry->json, *old_labels = entry->labels;
    const cJSON *labels = neap_json_at(object, "/metadata/labels");
    neap_json_set_str(scratch, neap_json_get(object, "metadata"), "resourceVersion",
                      neap_arena_printf(scratch, "%zu", SIM_FIRST_VERSION + server->history_count + 1));
    retire(server, &entry->arena);
    entry->json = entry->gone ? object : neap_json_copy(&entry->arena, object);
    entry->text = neap_json_text(&server->arena, object, NEAP_JSON_COMPACT);
    if (!neap_json_equal(labels, old_labels))
        entry->labels = neap_json_copy(&server->arena, labels);
    if (!entry->owner || !neap_same(entry->owner, controller_of(object)))
        entry->owner = neap_arena_strdup(&server->arena, controller_of(object));
    entry->changed_at = sim_now(server);
    entry->live_owner = NULL;
    if (!entry->deleting && neap_json_at(object, "/metadata/deletionTimestamp")) {
        entry->deleting = true;
        entry->deleted_at = sim_now(server);
    }

    if (server->history_count == server->history_capacity) {
        server->history_capacity = server->history_capacity * 2 + 256;
        server->history = neap_realloc(server->history, server->history_capacity * sizeof(sim_event));
    }
    server->history[server->history_count++] = (sim_event){
        entry->kind, entry->ns, entry->name, entry->text, old_labels, entry->labels, !before, entry->gone};
    if (server->changed)
        server->changed(server->arg, entry, before);
}

sim_entry *sim_store(sim_server *server, const neap_kind *kind, sim_entry *entry, cJSON *object)
{
    if (!entry)
        entry = enter(server, kind, object);
    commit(server, entry, object);
    return entry;
}

void sim_set_status(sim_server *server, sim_entry *entry, cJSON *status)
{
    if (entry->gone || neap_json_equal(status, neap_json_get(entry->json, "status")))
        return;
    cJSON *object = sim_edit(server, entry);
    neap_json_set(&server->scratch, object, "status", status);
    commit(server, entry, object);
}

void sim_remove(sim_server *server, sim_entry *entry)
{
    sim_table *table = table_of(server, entry->kind);
    HASH_DELETE(by_name, table->entries, entry);
    entry->gone = true;
    commit(server, entry, sim_edit(server, entry));
}
