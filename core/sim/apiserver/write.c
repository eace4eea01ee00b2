/* Create, replace, apply and patch. Each builds the next object, and all end in the same checks. */
#include "api.h"
#include "claims.h"
#include "fields.h"
#include "quota.h"

#include <neap/text.h>
#include <neap/transport.h>

static sim_result conflict(sim_server *server, const sim_target *target, const char *cause)
{
    return sim_refuse(server, 409, "Conflict", "Operation cannot be fulfilled on %s \"%s\": %s",
                      target->kind->plural, target->name, cause);
}

static sim_result invalid(sim_server *server, const sim_target *target, const char *cause)
{
    return sim_refuse(server, 422, "Invalid", "%s \"%s\" is invalid: %s", target->kind->name, target->name,
                      cause);
}

static void carry(neap_arena *arena, cJSON *to, const cJSON *from, const char *key)
{
    const cJSON *value = neap_json_get(from, key);
    if (value)
        neap_json_set(arena, to, key, neap_json_copy(arena, value));
    else
        neap_json_remove(to, key);
}

/* Puts back what this endpoint may not change. */
static cJSON *confine(sim_server *server, const sim_target *target, const sim_entry *entry, cJSON *object)
{
    static const char *const fixed[] = {"uid",
                                        "resourceVersion",
                                        "generation",
                                        "creationTimestamp",
                                        "deletionTimestamp",
                                        "deletionGracePeriodSeconds"};
    neap_arena *arena = &server->scratch;
    const cJSON *before = entry ? entry->json : NULL, *old_metadata = neap_json_get(before, "metadata");
    if (target->subresource) {
        cJSON *whole = sim_edit(server, entry);
        carry(arena, whole, object, "status");
        return whole;
    }
    if (target->kind->has_status)
        carry(arena, object, before, "status");
    cJSON *metadata = neap_json_ensure(arena, object, "/metadata");
    for (size_t i = 0; i < NEAP_COUNT(fixed); i++)
        carry(arena, metadata, old_metadata, fixed[i]);
    if (!neap_json_first(neap_json_get(metadata, "managedFields")))
        carry(arena, metadata, old_metadata, "managedFields");
    neap_json_set_str(arena, object, "apiVersion", target->kind->api_version);
    neap_json_set_str(arena, object, "kind", target->kind->name);
    neap_json_set_str(arena, metadata, "name", target->name);
    if (target->kind->namespaced)
        neap_json_set_str(arena, metadata, "namespace", target->ns);
    else
        neap_json_remove(metadata, "namespace");
    return object;
}

static bool counts_generations(const neap_kind *kind)
{
    return !kind->builtin || (*kind->group && kind->has_status) || neap_same(kind->id, "v1/Pod");
}

static bool differs_in_content(const neap_kind *kind, const cJSON *a, const cJSON *b)
{
    NEAP_JSON_EACH (part, a) {
        bool content =
            !neap_same(part->string, "metadata") && !(kind->has_status && neap_same(part->string, "status"));
        if (content && !neap_json_equal(part, neap_json_get(b, part->string)))
            return true;
    }
    return false;
}

static void stamp(sim_server *server, const neap_kind *kind, cJSON *object, const cJSON *before)
{
    neap_arena *arena = &server->scratch;
    cJSON *metadata = neap_json_get(object, "metadata");
    if (!before) {
        neap_json_set_str(arena, metadata, "uid", sim_new_uid(server));
        neap_json_set_str(arena, metadata, "creationTimestamp", sim_timestamp(server));
    }
    if (counts_generations(kind) &&
        (!before || differs_in_content(kind, object, before) || differs_in_content(kind, before, object)))
        neap_json_set_int(arena, metadata, "generation",
                          neap_json_int(before, "/metadata/generation", 0) + 1);
}

static sim_result check_preconditions(sim_server *server, const sim_target *target, const sim_entry *entry,
                                      const cJSON *object)
{
    const char *uid = neap_json_str(object, "/metadata/uid");
    const char *version = neap_json_str(object, "/metadata/resourceVersion");
    if (version && *version && !neap_json_is(entry->json, "/metadata/resourceVersion", version))
        return conflict(
            server, target,
            "the object has been modified; please apply your changes to the latest version and try again");
    if (uid && *uid && !neap_same(uid, entry->uid))
        return invalid(server, target, "metadata.uid: Invalid value: field is immutable");
    return (sim_result){200};
}

static sim_result check_namespace(sim_server *server, const sim_target *target)
{
    sim_target home = {.kind = sim_kind(server, "v1/Namespace"), .name = target->ns};
    if (!target->kind->namespaced)
        return (sim_result){200};
    const sim_entry *entry = sim_get(server, home.kind, NULL, target->ns);
    if (!entry)
        return sim_not_found(server, &home);
    if (entry->deleting)
        return sim_refuse(server, 403, "Forbidden",
                          "unable to create new content in namespace %s because it is being terminated",
                          target->ns);
    return (sim_result){200};
}

/* In the real server's order: validation, then admission, and only then whether the name is free. */
static sim_result admit(sim_server *server, const sim_target *target, cJSON *object, const cJSON *before)
{
    neap_error err = NEAP_ERROR_INIT;
    bool resizes = before && neap_same(target->kind->id, "v1/PersistentVolumeClaim");
    if (sim_admit(server, target->kind, object, before, &err) < 0)
        return invalid(server, target, err.message);
    if ((resizes && sim_check_growth(server, object, before, &err) < 0) ||
        sim_check_quotas(server, target->kind, object, before, &err) < 0)
        return sim_refuse(server, 403, "Forbidden", "%s \"%s\" is forbidden: %s", target->kind->plural,
                          target->name, err.message);
    if (!before && sim_get(server, target->kind, target->ns, target->name))
        return sim_refuse(server, 409, "AlreadyExists", "%s \"%s\" already exists", target->kind->plural,
                          target->name);
    return (sim_result){200};
}

