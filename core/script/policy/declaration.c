/* The table that a policy returns: what it may hold, and what follows from it. */
#include "kube/schema/operation.h"
#include "loaded.h"
#include "script/sandbox/shape.h"

#include <neap/selector.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

#define SELECTOR (NEAP_IS_STRING | NEAP_IS_TABLE)

static const neap_shape kind = {.types = NEAP_IS_STRING, .syntax = &neap_kind_id};
static const neap_shape label = {.types = NEAP_IS_STRING, .syntax = &neap_dns_label};

static const neap_shape column_fields[] = {
    {"name", NEAP_IS_STRING, .required = true},
    {"type", NEAP_IS_STRING, .required = true,
     .choices = NEAP_CHOICES("string", "integer", "number", "boolean", "date")},
    {"jsonPath", NEAP_IS_STRING, .required = true},
    {"description", NEAP_IS_STRING},
    {"format", NEAP_IS_STRING},
    {"priority", NEAP_IS_INTEGER},
    {0},
};
static const neap_shape column = {.types = NEAP_IS_TABLE, .fields = column_fields};

static const neap_shape scale_fields[] = {
    {"spec", NEAP_IS_STRING, .required = true},
    {"status", NEAP_IS_STRING, .required = true},
    {"selector", NEAP_IS_STRING},
    {0},
};

static const neap_shape version_fields[] = {
    {"name", NEAP_IS_STRING, .required = true, .syntax = &neap_dns_label},
    {"served", NEAP_IS_BOOLEAN},
    {"deprecated", NEAP_IS_BOOLEAN},
    {"deprecationWarning", NEAP_IS_STRING},
    {0},
};
static const neap_shape version = {
    .types = NEAP_IS_STRING | NEAP_IS_TABLE, .fields = version_fields, .syntax = &neap_dns_label};

static const neap_shape parent_fields[] = {
    {"apiVersion", NEAP_IS_STRING, .required = true},
    {"kind", NEAP_IS_STRING, .required = true},
    {"spec", NEAP_IS_TABLE},
    {"selector", SELECTOR},
    {"scope", NEAP_IS_STRING, .choices = NEAP_CHOICES("Namespaced", "Cluster")},
    {"plural", NEAP_IS_STRING, .syntax = &neap_dns_label},
    {"shortNames", NEAP_IS_LIST, .each = &label},
    {"columns", NEAP_IS_LIST, .each = &column},
    {"scale", NEAP_IS_TABLE, .fields = scale_fields},
    {"versions", NEAP_IS_LIST, .each = &version},
    {"validate", NEAP_IS_FUNCTION},
    {0},
};

static const neap_shape read_fields[] = {
    {"kind", NEAP_IS_STRING, .required = true, .syntax = &neap_kind_id},
    {"namespace", NEAP_IS_STRING, .syntax = &neap_dns_label},
    {"selector", SELECTOR},
    {"watch", NEAP_IS_BOOLEAN},
    {"optional", NEAP_IS_BOOLEAN},
    {0},
};
static const neap_shape read_entry = {
    .types = NEAP_IS_STRING | NEAP_IS_TABLE, .fields = read_fields, .syntax = &neap_kind_id};

static const neap_shape rule_fields[] = {
    {"apiGroups", NEAP_IS_LIST, .required = true, .each = &neap_any_string},
    {"resources", NEAP_IS_LIST, .required = true, .each = &neap_any_string},
    {"verbs", NEAP_IS_LIST, .required = true, .each = &neap_any_string},
    {"resourceNames", NEAP_IS_LIST, .each = &neap_any_string},
    {0},
};
static const neap_shape rule = {.types = NEAP_IS_TABLE, .fields = rule_fields};

static const neap_shape component_fields[] = {
    {"desired", NEAP_IS_FUNCTION, .required = true},
    {"after", NEAP_IS_LIST, .each = &neap_any_string},
    {"repair", NEAP_IS_FUNCTION},
    {"finalize", NEAP_IS_FUNCTION},
    {"owns", NEAP_IS_LIST, .each = &kind},
    {"reads", NEAP_IS_LIST, .each = &read_entry},
    {"rbac", NEAP_IS_LIST, .each = &rule},
    {"operations", NEAP_IS_TABLE, .each = &neap_operation_shape},
    {"schedules", NEAP_IS_TABLE | NEAP_IS_FUNCTION, .each = &neap_schedule_shape},
    {"hooks", NEAP_IS_TABLE},
    {0},
};
static const neap_shape component = {.types = NEAP_IS_TABLE, .fields = component_fields};

static const neap_shape policy_fields[] = {
    {"name", NEAP_IS_STRING, .required = true, .syntax = &neap_dns_label},
    {"parent", NEAP_IS_TABLE, .required = true, .fields = parent_fields},
    {"owns", NEAP_IS_LIST, .each = &kind},
    {"reads", NEAP_IS_LIST, .each = &read_entry},
    {"rbac", NEAP_IS_LIST, .each = &rule},
    {"components", NEAP_IS_TABLE, .required = true, .each = &component},
    {"status", NEAP_IS_FUNCTION},
    {"operations", NEAP_IS_TABLE, .each = &neap_operation_shape},
    {"schedules", NEAP_IS_TABLE | NEAP_IS_FUNCTION, .each = &neap_schedule_shape},
    {0},
};
static const neap_shape policy_shape = {.types = NEAP_IS_TABLE, .fields = policy_fields};

