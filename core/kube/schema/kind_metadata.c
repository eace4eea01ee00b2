/* What the API server checks in an object's metadata. */
#include <neap/kind.h>

#include "kind_names.h"
#include "place.h"

#include <neap/text.h>

#include <string.h>

enum {
    ANNOTATIONS_LIMIT = 256 * 1024,
    LONGEST_CRON_JOB = 52, /* its Jobs get 11 characters more */
    LONGEST_JOB = 63,      /* it becomes a label's value */
};

static bool allows_any_segment(const neap_kind *kind)
{
    return neap_same(kind->group, "rbac.authorization.k8s.io") ||
           neap_same(kind->group, "certificates.k8s.io") ||
           neap_kind_is(kind, "apiregistration.k8s.io", "APIService") || neap_kind_is(kind, "", "Event") ||
           neap_kind_is(kind, "networking.k8s.io", "IPAddress") ||
           neap_kind_is(kind, "policy", "PodDisruptionBudget");
}

static const char *fault_in_name(const neap_kind *kind, const cJSON *object, const char *name)
{
    bool is_service = neap_kind_is(kind, "", "Service");
    if (allows_any_segment(kind))
        return neap_fault_in_path_segment(name);
    if (is_service && name[0] >= '0' && name[0] <= '9')
        return "must start with a letter";
    if (is_service || neap_kind_is(kind, "", "Namespace") || neap_kind_is(kind, "apps", "StatefulSet"))
        return neap_fault_in_dns_label(name);
    if (neap_kind_is(kind, "batch", "CronJob") && strlen(name) > LONGEST_CRON_JOB)
        return "must be at most 52 characters";
    if (neap_kind_is(kind, "batch", "Job") && strlen(name) > LONGEST_JOB &&
        !neap_json_true(object, "/spec/manualSelector"))
        return "must be at most 63 characters";
    return neap_fault_in_dns_subdomain(name);
}

static int check_name(const neap_kind *kind, const cJSON *object, const neap_place *metadata,
                      neap_fault fault)
{
    const cJSON *name = neap_json_at(object, "/metadata/name");
    neap_place here = {metadata, "name"};
    if (name && !cJSON_IsString(name) && !cJSON_IsNull(name))
        return neap_place_fail_type(&here, fault, "a string", name);
    if (!name || neap_same(name->valuestring, ""))
        return neap_place_fail(&here, fault, "required, but missing");
    const char *rule = fault_in_name(kind, object, name->valuestring);
    return rule ? neap_place_fail(&here, fault, "\"%.300s\" %s", name->valuestring, rule) : NEAP_OK;
}

static int check_namespace(const cJSON *ns, const neap_place *metadata, neap_fault fault)
{
    neap_place here = {metadata, "namespace"};
    if (!ns || cJSON_IsNull(ns))
        return NEAP_OK;
    if (!cJSON_IsString(ns))
        return neap_place_fail_type(&here, fault, "a string", ns);
    const char *rule = *ns->valuestring ? neap_fault_in_dns_label(ns->valuestring) : NULL;
    return rule ? neap_place_fail(&here, fault, "\"%.300s\" %s", ns->valuestring, rule) : NEAP_OK;
}

static int check_pair(const cJSON *pair, bool is_label, const neap_place *map, neap_fault fault)
{
    neap_place here = {map, pair->string};
    const char *rule =
        is_label ? neap_fault_in_label_key(pair->string) : neap_fault_in_annotation_key(pair->string);
    if (rule)
        return neap_place_fail(&here, fault, "the key %s", rule);
    if (cJSON_IsNull(pair))
        return NEAP_OK;
    if (!cJSON_IsString(pair))
        return neap_place_fail_type(&here, fault, "a string", pair);
    rule = is_label ? neap_fault_in_label_value(pair->valuestring) : NULL;
    return rule ? neap_place_fail(&here, fault, "the value %s", rule) : NEAP_OK;
}

static int check_map(const cJSON *map, bool is_labels, const neap_place *metadata, neap_fault fault)
{
    if (!map || cJSON_IsNull(map) || (cJSON_IsArray(map) && !map->child))
        return NEAP_OK;
    neap_place here = {metadata, map->string};
    if (!cJSON_IsObject(map))
        return neap_place_fail_type(&here, fault, "an object", map);
    size_t size = 0;
    NEAP_JSON_EACH (pair, map) {
        if (check_pair(pair, is_labels, &here, fault) < 0)
            return NEAP_EINVALID;
        size += strlen(pair->string) + (pair->valuestring ? strlen(pair->valuestring) : 0);
    }
    if (!is_labels && size > ANNOTATIONS_LIMIT)
        return neap_place_fail(&here, fault, "must be at most 256 KiB in all");
    return NEAP_OK;
}

int neap_kind_check_metadata(const neap_kind *kind, const cJSON *object, neap_error *err)
{
    const cJSON *metadata = neap_json_get(object, "metadata");
    neap_place here = {.key = "metadata"};
    neap_fault fault = {.err = err};
    int rc = check_name(kind, object, &here, fault);
    if (rc == NEAP_OK && kind->namespaced)
        rc = check_namespace(neap_json_get(metadata, "namespace"), &here, fault);
    if (rc == NEAP_OK)
        rc = check_map(neap_json_get(metadata, "labels"), true, &here, fault);
    return rc < 0 ? rc : check_map(neap_json_get(metadata, "annotations"), false, &here, fault);
}
