/* The defaults, allocations and validation that policies can tell apart. */
#include "api.h"
#include "claims.h"
#include "containers.h"

#include <neap/text.h>

enum {
    FIRST_NODE_PORT = 30000,
    NODE_PORTS = 2768
};

static void fill(sim_server *server, cJSON *object, const char *defaults)
{
    NEAP_JSON_EACH (field, cJSON_IsObject(object) ? sim_json(server, "%s", defaults) : NULL) {
        if (!neap_json_get(object, field->string))
            neap_json_add(&server->scratch, object, field->string, neap_json_copy(&server->scratch, field));
    }
}

/* Go's types store no null, and no empty map or list. */
static void drop_empty(cJSON *value, const neap_schema *schema)
{
    for (cJSON *part = neap_json_first(value), *next; part; part = next) {
        next = part->next;
        const neap_schema *shape =
            cJSON_IsArray(value) ? neap_schema_items(schema) : neap_schema_field(schema, part->string);
        neap_schema_type type = neap_schema_type_of(shape);
        if (type == NEAP_SCHEMA_ANY || neap_same(part->string, "managedFields"))
            continue;
        drop_empty(part, shape);
        bool empty = (type == NEAP_SCHEMA_MAP || type == NEAP_SCHEMA_LIST) && !part->child;
        if (cJSON_IsObject(value) && (empty || cJSON_IsNull(part)))
            neap_json_detach(value, part);
    }
}

static int admit_pod_spec(sim_server *server, cJSON *spec, const char *path, neap_error *err)
{
    const cJSON *containers = neap_json_get(spec, "containers");
    if (!neap_json_first(containers))
        return neap_fail(err, NEAP_EINVALID, "%s.containers: Required value", path);
    fill(server, spec,
         "{'restartPolicy':'Always','dnsPolicy':'ClusterFirst','terminationGracePeriodSeconds':30}");
    NEAP_JSON_EACH (container, containers) {
        if (!neap_json_str(container, "/name") || neap_same(neap_json_str(container, "/image"), ""))
            return neap_fail(err, NEAP_EINVALID, "%s.containers: Required value: name and image", path);
        NEAP_JSON_EACH (port, neap_json_get(container, "ports"))
            fill(server, port, "{'protocol':'TCP'}");
    }
    return NEAP_OK;
}

static int admit_pod(sim_server *server, cJSON *pod, const cJSON *before, neap_error *err)
{
    if (!before)
        fill(server, pod, "{'status':{'phase':'Pending'}}");
    if (!before && sim_check_containers(neap_json_get(pod, "spec"), err) < 0)
        return NEAP_EINVALID;
    return admit_pod_spec(server, neap_json_get(pod, "spec"), "spec", err);
}

static int admit_workload(sim_server *server, cJSON *workload, const cJSON *before, neap_error *err)
{
    (void)before;
    const neap_selector *selector = NULL;
    cJSON *spec = neap_json_get(workload, "spec");
    if (neap_selector_from_json(&selector, neap_json_get(spec, "selector"), &server->scratch, NULL) < 0 ||
        !selector)
        return neap_fail(err, NEAP_EINVALID, "spec.selector: Required value");
    if (!neap_selector_matches(selector, neap_json_at(spec, "/template/metadata/labels")))
        return neap_fail(err, NEAP_EINVALID,
                         "spec.template.metadata.labels: `selector` does not match template `labels`");
    if (neap_json_int(spec, "/replicas", 0) < 0)
        return neap_fail(err, NEAP_EINVALID,
                         "spec.replicas: Invalid value: must be greater than or equal to 0");
    bool deployment = neap_json_is(workload, "/kind", "Deployment");
    if (!neap_json_is(workload, "/kind", "DaemonSet"))
        fill(server, spec, "{'replicas':1}");
    if (neap_json_is(workload, "/kind", "StatefulSet"))
        fill(server, spec, "{'podManagementPolicy':'OrderedReady'}");
    fill(server, neap_json_ensure(&server->scratch, spec, deployment ? "/strategy" : "/updateStrategy"),
         "{'type':'RollingUpdate'}");
    return admit_pod_spec(server, neap_json_at(spec, "/template/spec"), "spec.template.spec", err);
}

