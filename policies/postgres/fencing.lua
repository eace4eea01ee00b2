-- Patroni on a dead node cannot correct its Pod's labels, and others go by them.
local neap = require("neap")
local store = require("store")

---@param ctx neap.Context
---@param pod neap.Object
---@param label string
---@param reason string
local function unlabel(ctx, pod, label, reason)
  local metadata = { uid = pod.metadata.uid, labels = { [label] = neap.null } }
  ctx:act({
    key = ("unlabel/%s/%s"):format(pod.metadata.uid, label),
    reason = reason,
    patch = { kind = "v1/Pod", name = pod.metadata.name, body = { metadata = metadata } },
  })
end

---@param ctx neap.Context
---@param set neap.Set
return function(ctx, set)
  -- When its node returns, the old primary is ready before it has seen that it lost the lock.
  for _, m in ipairs(set.primary and set.members or {}) do
    if
      m.condition == "stranded"
      and not m.primary
      and m.pod.metadata.labels[store.ROLE_LABEL] == "master"
    then
      unlabel(ctx, m.pod, store.ROLE_LABEL, "it is no longer the primary")
    end
  end
  -- The primary would keep WAL for it, and would need its answer to outlast the API server.
  for _, m in pairs(set.remains) do
    if m.pod and m.pod.metadata.labels[store.SCOPE_LABEL] then
      unlabel(ctx, m.pod, store.SCOPE_LABEL, "it has left the cluster")
    end
  end
end
