#include "operation.h"

#include <neap/format.h>
#include <neap/text.h>
#include <neap/yaml.h>

#include <ctype.h>
#include <string.h>

enum {
    MAX_PARENT_PART = 100
};

const cJSON *neap_operation_crd(void)
{
    static const unsigned char text[] = {
#include "operation_crd.inc"
    };
    static neap_arena arena;
    static cJSON *documents;
    neap_error err = NEAP_ERROR_INIT;
    if (!documents)
        neap_yaml_parse(&documents, (const char *)text, sizeof text, "operations.neap.dev", &arena, &err);
    return neap_json_first(documents);
}

static cJSON *reference_to(const cJSON *parent, neap_arena *arena)
{
    cJSON *reference = neap_json_object(arena);
    neap_json_set_str(arena, reference, "apiVersion", neap_json_str(parent, "/apiVersion"));
    neap_json_set_str(arena, reference, "kind", neap_json_str(parent, "/kind"));
    neap_json_set_str(arena, reference, "name", neap_json_str(parent, "/metadata/name"));
    neap_json_set_str(arena, reference, "uid", neap_json_str(parent, "/metadata/uid"));
    return reference;
}

void neap_operation_tie(cJSON *metadata, const cJSON *parent, const char *parent_id, neap_arena *arena)
{
    if (parent_id)
        neap_json_set_str(arena, neap_json_ensure(arena, metadata, "/labels"), NEAP_LABEL_PARENT, parent_id);
    if (neap_json_str(parent, "/metadata/uid"))
        neap_json_push(neap_json_set(arena, metadata, "ownerReferences", neap_json_array(arena)),
                       reference_to(parent, arena));
}

cJSON *neap_operation_make(const cJSON *parent, const char *parent_id, const char *ns, const char *operation,
                           const cJSON *args, neap_arena *arena)
{
    cJSON *object = neap_json_object(arena);
    neap_json_set_str(arena, object, "apiVersion", "neap.dev/v1");
    neap_json_set_str(arena, object, "kind", "Operation");
    cJSON *metadata = neap_json_ensure(arena, object, "/metadata");
    neap_json_set_str(arena, metadata, "namespace", ns);
    neap_operation_tie(metadata, parent, parent_id, arena);
    cJSON *spec = neap_json_ensure(arena, object, "/spec");
    neap_json_set(arena, spec, "parent", reference_to(parent, arena));
    neap_json_set_str(arena, spec, "name", operation);
    NEAP_JSON_EACH (arg, args)
        if (!cJSON_IsNull(arg))
            neap_json_set_str(arena, neap_json_ensure(arena, spec, "/args"), arg->string,
                              cJSON_IsString(arg) ? arg->valuestring
                                                  : neap_json_text(arena, arg, NEAP_JSON_CANONICAL));
    return object;
}

const char *neap_operation_prefix(const cJSON *parent, const char *word, neap_arena *arena)
{
    char *prefix =
        neap_arena_printf(arena, "%.*s-%s-", MAX_PARENT_PART, neap_json_str(parent, "/metadata/name"), word);
    for (char *c = prefix; *c; c++)
        *c = isalnum((unsigned char)*c) ? (char)tolower((unsigned char)*c) : '-';
    return prefix + strspn(prefix, "-");
}

bool neap_phase_is_final(const char *phase)
{
    return neap_same(phase, NEAP_PHASE_SUCCEEDED) || neap_same(phase, NEAP_PHASE_FAILED);
}

bool neap_operation_finished(const cJSON *operation)
{
    return neap_phase_is_final(neap_json_str(operation, "/status/phase"));
}
