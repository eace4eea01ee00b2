/* What is kept of a ctx.memory that cannot be stored whole. */
#ifndef NEAP_SCRIPT_POLICY_MEMORY_H
#define NEAP_SCRIPT_POLICY_MEMORY_H

#include <neap/script.h>

/**
 * The stored memory, with the present value of each entry that is of modest size. So one entry that has
 * outgrown the limit does not make a member set forget what it has just done.
 */
cJSON *neap_script_salvage_memory(neap_script *script, const cJSON *stored);

#endif
