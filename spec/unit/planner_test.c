/*
 * The planner, as a table. A row names the children that an earlier pass made, what then happened to them,
 * and the children that the policy returns now. The policy returns what its parent's spec lists.
 */
#include "script_fixture.h"

#include <neap/record.h>
#include <neap/text.h>

typedef struct row {
    const char *name;
    const char *before; /* the spec whose children exist, or NULL */
    const char *then;   /* by a child's name: a merge patch, or null if it is gone */
    const char *spec;   /* NULL: as before */
    const char *annotations;
    const char *steps;  /* in order; a held one is in brackets, and a repair has a "!" */
    const char *reason; /* of Degraded, or NULL */
} row;

static const char policy_text[] =
    "local function listed(ctx)"
    "  if ctx.spec.fail == ctx.component then error('a bug') end"
    "  if ctx.spec.wait == ctx.component then ctx:wait('not yet') end"
    "  if ctx.component == 'b' and ctx.spec.act then ctx:act(ctx.spec.act) end"
    "  return ctx.spec[ctx.component] or {} "
    "end "
    "return { name = 't', owns = { 'v1/ConfigMap', 'v1/PersistentVolumeClaim', 'v1/Pod', 'v1/Service',"
    "  'batch/v1/Job' },"
    "  parent = { apiVersion = 't.dev/v1', kind = 'T', spec = { ['x-kubernetes-preserve-unknown-fields'] = "
    "true },"
    "    validate = function(ctx) if ctx.spec.typo then ctx:refuse('spec.typo') end end },"
    "  components = { a = { desired = listed }, b = { after = { 'a' }, desired = listed } } }";

#define OBJECT(kind, name, rest)                                                                             \
    "{'apiVersion':'v1','kind':'" kind "','metadata':{'name':'" name "'}" rest "}"
#define MAP(name, value, neap) OBJECT("ConfigMap", name, ",'data':{'k':'" value "'},'neap':{" neap "}")
#define CLAIM OBJECT("PersistentVolumeClaim", "d", "")
#define POD(neap)                                                                                            \
    OBJECT("Pod", "p",                                                                                       \
           ",'spec':{'volumes':[{'name':'d','persistentVolumeClaim':{'claimName':'d'}}]},'neap':{" neap "}")
#define SERVICE(type) OBJECT("Service", "s", ",'spec':{" type "}")
#define JOB(neap)                                                                                            \
    "{'apiVersion':'batch/"                                                                                  \
    "v1','kind':'Job','metadata':{'name':'j'},'spec':{'ttlSecondsAfterFinished':0},'neap':{" neap "}}"
#define X MAP("x", "1", "")
#define Y MAP("y", "1", "")
#define EVICT(more) "'act':{'key':'e','reason':'r','evict':'p'" more "}"
#define PAUSED "{'neap.dev/paused':'true'}"
#define COMPLETE "'status':{'conditions':[{'type':'Complete','status':'True'}]}"
#define STRANGER                                                                                             \
    "{'metadata':{'labels':{'neap.dev/parent':'other'},'annotations':{'neap.dev/identity':null}}}"

