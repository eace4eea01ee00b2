-- A broker's rack is a label of its node. A Pod cannot read that, so neap copies it to an annotation of the Pod.
local nodes = require("nodes")

local rack = { LABEL = "kafka.neap.dev/rack-label" }

local ANNOTATION = "kafka.neap.dev/rack"

---@param ctx neap.Context
---@param name string? A node's.
---@return string?
local function label_of(ctx, name)
  local node = name and ctx:get("v1/Node", name)
  local value = node and (node.metadata.labels or {})[ctx.spec.rack]
  return value ~= "" and value or nil
end

---@param ctx neap.Context
---@return table pod What it adds to a broker's.
function rack.pod(ctx)
  local field = { fieldPath = ("metadata.annotations['%s']"):format(ANNOTATION) }
  local mount = { name = "rack", mountPath = "/etc/kafka/node", readOnly = true }
  return {
    metadata = { annotations = { [rack.LABEL] = ctx.spec.rack } },
    spec = {
      containers = { { name = "kafka", volumeMounts = { mount } } },
      volumes = { { name = "rack", downwardAPI = { items = { { path = "rack", fieldRef = field } } } } },
    },
  }
end

---A broker that serves is not stopped for a label that its node lacks.
---@param ctx neap.Context
---@param m neap.Member
function rack.check(ctx, m)
  local runs_with = ((m.pod or {}).metadata or {}).annotations or {}
  if m.node and m.healthy and runs_with[rack.LABEL] ~= ctx.spec.rack and not label_of(ctx, m.node) then
    ctx:refuse(
      ("spec.rack: the node %s of %s has no label %s, or neap may not read Nodes"):format(
        m.node,
        m.name,
        ctx.spec.rack
      )
    )
  end
end

---@param ctx neap.Context
---@param set neap.Set
function rack.annotate(ctx, set)
  for _, m in ipairs(nodes.with_role(set, "broker")) do
    local annotations = m.pod and m.pod.metadata.annotations or {}
    local label = m.pod and m.pod.spec.nodeName and not annotations[ANNOTATION] and annotations[rack.LABEL]
    local node = label and ctx:get("v1/Node", m.node)
    local value = node and (node.metadata.labels or {})[label] or ""
    if value ~= "" then
      local metadata = { uid = m.pod.metadata.uid, annotations = { [ANNOTATION] = value } }
      ctx:act({
        key = "rack/" .. metadata.uid,
        reason = ("its node is in the rack %s"):format(value),
        patch = { kind = "v1/Pod", name = m.name, body = { metadata = metadata } },
      })
    elseif label and not m.stranded_since then
      local way = node and "label the node, or correct spec.rack" or "let neap read Nodes"
      set:raise(
        "RackUnknown",
        "the label %s of the node %s, which runs %s, is unknown; %s",
        label,
        m.node,
        m.name,
        way
      )
    end
  end
end

return rack
