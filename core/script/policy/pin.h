/* A policy's whole text, with the built-in modules that it uses. */
#ifndef NEAP_SCRIPT_POLICY_PIN_H
#define NEAP_SCRIPT_POLICY_PIN_H

#include "base/mask.h"

#include <neap/policy.h>

/** Tells the masker that all of its Lua is public. Its other files may hold Secrets. */
void neap_policy_publish(const neap_policy *policy, neap_masker *masker);

#endif
