#include "claims.h"

#include <neap/text.h>

long double sim_quantity(const cJSON *value)
{
    long double amount = 0;
    if (value && value->valuestring)
        neap_quantity_parse(&amount, value->valuestring, NULL);
    return amount;
}

long double sim_claim_size(const cJSON *claim)
{
    return sim_quantity(neap_json_at(claim, "/spec/resources/requests/storage"));
}

const cJSON *sim_class_of(sim_server *server, const cJSON *claim)
{
    const sim_entry *class = sim_get(server, sim_kind(server, SIM_CLASS_KIND), NULL,
                                     neap_json_str(claim, "/spec/storageClassName"));
    return class ? class->json : NULL;
}

const char *sim_default_class(sim_server *server)
{
    SIM_EACH (class, sim_list(server, sim_kind(server, SIM_CLASS_KIND), NULL)) {
        if (neap_json_is(class->json, "/metadata/annotations/storageclass.kubernetes.io~1is-default-class",
                         "true"))
            return class->name;
    }
    return SIM_DEFAULT_CLASS;
}

int sim_check_shrinking(const cJSON *claim, const cJSON *before, neap_error *err)
{
    long double size = sim_claim_size(claim), old = sim_claim_size(before);
    const cJSON *capacity = neap_json_at(before, "/status/capacity/storage");
    if (size != old && !neap_json_is(before, "/status/phase", "Bound"))
        return neap_fail(err, NEAP_EINVALID,
                         "spec: Forbidden: spec is immutable after creation except resources.requests and "
                         "volumeAttributesClassName for bound claims");
    if (size < old && size <= sim_quantity(capacity))
        return neap_fail(
            err, NEAP_EINVALID,
            "spec.resources.requests.storage: Forbidden: field can not be less than status.capacity");
    return NEAP_OK;
}

int sim_check_growth(sim_server *server, const cJSON *claim, const cJSON *before, neap_error *err)
{
    const cJSON *class = sim_class_of(server, claim);
    if (class && sim_claim_size(claim) > sim_claim_size(before) &&
        !neap_json_true(class, "/allowVolumeExpansion"))
        return neap_fail(err, NEAP_EINVALID,
                         "only dynamically provisioned pvc can be resized and the storageclass that "
                         "provisions the pvc must support resize");
    return NEAP_OK;
}
