/* How the time has entered into what a script did. */
#ifndef NEAP_SCRIPT_POLICY_DEADLINE_H
#define NEAP_SCRIPT_POLICY_DEADLINE_H

#include <neap/health.h>
#include <neap/script.h>

/** The first time that it waits for, in ms since 1970, or INT64_MAX. 0 if it used the clock or chance. */
int64_t neap_script_deadline(const neap_script *script);
/** Whether one of the scripts judges the object, and so may read the clock. */
bool neap_health_scripts_cover(const neap_health_scripts *scripts, const cJSON *object, neap_arena *arena);

#endif
