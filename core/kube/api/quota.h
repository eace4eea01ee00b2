/* Telling a quota that is only full from one that an object can never fit. */
#ifndef NEAP_KUBE_API_QUOTA_H
#define NEAP_KUBE_API_QUOTA_H

#include <neap/transport.h>

/**
 * For a reply that is a NEAP_REFUSAL_QUOTA to the successor of `live`: whether the successor fits once `live`
 * is gone. False if the reply does not say enough to know.
 */
bool neap_quota_fits_in_place_of(const neap_reply *reply, const cJSON *live);

#endif
