#include "containers.h"

#include "claims.h"

#include <neap/text.h>

/* The first item of the list that has this text at `pointer`, or NULL. */
static const cJSON *first_with(const cJSON *list, const char *pointer, const char *text)
{
    NEAP_JSON_EACH (item, list) {
        if (neap_same(neap_json_str(item, pointer), text))
            return item;
    }
    return NULL;
}

static int check_mounts(const cJSON *mounts, const cJSON *volumes, neap_error *err)
{
    NEAP_JSON_EACH (mount, mounts) {
        const char *name = neap_json_str(mount, "/name"), *path = neap_json_str(mount, "/mountPath");
        if (!name || !path)
            return neap_fail(err, NEAP_EINVALID, "volumeMounts: Required value: name and mountPath");
        if (!first_with(volumes, "/name", name))
            return neap_fail(err, NEAP_EINVALID, "volumeMounts.name: Not found: \"%s\"", name);
        if (first_with(mounts, "/mountPath", path) != mount)
            return neap_fail(err, NEAP_EINVALID,
                             "volumeMounts.mountPath: Invalid value: \"%s\": must be unique", path);
    }
    return NEAP_OK;
}

static int check_resources(const cJSON *resources, neap_error *err)
{
    NEAP_JSON_EACH (request, neap_json_get(resources, "requests")) {
        const cJSON *limit = neap_json_get(neap_json_get(resources, "limits"), request->string);
        if (limit && limit->valuestring && sim_quantity(request) > sim_quantity(limit))
            return neap_fail(
                err, NEAP_EINVALID,
                "resources.requests: Invalid value: \"%s\": must be less than or equal to %s limit of %s",
                request->valuestring, request->string, limit->valuestring);
    }
    return NEAP_OK;
}

static int check_container(const cJSON *spec, const cJSON *container, neap_error *err)
{
    const char *name = neap_json_str(container, "/name");
    const cJSON *first = first_with(neap_json_get(spec, "containers"), "/name", name);
    if (neap_same(name, "") || neap_same(neap_json_str(container, "/image"), ""))
        return neap_fail(err, NEAP_EINVALID, "%s: Required value", neap_same(name, "") ? "name" : "image");
    if (container != (first ? first : first_with(neap_json_get(spec, "initContainers"), "/name", name)))
        return neap_fail(err, NEAP_EINVALID, "name: Duplicate value: \"%s\"", name);
    if (check_resources(neap_json_get(container, "resources"), err) < 0)
        return NEAP_EINVALID;
    return check_mounts(neap_json_get(container, "volumeMounts"), neap_json_get(spec, "volumes"), err);
}

int sim_check_containers(const cJSON *pod_spec, neap_error *err)
{
    static const char *const lists[] = {"containers", "initContainers"};
    for (size_t i = 0; i < NEAP_COUNT(lists); i++) {
        int index = 0;
        NEAP_JSON_EACH (container, neap_json_get(pod_spec, lists[i])) {
            neap_error cause = NEAP_ERROR_INIT;
            if (check_container(pod_spec, container, &cause) < 0)
                return neap_fail(err, NEAP_EINVALID, "spec.%s[%d].%s", lists[i], index, cause.message);
            index++;
        }
    }
    return NEAP_OK;
}
