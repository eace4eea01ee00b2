/* Whether an Operation can run at all: its name, its parent's uid and its arguments. */
#include "requests.h"

#include <neap/yaml.h>

#include <string.h>

static int refuse_name(const planner *p, const request *r, neap_error *err)
{
    neap_buf names = NEAP_BUF_INIT;
    NEAP_JSON_EACH (declared, neap_policy_operations(p->pass->policy))
        neap_buf_printf(&names, "%s%s", names.length ? ", " : "", declared->string);
    return neap_fail(err, NEAP_EINVALID, "policy %s has no operation \"%s\"; it has %s",
                     p->pass->policy->name, r->operation, neap_buf_finish(&names, p->arena));
}

static int check_uid(const planner *p, const request *r, neap_error *err)
{
    const char *uid = neap_json_str(r->object, "/spec/parent/uid");
    if (neap_same(uid, "") && neap_json_true(r->declared, "/destructive"))
        return neap_fail(err, NEAP_EINVALID,
                         "%s is destructive, so spec.parent.uid must be the parent's uid; 'neap do' sets it",
                         r->operation);
    if (!neap_same(uid, "") && !neap_same(uid, p->uid))
        return neap_fail(err, NEAP_EINVALID, "spec.parent.uid is that of another %s than the present %s",
                         p->plan->parent_kind->name, p->name);
    return NEAP_OK;
}

static cJSON *typed(const char *text, const cJSON *schema, neap_arena *arena);

static cJSON *split(const char *text, const cJSON *items, neap_arena *arena)
{
    cJSON *list = neap_json_array(arena);
    char *rest = *text ? neap_arena_strdup(arena, text) : NULL;
    for (const char *part; (part = strsep(&rest, ","));)
        neap_json_push(list, typed(part + strspn(part, " "), items, arena));
    return list;
}

/* Text that is not of the schema's type stays text, for the schema's own check to name. */
static cJSON *typed(const char *text, const cJSON *schema, neap_arena *arena)
{
    cJSON *documents = NULL;
    neap_error ignored = NEAP_ERROR_INIT;
    if (!schema || neap_json_is(schema, "/type", "string"))
        return neap_json_string(arena, text);
    if (neap_json_is(schema, "/type", "array") && text[0] != '[')
        return split(text, neap_json_get(schema, "items"), arena);
    if (neap_yaml_parse(&documents, text, strlen(text), "", arena, &ignored) < 0 ||
        neap_json_count(documents) != 1 || cJSON_IsNull(documents->child))
        return neap_json_string(arena, text);
    return neap_json_copy(arena, documents->child);
}

int neap_request_admit(cJSON **args, const planner *p, const request *r, neap_error *err)
{
    if (!r->declared)
        return refuse_name(p, r, err);
    if (check_uid(p, r, err) < 0)
        return NEAP_EINVALID;
    const cJSON *schema = neap_json_get(r->declared, "args");
    *args = neap_json_object(p->arena);
    NEAP_JSON_EACH (arg, neap_json_at(r->object, "/spec/args")) {
        const cJSON *own = neap_json_get(neap_json_get(schema, "properties"), arg->string);
        neap_json_set(
            p->arena, *args, arg->string,
            cJSON_IsString(arg)
                ? typed(arg->valuestring, own ? own : neap_json_get(schema, "additionalProperties"), p->arena)
                : neap_json_copy(p->arena, arg));
    }
    int line = 0;
    return neap_openapi_admit(*args, schema, "args", &line, p->arena, err);
}
