/* The values of `kind` in a failed probe's answer, {error, kind}. */
#ifndef NEAP_KUBE_API_FAILURE_H
#define NEAP_KUBE_API_FAILURE_H

#define NEAP_PROBE_TIMEOUT "timeout"
#define NEAP_PROBE_REFUSED "refused"         /* nothing listens on the port */
#define NEAP_PROBE_UNREACHABLE "unreachable" /* the Pod, its node or the API server */
#define NEAP_PROBE_FORBIDDEN "forbidden"     /* neap lacks a right, so this says nothing of the Pod */
#define NEAP_PROBE_INVALID "invalid"         /* it cannot be sent as it is */
#define NEAP_PROBE_FAILED "failed"

#endif