static int admit_job(sim_server *server, cJSON *job, const cJSON *before, neap_error *err)
{
    (void)before;
    cJSON *spec = neap_json_at(job, "/spec/template/spec");
    if (!neap_json_is(spec, "/restartPolicy", "Never") && !neap_json_is(spec, "/restartPolicy", "OnFailure"))
        return neap_fail(err, NEAP_EINVALID,
                         "spec.template.spec.restartPolicy: Required value: \"OnFailure\" or \"Never\"");
    fill(server, neap_json_get(job, "spec"), "{'completions':1,'parallelism':1,'backoffLimit':6}");
    return admit_pod_spec(server, spec, "spec.template.spec", err);
}

static bool uses_node_port(const cJSON *service, int64_t number)
{
    NEAP_JSON_EACH (port, neap_json_at(service, "/spec/ports")) {
        if (neap_json_int(port, "/nodePort", 0) == number)
            return true;
    }
    return false;
}

static bool taken_by_another(sim_server *server, const cJSON *service, int64_t number)
{
    SIM_EACH (other, sim_list(server, sim_kind(server, "v1/Service"), NULL)) {
        if (!neap_json_is(service, "/metadata/uid", other->uid) && uses_node_port(other->json, number))
            return true;
    }
    return false;
}

/* Allocations follow from the Service's name, so that they do not depend on the order of creation. */
static uint32_t seed_of(sim_server *server, const cJSON *service)
{
    return sim_hash(neap_arena_printf(&server->scratch, "%s/%s",
                                      neap_json_str(service, "/metadata/namespace"),
                                      neap_json_str(service, "/metadata/name")));
}

static int allocate_node_port(sim_server *server, cJSON *service, cJSON *port, const cJSON *before,
                              neap_error *err)
{
    int64_t number = neap_json_int(port, "/nodePort", 0);
    NEAP_JSON_EACH (old, neap_json_at(before, "/spec/ports")) {
        if (!number && neap_same(neap_json_str(old, "/name"), neap_json_str(port, "/name")))
            number = neap_json_int(old, "/nodePort", 0);
    }
    if (number && taken_by_another(server, service, number))
        return neap_fail(err, NEAP_EINVALID,
                         "spec.ports.nodePort: Invalid value: %d: provided port is already allocated",
                         (int)number);
    for (int64_t i = 0, first = seed_of(server, service); !number && i < NODE_PORTS; i++) {
        int64_t candidate = FIRST_NODE_PORT + (first + i) % NODE_PORTS;
        if (!uses_node_port(service, candidate) && !taken_by_another(server, service, candidate))
            number = candidate;
    }
    if (!number)
        return neap_fail(err, NEAP_EINVALID, "failed to allocate a nodePort: range is full");
    neap_json_set_int(&server->scratch, port, "nodePort", number);
    return NEAP_OK;
}

