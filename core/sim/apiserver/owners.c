/* managedFields: who owns what after a write. */
#include "api.h"
#include "fields.h"

#include <neap/text.h>

static bool is_writer(const cJSON *entry, const sim_target *target, bool applies)
{
    return neap_json_is(entry, "/manager", target->manager) &&
           neap_json_is(entry, "/operation", applies ? "Apply" : "Update") &&
           neap_same(neap_json_str(entry, "/subresource"), target->subresource);
}

static sim_fields *fields_of(const cJSON *entry, neap_arena *arena)
{
    return sim_fields_parse(neap_json_get(entry, "fieldsV1"), arena);
}

void sim_owners_prune(sim_server *server, const sim_target *target, cJSON *object, const cJSON *applied)
{
    neap_arena *arena = &server->scratch;
    sim_fields *dropped = NULL, *kept = sim_fields_applied(applied, target->kind->schema, arena);
    NEAP_JSON_EACH (entry, neap_json_at(object, "/metadata/managedFields")) {
        if (is_writer(entry, target, true))
            dropped = fields_of(entry, arena);
        else
            kept = sim_fields_add(kept, fields_of(entry, arena), arena);
    }
    sim_fields_prune(object, dropped, kept, target->kind->schema, arena);
}

static cJSON *new_entry(sim_server *server, const sim_target *target, bool applies)
{
    neap_arena *arena = &server->scratch;
    cJSON *entry = neap_json_object(arena);
    neap_json_set_str(arena, entry, "manager", target->manager);
    neap_json_set_str(arena, entry, "operation", applies ? "Apply" : "Update");
    neap_json_set_str(arena, entry, "apiVersion", target->kind->api_version);
    neap_json_set_str(arena, entry, "time", sim_timestamp(server));
    neap_json_set_str(arena, entry, "fieldsType", "FieldsV1");
    neap_json_set_str(arena, entry, "subresource", target->subresource);
    return entry;
}

static void set_fields(neap_arena *arena, cJSON *entries, cJSON *entry, const sim_fields *fields)
{
    if (fields)
        neap_json_set(arena, entry, "fieldsV1", sim_fields_print(fields, arena));
    else
        neap_json_detach(entries, entry);
}

int sim_owners_record(sim_server *server, const sim_target *target, cJSON *object, const cJSON *before,
                      const cJSON *applied, neap_error *err)
{
    neap_arena *arena = &server->scratch;
    cJSON *metadata = neap_json_get(object, "metadata"), *ours = NULL;
    cJSON *entries = neap_json_remove(metadata, "managedFields");
    if (!entries && before && !applied)
        return NEAP_OK; /* an object that tracks no owners starts to at its next apply */
    if (!cJSON_IsArray(entries))
        entries = neap_json_array(arena);

    sim_fields *changed = NULL, *removed = NULL;
    if (before || !applied)
        sim_fields_compare(&changed, &removed, before, object, target->kind->schema, arena);
    for (cJSON *entry = neap_json_first(entries), *next; entry; entry = next) {
        next = entry->next;
        if (is_writer(entry, target, applied)) {
            ours = entry;
            continue;
        }
        sim_fields *theirs = fields_of(entry, arena);
        const char *contested = sim_fields_overlap(theirs, changed, arena);
        if (contested && applied && !target->force)
            return neap_fail(err, NEAP_ECONFLICT, "Apply failed with 1 conflict: conflict with \"%s\": %s",
                             neap_json_str(entry, "/manager"), contested);
        if (contested || !theirs || sim_fields_overlap(theirs, removed, arena))
            set_fields(arena, entries, entry,
                       sim_fields_subtract(sim_fields_subtract(theirs, changed), removed));
    }

    if (!ours)
        ours = neap_json_push(entries, new_entry(server, target, applied));
    set_fields(arena, entries, ours,
               applied
                   ? sim_fields_applied(applied, target->kind->schema, arena)
                   : sim_fields_add(sim_fields_subtract(fields_of(ours, arena), removed), changed, arena));
    if (neap_json_first(entries))
        neap_json_set(arena, metadata, "managedFields", entries);
    return NEAP_OK;
}
