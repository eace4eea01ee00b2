/* The names that neap stores in a cluster. Changing one is a change of format: see docs/format.md. */
#ifndef NEAP_FORMAT_H
#define NEAP_FORMAT_H

#define NEAP_FORMAT_VERSION 1

#define NEAP_KEY_PREFIX "neap.dev/"
#define NEAP_MANAGER_PREFIX "neap/" /* then the policy's name */

/* Written on children. */
#define NEAP_LABEL_POLICY "neap.dev/policy"
#define NEAP_LABEL_PARENT "neap.dev/parent"
#define NEAP_ANNOTATION_IDENTITY "neap.dev/identity"
#define NEAP_ANNOTATION_COMPONENT "neap.dev/component"
#define NEAP_ANNOTATION_APPLIED "neap.dev/applied"
#define NEAP_ANNOTATION_RECREATE "neap.dev/recreate"
#define NEAP_ANNOTATION_PRUNE "neap.dev/prune"
#define NEAP_ANNOTATION_PROTECT "neap.dev/protect"
#define NEAP_ANNOTATION_FENCE "neap.dev/fence"
#define NEAP_ANNOTATION_HEARTBEAT "neap.dev/heartbeat"

/* Written on parents; the policy's name follows each. */
#define NEAP_RECORD_PREFIX "record.neap.dev/"
#define NEAP_FINALIZER_PREFIX "finalizer.neap.dev/"

/* Written on the ControllerRevisions that hold a Policy's revisions. */
#define NEAP_LABEL_INSTALLATION "neap.dev/installation"
#define NEAP_LABEL_POLICY_REVISION "neap.dev/policy-revision"

/* Set on parents by people. */
#define NEAP_ANNOTATION_PAUSED "neap.dev/paused"
#define NEAP_ANNOTATION_SKIP_FINALIZE "neap.dev/skip-finalize"
#define NEAP_ANNOTATION_CREATE_AGAIN "neap.dev/create-again"

/* Likewise, or on a Policy for all its parents. */
#define NEAP_ANNOTATION_WINDOW "neap.dev/window"
#define NEAP_ANNOTATION_APPROVAL "neap.dev/approval"
#define NEAP_ANNOTATION_APPROVED "neap.dev/approved"

/* Written on parents by `neap approve`: the forecast's id, a colon and a user's name. */
#define NEAP_ANNOTATION_APPROVED_BY "neap.dev/approved-by"

#endif
