#include "history.h"

#include <neap/format.h>
#include <neap/text.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

static policy_version *take_known(policy_version **known, const neap_object *object)
{
    policy_version *found = *known;
    while (found && !neap_same(found->uid, neap_object_uid(object)))
        found = found->next;
    if (found)
        LL_DELETE(*known, found);
    return found;
}

static policy_version *restore(const entry *e, const neap_object *object, neap_arena *scratch)
{
    policy_version *stored = neap_policy_version_restore(
        e->name, neap_json_get(neap_object_parse(object, scratch), "data"), e->draft.version);
    stored->object = neap_arena_strdup(&stored->arena, neap_object_name(object));
    stored->uid = neap_arena_strdup(&stored->arena, neap_object_uid(object));
    stored->number = strtol(stored->object + strlen(e->stem), NULL, 10) % INT32_MAX;
    return stored;
}

static int newest_first(const policy_version *a, const policy_version *b)
{
    return (a->number < b->number) - (a->number > b->number);
}

void neap_history_read(entry *e)
{
    neap_arena scratch = NEAP_ARENA_INIT;
    policy_version *known = e->history;
    e->history = NULL;
    neap_objects all = neap_store_select(neap_feed_store(e->catalog->history.feed), NULL, NULL, &scratch);
    for (size_t i = 0; i < all.count; i++) {
        if (!neap_has_prefix(neap_object_name(all.items[i]), e->stem))
            continue;
        policy_version *stored = take_known(&known, all.items[i]);
        if (!stored) {
            stored = restore(e, all.items[i], &scratch);
            neap_writer_notice_change(&e->history_writer);
        }
        LL_INSERT_INORDER(e->history, stored, newest_first);
    }
    for (policy_version *next; known; known = next) {
        next = known->next;
        neap_policy_version_free(known);
        neap_writer_notice_change(&e->history_writer);
    }
    neap_arena_release(&scratch);
}

const policy_version *neap_history_newest(const entry *e)
{
    const policy_version *stored = e->history;
    while (stored && !stored->revision.policy)
        stored = stored->next;
    return stored;
}

bool neap_history_current(const entry *e)
{
    const policy_version *newest = neap_history_newest(e);
    return !e->draft.fault && newest && neap_same(newest->id, e->draft.version->id);
}

static const char *path_to(const entry *e, const char *name, neap_arena *arena)
{
    neap_buf path = NEAP_BUF_INIT;
    neap_kind_path(&path, e->catalog->history.kind, e->catalog->options.ns, name);
    return neap_buf_finish(&path, arena);
}

static void add_owner(const entry *e, cJSON *metadata, neap_arena *arena)
{
    const neap_kind *kind = e->catalog->policies.kind;
    cJSON *owners = neap_json_set(arena, metadata, "ownerReferences", neap_json_array(arena));
    cJSON *owner = neap_json_push(owners, neap_json_object(arena));
    neap_json_set_str(arena, owner, "apiVersion", kind->api_version);
    neap_json_set_str(arena, owner, "kind", kind->name);
    neap_json_set_str(arena, owner, "name", e->name);
    neap_json_set_str(arena, owner, "uid", e->uid);
    neap_json_set(arena, owner, "controller", neap_json_bool(arena, true));
}

static void store(entry *e, neap_arena *arena)
{
    int64_t number = e->history ? e->history->number + 1 : 1;
    cJSON *object = neap_json_object(arena);
    neap_json_set_str(arena, object, "apiVersion", "apps/v1");
    neap_json_set_str(arena, object, "kind", "ControllerRevision");
    neap_json_set_int(arena, object, "revision", number);
    cJSON *metadata = neap_json_ensure(arena, object, "/metadata");
    neap_json_set_str(arena, metadata, "name", neap_arena_printf(arena, "%s%" PRId64, e->stem, number));
    cJSON *labels = neap_json_ensure(arena, metadata, "/labels");
    neap_json_set_str(arena, labels, NEAP_LABEL_INSTALLATION, e->catalog->options.name);
    neap_json_set_str(arena, labels, NEAP_LABEL_POLICY_REVISION, e->draft.version->id);
    add_owner(e, metadata, arena);
    cJSON *data = neap_json_ensure(arena, object, "/data");
    neap_json_set(arena, data, "files", neap_json_copy(arena, e->draft.version->revision.policy->files));
    neap_json_set(arena, data, "params", neap_json_copy(arena, e->draft.version->revision.params));
    neap_writer_send(&e->history_writer, "POST", path_to(e, NULL, arena), object);
}

static void drop(entry *e, const policy_version *stored, neap_arena *arena)
{
    cJSON *options = neap_json_object(arena);
    neap_json_set_str(arena, neap_json_ensure(arena, options, "/preconditions"), "uid", stored->uid);
    neap_writer_send(&e->history_writer, "DELETE", path_to(e, stored->object, arena), options);
}

static bool is_superseded(const entry *e, const policy_version *stored)
{
    for (const policy_version *newer = e->history; newer != stored; newer = newer->next)
        if (neap_same(newer->id, stored->id))
            return true;
    return false;
}

static const policy_version *find_unused(const entry *e)
{
    neap_policy_state state;
    if (!neap_history_current(e) || !e->history->next ||
        !neap_controller_state(&state, e->catalog->controller, e->name) || !state.synced || state.error)
        return NULL;
    const policy_version *newest = neap_history_newest(e);
    for (const policy_version *stored = e->history; stored; stored = stored->next)
        if (stored != newest &&
            (!stored->revision.policy || is_superseded(e, stored) ||
             neap_controller_parents_on(e->catalog->controller, e->name, stored->id) == 0))
            return stored;
    return NULL;
}

void neap_history_keep(entry *e)
{
    if (!neap_writer_free_to_send(&e->history_writer))
        return;
    neap_arena arena = NEAP_ARENA_INIT;
    const policy_version *unused = find_unused(e);
    if (!e->draft.fault && !neap_history_current(e))
        store(e, &arena);
    else if (unused)
        drop(e, unused, &arena);
    else
        neap_writer_reset(&e->history_writer);
    neap_arena_release(&arena);
}
