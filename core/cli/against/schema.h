/* Two schemas of one field: what the new one does to values that the old one admitted. */
#ifndef NEAP_CLI_AGAINST_SCHEMA_H
#define NEAP_CLI_AGAINST_SCHEMA_H

#include "findings.h"

/** `path` names the field: "spec". */
void cli_compare_schemas(cli_findings *findings, const cJSON *old, const cJSON *new, const char *path);

/** The least value that a schema asks for. A pattern, a CEL rule or the policy may still refuse it. */
cJSON *cli_schema_sample(const cJSON *schema, neap_arena *arena);

#endif
