#include "declaration.h"

#include "schema.h"
#include "script/policy/versions.h"

#include <neap/text.h>

const cJSON *cli_spec_schema(const neap_policy *policy)
{
    return neap_json_at(policy->crd, "/spec/versions/0/schema/openAPIV3Schema/properties/spec");
}

static bool keeps_identity(cli_findings *findings, const neap_policy *old, const neap_policy *new)
{
    static const char *const fixed[][2] = {{"plural", "/spec/names/plural"}, {"scope", "/spec/scope"}};
    size_t before = findings->breaking;
    if (!neap_same(old->name, new->name))
        cli_found(findings, CLI_ABANDONS, "name: %s -> %s; a renamed policy owns none of the children",
                  old->name, new->name);
    if (!neap_policy_same_parents(old, new))
        cli_found(findings, CLI_ABANDONS, "parent: %s -> %s", old->parent_kind, new->parent_kind);
    else if (old->crd && new->crd)
        for (size_t i = 0; i < NEAP_COUNT(fixed); i++) {
            const char *was = neap_json_str(old->crd, fixed[i][1]),
                       *is = neap_json_str(new->crd, fixed[i][1]);
            if (!neap_same(was, is))
                cli_found(findings, CLI_REFUSES, "parent.%s: %s -> %s; an installed CRD cannot change that",
                          fixed[i][0], was, is);
        }
    return findings->breaking == before;
}

static const cJSON *find_version(const neap_policy *policy, const char *name)
{
    NEAP_JSON_EACH (version, neap_json_at(policy->crd, "/spec/versions"))
        if (neap_json_is(version, "/name", name))
            return version;
    return NULL;
}

static void compare_version(cli_findings *findings, const cJSON *old, const neap_policy *policy)
{
    const char *name = neap_json_str(old, "/name");
    const cJSON *new = find_version(policy, name);
    if (!new)
        cli_found(findings, CLI_REFUSES,
                  "version %s: stored parents may name it, so keep it in parent.versions, with served = "
                  "false if need be",
                  name);
    else if (neap_json_true(old, "/served") && !neap_json_true(new, "/served"))
        cli_found(findings, CLI_REFUSES, "version %s: it is no longer served, so files that use it fail",
                  name);
    else if (neap_json_true(old, "/storage") && !neap_json_true(new, "/storage"))
        cli_found(findings, CLI_NOTE,
                  "version %s: parents will be stored as %s; apply the CRD before the Policy", name,
                  neap_json_str(policy->crd, "/spec/versions/0/name"));
}

bool cli_compare_declarations(cli_findings *findings, const neap_policy *old, const neap_policy *new)
{
    if (!keeps_identity(findings, old, new))
        return false;
    if (new->parent_selector && !neap_same(old->parent_selector, new->parent_selector))
        cli_found(findings, CLI_ABANDONS, "parent.selector: only parents with the labels %s are served",
                  new->parent_selector);
    if (!old->crd != !new->crd)
        cli_found(findings, CLI_DROPS,
                  "parent.spec: it is %s, so neap will not find the records that it has kept",
                  new->crd ? "new" : "gone");
    if (!old->crd || !new->crd)
        return true;
    NEAP_JSON_EACH (version, neap_json_at(old->crd, "/spec/versions"))
        compare_version(findings, version, new);
    if (neap_json_at(old->crd, "/spec/versions/0/subresources/scale") &&
        !neap_json_at(new->crd, "/spec/versions/0/subresources/scale"))
        cli_found(findings, CLI_REFUSES, "parent.scale: it is gone, so kubectl scale and autoscalers fail");
    cli_compare_schemas(findings, cli_spec_schema(old), cli_spec_schema(new), "spec");
    return true;
}