static const row rows[] = {
    {"creates what is missing", .spec = "{'a':[" X "]}", .steps = "create x"},
    {"writes nothing at rest", "{'a':[" X "],'b':[" Y "]}", .steps = ""},
    {"updates what has changed", "{'a':[" X "]}", .spec = "{'a':[" MAP("x", "2", "") "]}",
     .steps = "update x"},
    {"repairs drift", "{'a':[" X "]}", "{'x':{'data':{'k':'9'}}}", .steps = "update x!"},
    {"leaves an ignored field", "{'a':[" MAP("x", "1", "'ignore':['/data/k']") "]}",
     "{'x':{'data':{'k':'9'}}}", .steps = ""},
    {"leaves a manual object", "{'a':[" MAP("x", "1", "'update':'manual'") "]}",
     .spec = "{'a':[" MAP("x", "2", "'update':'manual'") "]}", .steps = ""},
    {"recreates for a listed field", "{'a':[" MAP("x", "1", "'recreate':['/data']") "]}",
     .spec = "{'a':[" MAP("x", "2", "'recreate':['/data']") "]}", .steps = "recreate x"},

    {"holds what comes after an unready component", .spec = "{'a':[" X "],'b':[" Y "]}",
     .steps = "create x, [create y]"},
    {"repairs a held component", "{'b':[" Y "]}", "{'y':null}", "{'wait':'a','b':[" Y "]}",
     .steps = "create y!"},
    {"does not repair onto a new state", "{'b':[" Y "]}", "{'y':null}",
     "{'wait':'a','b':[" MAP("y", "2", "") "]}", .steps = "[create y]"},
    {"holds changes while paused", "{'a':[" X "]}", .spec = "{'a':[" Y "]}", .annotations = PAUSED,
     .steps = "[create y], [prune x]"},
    {"holds an action while paused", "{'b':[" POD("") "]}", .spec = "{'b':[" POD("") "]," EVICT("") "}",
     .annotations = PAUSED, .steps = "[evict p]"},
    {"runs a repair action while paused", "{'b':[" POD("") "]}",
     .spec = "{'b':[" POD("") "]," EVICT(",'repair':true") "}", .annotations = PAUSED, .steps = "evict p!"},

    {"prunes what is not returned", "{'a':[" X "]}", .spec = "{}", .steps = "prune x"},
    {"keeps a claim", "{'a':[" CLAIM "]}", .spec = "{}", .steps = ""},
    {"prunes nothing while a component waits", "{'a':[" X "]}", .spec = "{'wait':'b'}", .steps = "[prune x]"},
    {"does not prune a protected object", "{'a':[" MAP("x", "1", "'protect':'p'") "]}", .spec = "{}",
     .steps = "[prune x]"},
    {"does not prune a running Job", "{'a':[" JOB("") "]}", .spec = "{}", .steps = "[prune j]"},

    {"does not replace a lost `once` object", "{'a':[" MAP("x", "1", "'update':'once'") "]}", "{'x':null}",
     .steps = "", .reason = "ObjectLost"},
    {"replaces it when asked", "{'a':[" MAP("x", "1", "'update':'once'") "]}", "{'x':null}",
     .annotations = "{'neap.dev/create-again':'ConfigMap/x'}", .steps = "create x!"},
    {"gives a running Job no TTL", "{'a':[" JOB("") "]}", .steps = ""},
    {"gives a finished Job its TTL", "{'a':[" JOB("") "]}", "{'j':{" COMPLETE "}}", .steps = "update j!"},
    {"goes on while a finished Job is deleted", "{'a':[" JOB("'update':'once'") "]}",
     "{'j':{'metadata':{'deletionTimestamp':'2020-01-01T00:00:00Z'}," COMPLETE "}}",
     "{'a':[" JOB("'update':'once'") "],'b':[" Y "]}", .steps = "create y"},

    {"waits for a load balancer that the policy asked for", "{'a':[" SERVICE("'type':'LoadBalancer'") "]}",
     .spec = "{'a':[" SERVICE("'type':'LoadBalancer'") "],'b':[" Y "]}", .steps = "[create y]"},
    {"does not wait for one that someone else asked for", "{'a':[" SERVICE("") "]}",
     "{'s':{'spec':{'type':'LoadBalancer'}}}", "{'a':[" SERVICE("") "],'b':[" Y "]}", .steps = "create y"},

    {"leaves someone else's object", "{'a':[" X "]}", "{'x':" STRANGER "}", .steps = "", .reason = "NotOurs"},
    {"adopts it when told to", "{'a':[" X "]}", "{'x':" STRANGER "}",
     "{'a':[" MAP("x", "1", "'adopt':true") "]}", .steps = "adopt x"},
    {"starts no Pod on someone else's claim", "{'a':[" CLAIM "]}", "{'d':" STRANGER "}",
     "{'a':[" POD("'repair':true") "," CLAIM "]}", .steps = "[create p!]", .reason = "NotOurs"},

    {"repairs by the last accepted spec", "{'a':[" X "]}", "{'x':null}", "{'typo':true,'a':[" Y "]}",
     .steps = "create x!", .reason = "InvalidSpec"},
    {"does so after an invalid object too", "{'a':[" X "]}", "{'x':null}", "{'a':[{'kind':'ConfigMap'}]}",
     .steps = "create x!", .reason = "InvalidObject"},
    {"prunes nothing after an error", "{'a':[" X "],'b':[" Y "]}", .spec = "{'fail':'b'}", .steps = "",
     .reason = "PolicyError"},
};

/* Answers the planner's reads from the stores, as the API server would. */
static const neap_plan *plan_for(fixture *f, const neap_view *view, const cJSON *parent)
{
    cJSON *answers = neap_json_object(&f->arena);
    neap_pass pass = {.policy = f->policy, .view = view, .parent = parent, .answers = answers};
    const neap_plan *plan = neap_plan_build(&pass, &f->arena);
    for (; plan->code == NEAP_EASK; plan = neap_plan_build(&pass, &f->arena)) {
        NEAP_JSON_EACH (question, plan->effects.questions) {
            const neap_kind *kind = neap_kinds_find(f->kinds, neap_json_str(question, "/fetch/kind"));
            const neap_object *found = neap_store_get(neap_view_source(view, kind, NEAP_SOURCE_OWNED)->store,
                                                      "ns", neap_json_str(question, "/fetch/name"));
            cJSON *answer = neap_json_add(&f->arena, answers, question->string, neap_json_object(&f->arena));
            neap_json_set(&f->arena, answer, "object", found ? neap_object_parse(found, &f->arena) : NULL);
        }
    }
    return plan;
}

