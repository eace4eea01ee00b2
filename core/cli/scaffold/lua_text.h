/* The Lua that `neap new --from` writes. */
#ifndef NEAP_CLI_SCAFFOLD_LUA_TEXT_H
#define NEAP_CLI_SCAFFOLD_LUA_TEXT_H

#include "release.h"

/** policy.lua. `files` lists the paths of each component's manifests, by its name. */
const char *cli_release_policy(const cli_release *release, const cJSON *files);
/** spec/policy_spec.lua */
const char *cli_release_spec(const cli_release *release);

#endif
