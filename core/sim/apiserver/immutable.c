/* The fields that cannot change once an object exists. */
#include "api.h"
#include "claims.h"

#include <neap/text.h>

/* The value at `pointer` is fixed, but for its members named in `except`. */
static const struct {
    const char *kind, *pointer;
    const char *except[7];
} fixed[] = {
    {"v1/Pod", "/spec", {"activeDeadlineSeconds", "tolerations", "terminationGracePeriodSeconds"}},
    {"v1/PersistentVolumeClaim", "/spec", {"resources", "volumeAttributesClassName"}},
    {"v1/Secret", "/type"},
    {"apps/v1/Deployment", "/spec/selector"},
    {"apps/v1/DaemonSet", "/spec/selector"},
    {"apps/v1/StatefulSet",
     "/spec",
     {"replicas", "ordinals", "template", "updateStrategy", "revisionHistoryLimit",
      "persistentVolumeClaimRetentionPolicy", "minReadySeconds"}},
    {"apps/v1/ControllerRevision", "/data"},
    {"neap.dev/v1/Operation", "/spec"},
    {"batch/v1/Job", "/spec/template"},
    {"batch/v1/Job", "/spec/completions"},
    {"rbac.authorization.k8s.io/v1/RoleBinding", "/roleRef"},
    {"rbac.authorization.k8s.io/v1/ClusterRoleBinding", "/roleRef"},
};

static cJSON *fixed_part(neap_arena *arena, const cJSON *object, size_t rule)
{
    cJSON *part = neap_json_copy(arena, neap_json_at(object, fixed[rule].pointer));
    for (size_t i = 0; i < NEAP_COUNT(fixed[rule].except) && fixed[rule].except[i]; i++)
        neap_json_remove(part, fixed[rule].except[i]);
    NEAP_JSON_EACH (container, neap_json_get(part, "containers"))
        neap_json_remove(container, "image");
    NEAP_JSON_EACH (container, neap_json_get(part, "initContainers"))
        neap_json_remove(container, "image");
    return part;
}

static bool changed(const cJSON *object, const cJSON *before, const char *pointer)
{
    return !neap_json_equal(neap_json_at(object, pointer), neap_json_at(before, pointer));
}

static int refuse(neap_arena *arena, const char *pointer, neap_error *err)
{
    char *path = neap_arena_strdup(arena, pointer + 1);
    for (char *slash = path; (slash = strchr(slash, '/'));)
        *slash = '.';
    return neap_fail(err, NEAP_EINVALID, "%s: Forbidden: field is immutable", path);
}

int sim_check_immutable(sim_server *server, const neap_kind *kind, const cJSON *object, const cJSON *before,
                        neap_error *err)
{
    neap_arena *arena = &server->scratch;
    for (size_t i = 0; i < NEAP_COUNT(fixed); i++) {
        if (neap_same(kind->id, fixed[i].kind) && changed(object, before, fixed[i].pointer) &&
            !neap_json_equal(fixed_part(arena, object, i), fixed_part(arena, before, i)))
            return refuse(arena, fixed[i].pointer, err);
    }
    if (kind->builtin && neap_json_true(before, "/immutable") &&
        (changed(object, before, "/data") || changed(object, before, "/binaryData") ||
         changed(object, before, "/immutable")))
        return refuse(arena, "/data", err);
    if (neap_same(kind->id, "v1/Service") && neap_json_at(before, "/spec/clusterIP") &&
        !neap_json_is(object, "/spec/type", "ExternalName") && changed(object, before, "/spec/clusterIP"))
        return refuse(arena, "/spec/clusterIP", err);
    if (neap_same(kind->id, "v1/PersistentVolumeClaim") && sim_check_shrinking(object, before, err) < 0)
        return NEAP_EINVALID;
    NEAP_JSON_EACH (finalizer, neap_json_at(object, "/metadata/finalizers")) {
        if (neap_json_at(before, "/metadata/deletionTimestamp") &&
            !neap_json_contains(neap_json_at(before, "/metadata/finalizers"), neap_json_str(finalizer, "")))
            return neap_fail(err, NEAP_EINVALID,
                             "metadata.finalizers: Forbidden: no new finalizers can be added if the object "
                             "is being deleted");
    }
    return NEAP_OK;
}
