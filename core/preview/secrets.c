#include "secrets.h"

#include "script/policy/pin.h"

#include <string.h>

static void learn_question(neap_masker *masker, const cJSON *question)
{
    static const char *const words[] = {"auth", "cookie", "key", "password", "secret", "token"};
    neap_mask_learn(masker, neap_json_str(question, "/exec/stdin"));
    neap_mask_learn(masker, neap_json_str(question, "/http/tls/key"));
    NEAP_JSON_EACH (header, neap_json_at(question, "/http/headers")) {
        const char *value = neap_json_str(header, "");
        for (size_t i = 0; value && i < NEAP_COUNT(words); i++)
            if (strcasestr(header->string, words[i]))
                neap_mask_learn(masker,
                                strrchr(value, ' ') ? strrchr(value, ' ') + 1 : value); /* less "Bearer " */
    }
}

static void learn_object(neap_masker *masker, const cJSON *object)
{
    neap_mask_learn_object(masker, object);
    neap_mask_public_names(masker, object);
}

neap_masker *preview_masker(const neap_preview *preview, neap_mask_style style, neap_arena *arena)
{
    neap_masker *masker = NEAP_NEW(arena, neap_masker, 1);
    *masker = (neap_masker){arena, style};
    for (size_t i = 0; i < preview->inputs->count; i++)
        learn_object(masker, preview->inputs->items[i].object);
    for (const preview_job *job = preview->jobs; job < preview->jobs + preview->job_count; job++) {
        NEAP_JSON_EACH (object, job->plan ? job->plan->desired : NULL)
            learn_object(masker, object);
        NEAP_JSON_EACH (question, job->questions)
            learn_question(masker, question);
    }
    for (size_t i = 0; i < preview->workspace->policy_count; i++)
        neap_policy_publish(preview->workspace->policies[i], masker);
    return masker;
}