/* `entry` is NULL for a creation, and `applied` for anything but an apply. */
static sim_result finish(sim_server *server, const sim_target *target, sim_entry *entry, cJSON *object,
                         const cJSON *applied)
{
    const cJSON *before = entry ? entry->json : NULL;
    neap_error err = NEAP_ERROR_INIT;
    if (!cJSON_IsObject(object))
        return sim_refuse(server, 400, "BadRequest", "the result is not an object");
    sim_result result =
        entry ? check_preconditions(server, target, entry, object) : check_namespace(server, target);
    if (SIM_FAILED(result))
        return result;

    object = confine(server, target, entry, object);
    if (!target->subresource)
        result = admit(server, target, object, before);
    if (SIM_FAILED(result))
        return result;
    if (sim_owners_record(server, target, object, before, applied, &err) < 0)
        return sim_refuse(server, 409, "Conflict", "%s", err.message);
    if (neap_json_equal(object, before))
        return (sim_result){200, before};
    stamp(server, target->kind, object, before);
    if (target->dry_run)
        return (sim_result){before ? 200 : 201, object};
    if (entry && sim_released(object))
        sim_remove(server, entry);
    else
        sim_store(server, target->kind, entry, object);
    return (sim_result){before ? 200 : 201, object};
}

sim_result sim_create(sim_server *server, const sim_target *target, const cJSON *body)
{
    sim_target named = *target;
    const char *prefix = neap_json_str(body, "/metadata/generateName");
    named.name = neap_json_str(body, "/metadata/name");
    if (!named.name)
        named.name =
            prefix ? neap_arena_printf(&server->scratch, "%.58s%s", prefix, sim_new_suffix(server)) : "";
    return finish(server, &named, NULL, neap_json_copy(&server->scratch, body), NULL);
}

sim_result sim_replace(sim_server *server, const sim_target *target, const cJSON *body)
{
    sim_entry *entry = sim_get(server, target->kind, target->ns, target->name);
    if (!entry)
        return sim_not_found(server, target);
    return finish(server, target, entry, neap_json_copy(&server->scratch, body), NULL);
}

/* The part of an applied object that this endpoint takes. */
static cJSON *intent_of(sim_server *server, const sim_target *target, const cJSON *body)
{
    neap_arena *arena = &server->scratch;
    cJSON *intent = target->subresource ? neap_json_object(arena) : neap_json_copy(arena, body);
    if (target->subresource)
        carry(arena, intent, body, "status");
    else if (target->kind->has_status)
        neap_json_remove(intent, "status");
    return intent;
}

/* What an object held before anyone tracked its owners belongs to a manager of its own. */
static void adopt_untracked(sim_server *server, const sim_target *target, cJSON *object)
{
    sim_target past = {.kind = target->kind, .manager = "before-first-apply"};
    if (!neap_json_at(object, "/metadata/managedFields"))
        sim_owners_record(server, &past, object, NULL, NULL, NULL);
}

sim_result sim_apply(sim_server *server, const sim_target *target, const cJSON *body)
{
    neap_arena *arena = &server->scratch;
    neap_error err = NEAP_ERROR_INIT;
    sim_entry *entry = sim_get(server, target->kind, target->ns, target->name);
    if (!cJSON_IsObject(body) || neap_json_at(body, "/metadata/managedFields"))
        return sim_refuse(server, 400, "BadRequest", "an applied object must be one, without managedFields");
    if (!entry && target->subresource)
        return sim_not_found(server, target);
    if (!entry && neap_json_str(body, "/metadata/uid"))
        return conflict(server, target, "uid mismatch: no existing object was found");
    cJSON *intent = intent_of(server, target, body);
    if (neap_schema_conform(intent, target->kind->schema, true, &err) < 0)
        return sim_refuse(server, 500, "", "failed to create typed patch object: %s", err.message);

    cJSON *object = entry ? sim_edit(server, entry) : NULL;
    if (entry)
        adopt_untracked(server, target, object);
    object = sim_fields_merge(object, body, target->kind->schema, arena);
    if (entry)
        sim_owners_prune(server, target, object, intent);
    return finish(server, target, entry, object, intent);
}

sim_result sim_patch(sim_server *server, const sim_target *target, const char *type, const cJSON *body)
{
    neap_arena *arena = &server->scratch;
    neap_error err = NEAP_ERROR_INIT;
    if (neap_same(type, NEAP_TYPE_APPLY))
        return sim_apply(server, target, body);
    sim_entry *entry = sim_get(server, target->kind, target->ns, target->name);
    if (!entry)
        return sim_not_found(server, target);

    cJSON *object = sim_edit(server, entry);
    if (neap_same(type, NEAP_TYPE_MERGE_PATCH))
        object = neap_json_merge_patch(arena, object, body);
    else if (neap_same(type, SIM_TYPE_STRATEGIC) && target->kind->builtin)
        object = sim_fields_merge(object, body, target->kind->schema, arena);
    else if (!neap_same(type, NEAP_TYPE_JSON_PATCH))
        return sim_refuse(server, 415, "UnsupportedMediaType",
                          "the body of the request was in an unknown format");
    else if (neap_json_patch(&object, body, arena, &err) < 0)
        return sim_refuse(server, 422, "Invalid", "the server rejected our request: %s", err.message);
    return finish(server, target, entry, object, NULL);
}