/* `*out` is NULL if everything is selected. */
static int selector_text(const char **out, const cJSON *owner, neap_arena *arena, neap_error *err)
{
    const cJSON *value = neap_json_get(owner, "selector");
    const neap_selector *selector = NULL;
    int rc = value ? neap_selector_from_json(&selector, value, arena, err) : NEAP_OK;
    *out = rc == NEAP_OK && *neap_selector_text(selector) ? neap_selector_text(selector) : NULL;
    return rc;
}

static int declare_parent(neap_policy *policy, const cJSON *parent, neap_arena *arena, neap_error *err)
{
    static const char *const for_definitions[] = {"shortNames", "columns", "scale", "versions"};
    policy->parent_kind = neap_arena_printf(arena, "%s/%s", neap_json_str(parent, "/apiVersion"),
                                            neap_json_str(parent, "/kind"));
    if (!neap_kind_id.accepts(policy->parent_kind))
        return neap_fail(
            err, NEAP_EINVALID,
            "parent needs an apiVersion such as \"example.com/v1\" and a kind such as \"Web\", not \"%s\"",
            policy->parent_kind);
    if (selector_text(&policy->parent_selector, parent, arena, err) < 0)
        return neap_wrap(err, "parent.selector");
    if (neap_json_get(parent, "spec"))
        return neap_policy_crd(&policy->crd, parent, arena, err);
    for (size_t i = 0; i < NEAP_COUNT(for_definitions); i++)
        if (neap_json_get(parent, for_definitions[i]))
            return neap_fail(err, NEAP_EINVALID,
                             "parent.%s needs parent.spec: without it neap does not define the kind",
                             for_definitions[i]);
    return NEAP_OK;
}

static void add_new(cJSON *all, const cJSON *list, neap_arena *arena)
{
    NEAP_JSON_EACH (entry, list) {
        const cJSON *known = neap_json_first(all);
        while (known && !neap_json_equal(known, entry))
            known = known->next;
        if (!known)
            neap_json_push(all, neap_json_copy(arena, entry));
    }
}

/* The entries under `key` of the policy and of its components, each once. */
static cJSON *gather(const cJSON *table, const char *key, neap_arena *arena)
{
    cJSON *all = neap_json_array(arena);
    add_new(all, neap_json_get(table, key), arena);
    NEAP_JSON_EACH (part, neap_json_get(table, "components"))
        add_new(all, neap_json_get(part, key), arena);
    return all;
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void declare_owns(neap_policy *policy, const cJSON *entries, neap_arena *arena)
{
    const char **owns = NEAP_NEW(arena, const char *, neap_json_count(entries) + 1);
    NEAP_JSON_EACH (entry, entries)
        owns[policy->owns_count++] = entry->valuestring;
    qsort((void *)owns, policy->owns_count, sizeof *owns, compare_ids);
    policy->owns = owns;
}

static bool is_declared(const neap_policy *policy, const neap_read_rule *read)
{
    for (const neap_read_rule *known = policy->reads; known < policy->reads + policy->reads_count; known++)
        if (neap_same(known->kind, read->kind) && neap_same(known->ns, read->ns) &&
            neap_same(known->selector, read->selector) && known->watch == read->watch &&
            known->optional == read->optional)
            return true;
    return false;
}

static int declare_reads(neap_policy *policy, const cJSON *entries, neap_arena *arena, neap_error *err)
{
    neap_read_rule *reads = NEAP_NEW(arena, neap_read_rule, neap_json_count(entries) + 1);
    policy->reads = reads;
    NEAP_JSON_EACH (entry, entries) {
        neap_read_rule read = {.kind = neap_json_str(entry, cJSON_IsString(entry) ? "" : "/kind"),
                               .ns = neap_json_str(entry, "/namespace"),
                               .watch = !cJSON_IsFalse(neap_json_get(entry, "watch")),
                               .optional = neap_json_true(entry, "/optional")};
        if (selector_text(&read.selector, entry, arena, err) < 0)
            return neap_wrap(err, "reads: the selector of %s", read.kind);
        if (!is_declared(policy, &read))
            reads[policy->reads_count++] = read;
    }
    if (((neap_loaded *)policy)->operations) {
        memmove(reads + 1, reads, policy->reads_count++ * sizeof *reads);
        reads[0] = (neap_read_rule){.kind = NEAP_OPERATION_KIND, .watch = true, .optional = true};
    }
    return NEAP_OK;
}

int neap_policy_declare(neap_policy *policy, cJSON *table, neap_arena *arena, neap_error *err)
{
    if (neap_shape_check(table, &policy_shape, NULL, err) < 0 ||
        declare_parent(policy, neap_json_get(table, "parent"), arena, err) < 0 ||
        neap_policy_declare_operations((neap_loaded *)policy, table, err) < 0 ||
        declare_reads(policy, gather(table, "reads", arena), arena, err) < 0)
        return NEAP_EINVALID;
    declare_owns(policy, gather(table, "owns", arena), arena);
    policy->name = neap_arena_strdup(arena, neap_json_str(table, "/name"));
    policy->rbac = gather(table, "rbac", arena);
    policy->has_status = neap_json_get(table, "status") != NULL;
    policy->validates = neap_json_at(table, "/parent/validate") != NULL;
    return neap_policy_order(policy, neap_json_get(table, "components"), arena, err);
}
