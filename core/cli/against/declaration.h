/* What two policies say about their parents, compared without any parent. */
#ifndef NEAP_CLI_AGAINST_DECLARATION_H
#define NEAP_CLI_AGAINST_DECLARATION_H

#include "findings.h"

#include <neap/policy.h>

/** The schema of the parents' `spec`, or NULL if the policy does not define their kind. */
const cJSON *cli_spec_schema(const neap_policy *policy);

/** False if `new` takes over none of the parents of `old`. */
bool cli_compare_declarations(cli_findings *findings, const neap_policy *old, const neap_policy *new);

#endif
