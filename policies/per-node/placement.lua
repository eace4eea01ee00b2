-- Which nodes should have a Pod. Kubernetes looks at a node's labels only when it places a Pod, so one whose node
-- stops matching is a stray that stays, unless it is made to go.
local neap = require("neap")

local placement = { LABEL = "per-node.neap.dev/name" }

local COST, LOWEST = "controller.kubernetes.io/pod-deletion-cost", "-2147483647"

---The same in every revision.
---@param ctx neap.Context
---@return table<string, string>
function placement.labels(ctx)
  return { [placement.LABEL] = ctx.name }
end

-- There may be thousands of nodes and Pods, so a pass reads them once, and only these fields.
local NODE_FIELDS = { "/metadata/labels" }
local TROUBLE_FIELDS = { "/spec/unschedulable", "/status/conditions" }
local POD_FIELDS = {
  "/metadata/uid",
  "/metadata/deletionTimestamp",
  "/metadata/annotations/" .. COST:gsub("/", "~1"),
  "/spec/nodeName",
  "/spec/nodeSelector",
  "/status/phase",
}

---@type { nodes?: neap.Object[], pods?: neap.Object[], matching?: table, all?: table }
local read = {}

---Cordoned and unready ones too: their trouble should show as a missing Pod, not as a smaller service.
---@param ctx neap.Context
---@param fields? string[] By default, all.
---@return neap.Object[]
function placement.nodes(ctx, fields)
  return ctx:list("v1/Node", { selector = { matchLabels = ctx.spec.nodeSelector }, fields = fields })
end

---@param ctx neap.Context
---@return neap.Object[]
local function labelled_nodes(ctx)
  read.nodes = read.nodes or placement.nodes(ctx, NODE_FIELDS)
  return read.nodes
end

---@param ctx neap.Context
---@return integer
function placement.count(ctx)
  return #labelled_nodes(ctx)
end

---@param node neap.Object
---@return string?
local function trouble_of(node)
  for _, condition in ipairs((node.status or {}).conditions or {}) do
    if condition.type == "Ready" and condition.status ~= "True" then
      return "is not ready; bring it back or delete it"
    end
  end
  return (node.spec or {}).unschedulable and "is cordoned; uncordon or delete it" or nil
end

---The first node that may lack its Pod by its own fault. The budget keeps the other Pods meanwhile.
---@param ctx neap.Context
---@return string?
function placement.trouble(ctx)
  for _, node in ipairs(placement.nodes(ctx, TROUBLE_FIELDS)) do
    local trouble = trouble_of(node)
    if trouble then
      return ("the node %s %s"):format(node.metadata.name, trouble)
    end
  end
  return nil
end

---A new selector that matches nothing is more likely a slip than a wish to stop every Pod.
---@param ctx neap.Context
---@return string?
function placement.nowhere(ctx)
  local live = ctx:get("apps/v1/Deployment", ctx.name)
  local changed = live
    and neap.hash(live.spec.template.spec.nodeSelector or {}) ~= neap.hash(ctx.spec.nodeSelector)
  return changed and placement.count(ctx) == 0 and "no node matches the new spec.nodeSelector" or nil
end

---@param ctx neap.Context
---@return neap.Object[]
local function pods(ctx)
  local selector = ("%s=%s,pod-template-hash"):format(placement.LABEL, ctx.name)
  read.pods = read.pods or ctx:list("v1/Pod", { selector = selector, fields = POD_FIELDS })
  return read.pods
end

---@param nodes neap.Object[]
---@return table<string, table<string, string>>
local function labels_by_name(nodes)
  local labels = {}
  for _, node in ipairs(nodes) do
    labels[node.metadata.name] = node.metadata.labels or {}
  end
  return labels
end

---The other nodes are read only if one has a Pod, so that their changes otherwise cause no pass.
---@param ctx neap.Context
---@param name string
---@return table<string, string>? labels Nil if there is no such node.
local function labels_of(ctx, name)
  read.matching = read.matching or labels_by_name(labelled_nodes(ctx))
  if read.matching[name] then
    return read.matching[name]
  end
  read.all = read.all or labels_by_name(ctx:list("v1/Node", { fields = NODE_FIELDS }))
  return read.all[name]
end

---By the Pod's own selector: a new one in the spec is the rollout's business.
---@param ctx neap.Context
---@param pod neap.Object
---@return boolean
local function is_stray(ctx, pod)
  local labels = pod.spec.nodeName and labels_of(ctx, pod.spec.nodeName)
  for key, value in pairs(labels and pod.spec.nodeSelector or {}) do
    if labels and labels[key] ~= value then
      return true
    end
  end
  return false
end

---Before the count falls, tells the ReplicaSet which Pods to remove.
---@param ctx neap.Context
function placement.mark_strays(ctx)
  for _, pod in ipairs(pods(ctx)) do
    local stray, marked = is_stray(ctx, pod), (pod.metadata.annotations or {})[COST] == LOWEST
    if stray ~= marked and not pod.metadata.deletionTimestamp then
      local name = pod.metadata.name
      local reason = stray and "its node no longer matches" or "its node matches again"
      local body = { metadata = { annotations = { [COST] = stray and LOWEST or neap.null } } }
      ctx:act({
        key = ("mark/%s/%s"):format(pod.metadata.uid, stray),
        reason = reason,
        patch = { kind = "v1/Pod", name = name, body = body },
      })
      ctx:wait(("marking %s: %s"):format(name, reason))
    end
  end
end

---Evicts a stray that outlasts the change of count, as when a label moves from one node to another.
---@param ctx neap.Context
function placement.evict_stray(ctx)
  local live, all, stray = ctx:get("apps/v1/Deployment", ctx.name), pods(ctx), nil
  local running = 0
  for _, pod in ipairs(all) do
    local phase = (pod.status or {}).phase
    if phase ~= "Failed" and phase ~= "Succeeded" then
      running = running + 1
      stray = stray or is_stray(ctx, pod) and pod or nil
    end
  end
  if not stray then
    return
  end
  local reason = ("the node %s no longer matches"):format(stray.spec.nodeName)
  local count = placement.count(ctx)
  if live and live.spec.replicas == count and running == count and not stray.metadata.deletionTimestamp then
    ctx:act({ key = "evict/" .. stray.metadata.uid, reason = reason, evict = stray })
  end
  ctx:wait(("stopping %s: %s"):format(stray.metadata.name, reason))
end

return placement
