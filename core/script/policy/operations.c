/* Checking and gathering the operations and schedules of a policy's table. */
#include "operations.h"

#include "base/cron.h"
#include "loaded.h"

#include <neap/text.h>

static const neap_shape operation_fields[] = {
    {"run", NEAP_IS_FUNCTION, .required = true},
    {"args", NEAP_IS_TABLE},
    {"description", NEAP_IS_STRING},
    {"destructive", NEAP_IS_BOOLEAN},
    {0},
};
const neap_shape neap_operation_shape = {.types = NEAP_IS_TABLE, .fields = operation_fields};

static const neap_shape argument = {.types = NEAP_IS_DATA};
static const neap_shape schedule_fields[] = {
    {"cron", NEAP_IS_STRING, .required = true},
    {"timeZone", NEAP_IS_STRING},
    {"operation", NEAP_IS_STRING, .required = true},
    {"args", NEAP_IS_TABLE, .each = &argument},
    {0},
};
const neap_shape neap_schedule_shape = {.types = NEAP_IS_TABLE, .fields = schedule_fields};

static int check_name(const cJSON *entry, const neap_path *path, neap_error *err)
{
    if (neap_dns_label.accepts(entry->string))
        return NEAP_OK;
    return neap_fail_at(err, path, "has the name \"%s\", which must be %s", entry->string,
                        neap_dns_label.description);
}

/* A name that is taken stays with the first to declare it. */
static int add_operations(cJSON *all, const cJSON *owner, const neap_path *path, neap_arena *arena,
                          neap_error *err)
{
    const neap_path *list = NEAP_PATH(path, "operations");
    NEAP_JSON_EACH (declared, neap_json_get(owner, "operations")) {
        if (neap_json_get(all, declared->string))
            continue;
        cJSON *entry = neap_json_add(arena, all, declared->string, neap_json_copy(arena, declared));
        neap_json_remove(entry, "run");
        neap_json_set_str(arena, entry, "component", path ? owner->string : NULL);
        if (check_name(declared, list, err) < 0 ||
            neap_policy_check_schema(neap_json_ensure(arena, entry, "/args"),
                                     NEAP_PATH(NEAP_PATH(list, declared->string), "args"), arena, err) < 0)
            return NEAP_EINVALID;
    }
    return NEAP_OK;
}

int neap_policy_check_schedules(const neap_policy *policy, const cJSON *schedules, const neap_path *path,
                                neap_error *err)
{
    NEAP_JSON_EACH (schedule, schedules) {
        const char *operation = neap_json_str(schedule, "/operation");
        if (check_name(schedule, path, err) < 0)
            return NEAP_EINVALID;
        if (!neap_json_get(neap_policy_operations(policy), operation))
            return neap_fail_at(err, NEAP_PATH(NEAP_PATH(path, schedule->string), "operation"),
                                "is \"%s\", which is not one of the policy's operations", operation);
    }
    return NEAP_OK;
}

static int add_schedules(neap_loaded *loaded, const cJSON *owner, const neap_path *path, neap_error *err)
{
    const cJSON *schedules = neap_json_get(owner, "schedules");
    const neap_path *list = NEAP_PATH(path, "schedules");
    if (!schedules)
        return NEAP_OK;
    if (!loaded->schedulers)
        loaded->schedulers = neap_json_array(&loaded->arena);
    neap_json_push(loaded->schedulers, neap_json_string(&loaded->arena, path ? owner->string : ""));
    NEAP_JSON_EACH (schedule, schedules) {
        neap_cron cron;
        neap_error why = NEAP_ERROR_INIT;
        if (neap_cron_parse(&cron, neap_json_str(schedule, "/cron"), &why) < 0)
            return neap_fail_at(err, NEAP_PATH(NEAP_PATH(list, schedule->string), "cron"), "is wrong: %s",
                                why.message);
    }
    return neap_policy_check_schedules(&loaded->policy, schedules, list, err);
}

int neap_policy_declare_operations(neap_loaded *loaded, const cJSON *table, neap_error *err)
{
    const cJSON *components = neap_json_get(table, "components");
    const neap_path *inside = NEAP_PATH(NULL, "components");
    cJSON *all = neap_json_object(&loaded->arena);
    if (add_operations(all, table, NULL, &loaded->arena, err) < 0)
        return NEAP_EINVALID;
    NEAP_JSON_EACH (part, components)
        if (add_operations(all, part, NEAP_PATH(inside, part->string), &loaded->arena, err) < 0)
            return NEAP_EINVALID;
    neap_json_sort(all);
    loaded->operations = all->child ? all : NULL;

    if (add_schedules(loaded, table, NULL, err) < 0)
        return NEAP_EINVALID;
    NEAP_JSON_EACH (part, components)
        if (add_schedules(loaded, part, NEAP_PATH(inside, part->string), err) < 0)
            return NEAP_EINVALID;
    return NEAP_OK;
}

const cJSON *neap_policy_operations(const neap_policy *policy)
{
    return ((const neap_loaded *)policy)->operations;
}
