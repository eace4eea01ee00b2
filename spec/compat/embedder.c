/* A program that embeds neap, written against the release: it must compile, link and print the same for ever.
 */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#define FUNCTION(name, ...)                                                                                  \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), __VA_ARGS__), #name " has another type");  \
    void (*const linked_##name)(void) = (void (*)(void))(name);
#define TYPE(name) extern __typeof__(name) *const declared_##name;
#define FIELD(of, name, previous, ...)                                                                       \
    _Static_assert(__builtin_types_compatible_p(__typeof__(((struct of *)0)->name), __VA_ARGS__),            \
                   #of "." #name " has another type");                                                       \
    _Static_assert(offsetof(struct of, name) >= offsetof(struct of, previous), #of "." #name " has moved");
#define CONSTANT(name, value) _Static_assert((name) == (value), #name " has another value");

#include "recorded/declarations.inc"

static const char parent_text[] = "apiVersion: v1\n"
                                  "kind: ConfigMap\n"
                                  "metadata: {name: tide, namespace: port, labels: {copy: 'yes'}}\n"
                                  "data: {high: noon}\n";

static const char policy_text[] = "return require('neap').policy({ name = 'copy', owns = { 'v1/Secret' },\n"
                                  "  parent = { apiVersion = 'v1', kind = 'ConfigMap', selector = 'copy' },\n"
                                  "  components = { main = { desired = function(ctx)\n"
                                  "    local metadata = { name = ctx.name }\n"
                                  "    return { { apiVersion = 'v1', kind = 'Secret', metadata = metadata, "
                                  "stringData = ctx.parent.data } }\n"
                                  "  end } } })\n";

typedef struct program {
    neap_arena arena;
    neap_error err;
    neap_kinds *kinds;
    neap_policy *policy;
    cJSON *parent;
} program;

static int load(program *p)
{
    cJSON *documents = NULL, *files = neap_json_object(&p->arena);
    if (neap_yaml_parse(&documents, parent_text, strlen(parent_text), "parent", &p->arena, &p->err) < 0)
        return NEAP_ERROR;
    p->parent = neap_json_first(documents);
    printf("digest %s\n", neap_digest_json(p->parent).hex);
    neap_json_set_str(&p->arena, files, "policy.lua", policy_text);
    return neap_policy_compile(&p->policy, files, "copy", &p->err);
}

static void show_plan(program *p, const neap_plan *plan)
{
    neap_parent_write write;
    for (const neap_step *step = plan->steps; step; step = step->next)
        printf("%s %s %s/%s %s\n", neap_verb_name(step->verb), step->kind->id, step->ns, step->name,
               neap_json_str(step->body, "/metadata/annotations/neap.dev~1applied"));
    printf("parent %s, record %s\n", plan->parent_id,
           neap_write_after(&write, plan, p->parent, NULL, &p->arena) ? "due" : "stored");
}

static int plan(program *p)
{
    neap_view view = {.kinds = p->kinds, .offline = true};
    neap_store *secrets = neap_store_new(neap_kinds_find(p->kinds, "v1/Secret"));
    int rc = neap_view_declare(&view, p->policy, 0, &p->arena, &p->err);
    for (size_t i = 0; rc == NEAP_OK && i < view.count; i++)
        view.sources[i].store = secrets;
    if (rc == NEAP_OK) {
        neap_pass pass = {.policy = p->policy, .view = &view, .parent = p->parent};
        show_plan(p, neap_plan_build(&pass, &p->arena));
    }
    neap_store_free(secrets);
    return rc;
}

static int simulate(program *p)
{
    neap_scenario scenario = neap_scenario_make(p->kinds, "port", &p->arena);
    neap_scenario_add_object(&scenario, neap_scenario_add_apply(&scenario, "create"), p->parent, "parent:1");
    neap_module *no_model = NULL;
    neap_simulation simulation = {.policies = &p->policy,
                                  .models = &no_model,
                                  .policy_count = 1,
                                  .kinds = p->kinds,
                                  .scenario = &scenario};
    cJSON *report = NULL;
    int rc = neap_simulate(&report, &simulation, &p->arena, &p->err);
    printf("simulation %s, writes %d\n", neap_json_true(report, "/ok") ? "ok" : "failed",
           (int)neap_json_int(report, "/steps/0/writes", -1));
    return rc;
}

int main(void)
{
    program p = {.kinds = neap_kinds_new()};
    neap_log_configure(NEAP_LOG_OFF, false);
    int failed = load(&p) < 0 || plan(&p) < 0 || simulate(&p) < 0;
    if (failed)
        fprintf(stderr, "%s\n", p.err.message);
    neap_policy_free(p.policy);
    neap_kinds_free(p.kinds);
    neap_arena_release(&p.arena);
    return failed;
}