static neap_store *store_of(const neap_view *view, const neap_kind *kind)
{
    return (neap_store *)neap_view_source(view, kind, NEAP_SOURCE_OWNED)->store;
}

/* Creates the children, held ones too, and stores the record of a pass that finds them. */
static void install(fixture *f, const neap_view *view, cJSON *parent)
{
    for (const neap_step *step = plan_for(f, view, parent)->steps; step; step = step->next)
        neap_store_put(store_of(view, step->kind), step->body);
    neap_parent_write write;
    const neap_plan *plan = plan_for(f, view, parent);
    while (neap_write_after(&write, plan, parent, NULL, &f->arena))
        neap_json_set(&f->arena, parent, "status",
                      neap_json_copy(&f->arena, neap_json_at(write.body, "/1/value")));
}

static void disturb(fixture *f, const neap_view *view, const cJSON *change)
{
    for (size_t i = 0; i < view->count; i++) {
        neap_store *store = store_of(view, view->sources[i].kind);
        const neap_object *child = neap_store_get(store, "ns", change->string);
        if (child && cJSON_IsNull(change))
            neap_store_remove(store, "ns", change->string);
        else if (child)
            neap_store_put(store,
                           neap_json_merge_patch(&f->arena, neap_object_parse(child, &f->arena), change));
    }
}

static const char *steps_of(fixture *f, const neap_plan *plan)
{
    neap_buf text = NEAP_BUF_INIT;
    for (const neap_step *step = plan->steps; step; step = step->next)
        neap_buf_printf(&text, "%s%s%s %s%s%s", text.length ? ", " : "", step->held ? "[" : "",
                        neap_verb_name(step->verb), step->name, step->repair ? "!" : "",
                        step->held ? "]" : "");
    return neap_buf_finish(&text, &f->arena);
}

static void open_view(neap_view *view, fixture *f)
{
    cJSON *files = neap_json_object(&f->arena);
    neap_json_set_str(&f->arena, files, "policy.lua", policy_text);
    *view = (neap_view){.kinds = f->kinds, .offline = true};
    if (neap_policy_compile(&f->policy, files, "t", &f->err) < 0 ||
        neap_kinds_add_crd(f->kinds, f->policy->crd, &f->err) < 0 ||
        neap_view_declare(view, f->policy, 0, &f->arena, &f->err) < 0)
        fail_msg("%s", f->err.message);
    for (size_t i = 0; i < view->count; i++)
        view->sources[i].store = neap_store_new(view->sources[i].kind);
}

static void plays_row(void **state)
{
    const row *r = *state;
    fixture *f = NULL;
    neap_view view;
    fixture_setup((void **)&f);
    open_view(&view, f);
    cJSON *parent =
        json(f, "{'apiVersion':'t.dev/v1','kind':'T','metadata':{'name':'t','namespace':'ns','uid':'u'}}");
    if (r->before) {
        neap_json_set(&f->arena, parent, "spec", json(f, r->before));
        install(f, &view, parent);
    }
    NEAP_JSON_EACH (change, json(f, r->then ? r->then : "{}"))
        disturb(f, &view, change);
    neap_json_set(&f->arena, parent, "spec", json(f, r->spec ? r->spec : r->before));
    neap_json_set(&f->arena, neap_json_get(parent, "metadata"), "annotations",
                  json(f, r->annotations ? r->annotations : "{}"));

    const neap_plan *plan = plan_for(f, &view, parent);
    assert_string_equal(plan->degraded ? plan->degraded_reason : "", r->reason ? r->reason : "");
    assert_string_equal(steps_of(f, plan), r->steps);
    for (size_t i = 0; i < view.count; i++)
        neap_store_free(store_of(&view, view.sources[i].kind));
    fixture_teardown((void **)&f);
}

int main(void)
{
    struct CMUnitTest tests[NEAP_COUNT(rows)];
    for (size_t i = 0; i < NEAP_COUNT(rows); i++)
        tests[i] = (struct CMUnitTest){
            .name = rows[i].name, .test_func = plays_row, .initial_state = (void *)&rows[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
