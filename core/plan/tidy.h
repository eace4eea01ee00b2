/* Objects as people compare them. */
#ifndef NEAP_PLAN_TIDY_H
#define NEAP_PLAN_TIDY_H

#include <neap/json.h>

/** Takes out the server's metadata and neap's bookkeeping, and sorts the keys. Returns `object`, or NULL. */
cJSON *neap_object_tidy(cJSON *object);

#endif
