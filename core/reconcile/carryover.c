#include "carryover.h"

#include "base/breaker.h"

#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

void neap_carryover_check_uid(neap_carryover *carryover, const char *uid)
{
    if (neap_mix(0, uid) == carryover->uid)
        return;
    carryover->uid = neap_mix(0, uid);
    carryover->fence = (neap_fence){0};
    carryover->anchored = false;
    neap_actions_retain(&carryover->actions, NULL);
}

const cJSON *neap_carryover_taken(const neap_carryover *carryover, neap_arena *arena)
{
    const char *text = carryover->taken;
    cJSON *taken = NULL;
    return text && neap_json_parse(&taken, text, strlen(text), arena, NULL) == NEAP_OK ? taken : NULL;
}

void neap_carryover_add_taken(neap_carryover *carryover, const neap_step *step)
{
    neap_arena arena = NEAP_ARENA_INIT;
    cJSON *taken = neap_json_array(&arena), *target = neap_json_object(&arena);
    neap_json_set_str(&arena, target, "kind", step->kind->id);
    neap_json_set_str(&arena, target, "namespace", step->ns);
    neap_json_set_str(&arena, target, "name", step->name);
    NEAP_JSON_EACH (known, neap_carryover_taken(carryover, &arena))
        if (!neap_json_equal(known, target))
            neap_json_push(taken, neap_json_copy(&arena, known));
    neap_json_push(taken, target);
    free(carryover->taken);
    carryover->taken = neap_strdup(neap_json_text(&arena, taken, NEAP_JSON_COMPACT));
    neap_arena_release(&arena);
}

void neap_carryover_clear_taken(neap_carryover *carryover)
{
    free(carryover->taken);
    carryover->taken = NULL;
}

void neap_carryover_release(neap_carryover *carryover)
{
    neap_actions_retain(&carryover->actions, NULL);
    neap_carryover_clear_taken(carryover);
    neap_memo_clear(&carryover->memo);
}