static int admit_service(sim_server *server, cJSON *service, const cJSON *before, neap_error *err)
{
    neap_arena *arena = &server->scratch;
    cJSON *spec = neap_json_ensure(arena, service, "/spec");
    fill(server, spec, "{'type':'ClusterIP','sessionAffinity':'None'}");
    if (neap_json_is(spec, "/type", "ExternalName"))
        return NEAP_OK;
    if (neap_same(neap_json_str(spec, "/clusterIP"), "")) {
        uint32_t seed = seed_of(server, service);
        const char *old = neap_json_str(before, "/spec/clusterIP");
        neap_json_set_str(arena, spec, "clusterIP",
                          old ? old
                              : neap_arena_printf(arena, "10.%u.%u.%u", 96 + (seed >> 16) % 16,
                                                  (seed >> 8) % 256, 2 + seed % 250));
    }
    if (!neap_json_get(spec, "ports") && !neap_json_is(spec, "/clusterIP", "None"))
        return neap_fail(err, NEAP_EINVALID, "spec.ports: Required value");
    NEAP_JSON_EACH (port, neap_json_get(spec, "ports")) {
        fill(server, port,
             neap_arena_printf(arena, "{'protocol':'TCP','targetPort':%d}",
                               (int)neap_json_int(port, "/port", 0)));
        if (neap_json_is(spec, "/type", "ClusterIP"))
            neap_json_remove(port, "nodePort");
        else if (allocate_node_port(server, service, port, before, err) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

static int admit_claim(sim_server *server, cJSON *claim, const cJSON *before, neap_error *err)
{
    if (!neap_json_at(claim, "/spec/resources/requests/storage"))
        return neap_fail(err, NEAP_EINVALID, "spec.resources[storage]: Required value");
    fill(server, neap_json_get(claim, "spec"),
         neap_arena_printf(&server->scratch, "{'storageClassName':'%s','volumeMode':'Filesystem'}",
                           sim_default_class(server)));
    if (before)
        return NEAP_OK;
    fill(server, claim, "{'status':{'phase':'Pending'}}");
    fill(server, neap_json_get(claim, "metadata"), "{'finalizers':[]}");
    cJSON *finalizers = neap_json_at(claim, "/metadata/finalizers");
    if (!neap_json_contains(finalizers, SIM_CLAIM_FINALIZER))
        neap_json_push(finalizers, neap_json_string(&server->scratch, SIM_CLAIM_FINALIZER));
    return NEAP_OK;
}

static int admit_secret(sim_server *server, cJSON *secret, const cJSON *before, neap_error *err)
{
    (void)before, (void)err;
    neap_arena *arena = &server->scratch;
    fill(server, secret, "{'type':'Opaque'}");
    NEAP_JSON_EACH (value, neap_json_remove(secret, "stringData")) {
        neap_buf encoded = NEAP_BUF_INIT;
        size_t length = 0;
        const char *bytes = neap_json_raw(&length, value, arena);
        neap_base64_encode(&encoded, bytes, length);
        neap_json_set_str(arena, neap_json_ensure(arena, secret, "/data"), value->string,
                          neap_buf_text(&encoded));
        neap_buf_free(&encoded);
    }
    return NEAP_OK;
}

static int admit_custom(sim_server *server, const neap_kind *kind, cJSON *object, neap_error *err)
{
    const cJSON *schema = neap_json_at(kind->openapi, "/properties/spec");
    int line = 0;
    if (!neap_json_get(object, "spec"))
        neap_json_set(&server->scratch, object, "spec",
                      neap_json_copy(&server->scratch, neap_json_get(schema, "default")));
    cJSON *spec = neap_json_get(object, "spec");
    if (!spec && neap_json_contains(neap_json_get(kind->openapi, "required"), "spec"))
        return neap_fail(err, NEAP_EINVALID, "spec: Required value");
    return schema && spec ? neap_openapi_admit(spec, schema, "spec", &line, &server->scratch, err) : NEAP_OK;
}

static const struct {
    const char *kind;
    int (*admit)(sim_server *server, cJSON *object, const cJSON *before, neap_error *err);
} rules[] = {
    {"v1/Pod", admit_pod},
    {"v1/Service", admit_service},
    {"v1/PersistentVolumeClaim", admit_claim},
    {"v1/Secret", admit_secret},
    {"apps/v1/Deployment", admit_workload},
    {"apps/v1/StatefulSet", admit_workload},
    {"apps/v1/DaemonSet", admit_workload},
    {"batch/v1/Job", admit_job},
};

/* A workload is refused for labels or annotations that its Pods could not have. */
static int check_template(sim_server *server, const cJSON *object, neap_error *err)
{
    const cJSON *given = neap_json_at(object, "/spec/template/metadata");
    if (!given)
        return NEAP_OK;
    cJSON *pod = neap_json_object(&server->scratch);
    cJSON *metadata =
        neap_json_set(&server->scratch, pod, "metadata", neap_json_copy(&server->scratch, given));
    neap_json_set_str(&server->scratch, metadata, "name", "pod");
    neap_json_set_str(&server->scratch, metadata, "namespace", "default");
    return neap_kind_check_metadata(sim_kind(server, "v1/Pod"), pod, err) < 0
               ? neap_wrap(err, "spec.template")
               : NEAP_OK;
}

int sim_admit(sim_server *server, const neap_kind *kind, cJSON *object, const cJSON *before, neap_error *err)
{
    if (neap_kind_check_metadata(kind, object, err) < 0)
        return NEAP_EINVALID;
    if (!kind->builtin && admit_custom(server, kind, object, err) < 0)
        return NEAP_EINVALID;
    if (kind->builtin && neap_schema_conform(object, kind->schema, false, err) < 0)
        return NEAP_EINVALID;
    if (kind->builtin)
        drop_empty(object, kind->schema);
    else
        drop_empty(neap_json_get(object, "metadata"),
                   neap_schema_field(sim_kind(server, "v1/Pod")->schema, "metadata"));
    if (kind->builtin && check_template(server, object, err) < 0)
        return NEAP_EINVALID;
    for (size_t i = 0; i < NEAP_COUNT(rules); i++) {
        if (neap_same(kind->id, rules[i].kind) && rules[i].admit(server, object, before, err) < 0)
            return NEAP_EINVALID;
    }
    return before ? sim_check_immutable(server, kind, object, before, err) : NEAP_OK;
}
