/* Starting the policy's script, and taking what it asked for when it ends. */
#include "planner.h"

#include "script/policy/deadline.h"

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
    return neap_script_begin(&p->script, pass->policy, input, err);
}

void neap_planner_end_script(planner *p)
{
    neap_effects *effects = &p->plan->effects;
    if (p->script) {
        *effects = *neap_script_effects(p->script);
        if (neap_script_deadline(p->script) < p->basis.steady_until_ms)
            p->basis.steady_until_ms = neap_script_deadline(p->script);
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
