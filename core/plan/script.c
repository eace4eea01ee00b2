/* Starting the policy's script, and taking what it asked for when it ends. */
#include "planner.h"

#include "script/bindings/waiter.h"
#include "script/policy/deadline.h"

static void note_deadline(planner *p)
{
    if (neap_script_deadline(p->script) < p->basis.steady_until_ms)
        p->basis.steady_until_ms = neap_script_deadline(p->script);
}

/* The planner does not stop for its own questions, so what it has decided without their answers is void. */
static bool await_answers(void *arg)
{
    planner *p = arg;
    if (p->questions->child || p->basis.partial || p->origin || p->sighted || p->fallback->ran_away)
        return false;
    note_deadline(p);
    neap_plan *interim = NEAP_NEW(p->arena, neap_plan, 1);
    *interim = (neap_plan){.parent_id = p->plan->parent_id,
                           .code = NEAP_EASK,
                           .effects = *neap_script_effects(p->script),
                           .reads = p->reader.reads,
                           .record = NEAP_NEW(p->arena, struct neap_record, 1)};
    interim->record->basis = p->basis;
    neap_members_free(&p->answers); /* they are about to grow */
    return p->patience->wait(interim);
}

int neap_planner_script(planner *p, neap_error *err)
{
    if (p->script)
        return NEAP_OK;
    const neap_pass *pass = p->pass;
    neap_script_input *input = NEAP_NEW(p->arena, neap_script_input, 1);
    *input = (neap_script_input){
        .reader = &p->reader,
        .parent = p->fallback->parent ? p->fallback->parent : p->parent,
        .params = pass->params,
        .memory = neap_json_get(p->plan->record->stored, "memory"),
        .answers = pass->answers,
        .results = pass->results,
        .now_ms = pass->now_ms,
        .seed = pass->seed,
        .children = neap_children_of_kind,
        .arg = p,
        .parent_id = p->plan->parent_id,
        .removed = neap_fence_removed(p),
    };
    int rc = neap_script_begin(&p->script, pass->policy, input, err);
    if (p->patience)
        neap_script_set_waiter(p->script, (neap_waiter){await_answers, p, p->patience->give_way});
    return rc;
}

void neap_planner_end_script(planner *p)
{
    neap_effects *effects = &p->plan->effects;
    if (p->script) {
        *effects = *neap_script_effects(p->script);
        note_deadline(p);
        neap_script_end(p->script);
    } else {
        *effects = (neap_effects){neap_json_object(p->arena), neap_json_array(p->arena),
                                  neap_json_array(p->arena), neap_json_array(p->arena), -1};
    }
    neap_members asked = {.object = effects->questions};
    while (p->questions->child) {
        cJSON *question = neap_json_detach(p->questions, p->questions->child);
        if (!neap_members_find(&asked, question->string))
            neap_members_note(&asked,
                              neap_json_add(p->arena, effects->questions, question->string, question));
    }
    neap_members_free(&asked);
    while (p->notices->child)
        neap_json_push(effects->events, neap_json_detach(p->notices, p->notices->child));
    if (effects->requeue_ms >= 0)
        neap_planner_requeue(p, effects->requeue_ms);
    effects->requeue_ms = p->requeue_ms;
    p->plan->reads = p->reader.reads;
}
