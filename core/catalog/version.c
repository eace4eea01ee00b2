#include "version.h"

#include <neap/log.h>
#include <neap/text.h>

#include <stdlib.h>
#include <string.h>

#define MAIN_FILE "policy.lua"

enum {
    DEFAULT_PERCENT = 10
};

void neap_policy_version_free(policy_version *gone)
{
    if (!gone)
        return;
    neap_policy_free(gone->revision.policy);
    neap_arena_release(&gone->arena);
    free(gone);
}

static int compile(policy_version *into, const char *name, const cJSON *files, neap_error *err)
{
    neap_policy *policy = NULL;
    if (neap_policy_compile(&policy, files, name, err) < 0)
        return err->code;
    if (!neap_same(policy->name, name)) {
        neap_fail(err, NEAP_EINVALID, "the source names the policy \"%s\", so the Policy must have that name",
                  policy->name);
        neap_policy_free(policy);
        return NEAP_EINVALID;
    }
    into->revision.policy = policy;
    neap_revision_id(into->id, &into->revision);
    return NEAP_OK;
}

static int read_source(policy_version *into, const char *name, const cJSON *spec, neap_error *err)
{
    const cJSON *modules = neap_json_get(spec, "modules");
    if (neap_json_get(modules, MAIN_FILE))
        return neap_fail(err, NEAP_EINVALID, "spec.modules has " MAIN_FILE ", which belongs in spec.source");
    neap_arena scratch = NEAP_ARENA_INIT;
    cJSON *files = cJSON_IsObject(modules) ? neap_json_copy(&scratch, modules) : neap_json_object(&scratch);
    neap_json_set_str(&scratch, files, MAIN_FILE, neap_json_str(spec, "/source"));
    neap_policy_pin(files, &scratch);
    int rc = compile(into, name, files, err);
    neap_arena_release(&scratch);
    return rc;
}

static const cJSON *read_params(const cJSON *defaults, const cJSON *own, neap_arena *arena)
{
    cJSON *params = defaults ? neap_json_copy(arena, defaults) : neap_json_object(arena);
    NEAP_JSON_EACH (param, own)
        neap_json_set(arena, params, param->string, neap_json_copy(arena, param));
    return params;
}

static int read_limit(neap_rollout *out, const cJSON *limit, neap_error *err)
{
    int64_t number = limit ? neap_json_int(limit, "", -1) : DEFAULT_PERCENT;
    out->percent = !limit || cJSON_IsString(limit);
    if (limit && cJSON_IsString(limit)) {
        char *end = NULL;
        number = strtoll(limit->valuestring, &end, 10);
        if (end == limit->valuestring || !neap_same(end, "%") || number > 100)
            number = -1;
    }
    if (number < 1)
        return neap_fail(err, NEAP_EINVALID,
                         "spec.rollout.maxUnavailable must be a number from 1, or 1%% to 100%%");
    out->max_unavailable = (size_t)number;
    return NEAP_OK;
}

static int read_rollout(neap_rollout *out, const cJSON *rollout, neap_arena *arena, neap_error *err)
{
    const neap_selector *selector = NULL;
    const cJSON *canary = neap_json_get(rollout, "selector");
    if (canary && neap_selector_from_json(&selector, canary, arena, err) < 0)
        return neap_wrap(err, "spec.rollout.selector");
    out->selector = selector ? neap_selector_text(selector) : NULL;
    return read_limit(out, neap_json_get(rollout, "maxUnavailable"), err);
}

policy_draft neap_policy_draft_read(const char *name, const cJSON *spec, const cJSON *params)
{
    neap_error err = NEAP_ERROR_INIT;
    policy_draft draft = {neap_alloc(sizeof *draft.version)};
    neap_arena *arena = &draft.version->arena;
    draft.version->revision.params = read_params(params, neap_json_get(spec, "params"), arena);
    if (read_rollout(&draft.rollout, neap_json_get(spec, "rollout"), arena, &err) == NEAP_OK &&
        read_source(draft.version, name, spec, &err) == NEAP_OK)
        return draft;
    draft.fault = neap_arena_strdup(arena, err.message);
    neap_log(NEAP_LOG_ERROR, "cannot load the Policy; the last good revision, if any, keeps serving",
             "policy", name, "error", err.message, NULL);
    return draft;
}

policy_version *neap_policy_version_restore(const char *name, const cJSON *data, const policy_version *draft)
{
    neap_error err = NEAP_ERROR_INIT;
    policy_version *stored = neap_alloc(sizeof *stored);
    const cJSON *files = neap_json_get(data, "files"), *params = neap_json_get(data, "params");
    stored->revision.params = neap_json_copy(&stored->arena, params);
    neap_policy *drafted = draft ? draft->revision.policy : NULL;
    if (drafted && neap_json_equal(files, drafted->files)) {
        stored->revision.policy = neap_policy_retain(drafted);
        neap_revision_id(stored->id, &stored->revision);
    } else if (compile(stored, name, files, &err) < 0) {
        neap_log(NEAP_LOG_ERROR, "cannot load a stored revision", "policy", name, "error", err.message, NULL);
    }
    return stored;
}
