-- The labels and annotations of a member set. They are a stored format: see docs/members.md.
return {
  POD = "v1/Pod",
  CLAIM = "v1/PersistentVolumeClaim",
  STORED = "apps/v1/ControllerRevision",
  BUDGET = "policy/v1/PodDisruptionBudget",
  NODE = "v1/Node",
  SERVICE = "v1/Service",

  -- Labels.
  SET = "neap.dev/set",
  MEMBER = "neap.dev/member",
  SERVES = "neap.dev/serves",

  -- Annotations.
  ENTRY = "neap.dev/entry",
  REVISION = "neap.dev/revision",
  PHASE = "neap.dev/phase",
  ROLE = "neap.dev/role",
  TERM = "neap.dev/term",
  CLAIMS = "neap.dev/claims",
  SIZE = "neap.dev/size",
  CLASS = "neap.dev/class",
  RETIRED = "neap.dev/retired",
  IMPROVEMENTS = "neap.dev/improvements",
  REACHES = "neap.dev/reaches",
  ENDPOINT = "neap.dev/endpoint",

  -- The core's annotations.
  PROTECT = "neap.dev/protect",
  COMPONENT = "neap.dev/component",

  -- Annotations that people set.
  RESTART = "neap.dev/restart",
  REPLACE = "neap.dev/replace",
  CREATE_AGAIN = "neap.dev/create-again",

  -- The revision of a Pod that neap did not make. It equals no hash, so such a Pod is outdated.
  ADOPTED = "adopted",
}
