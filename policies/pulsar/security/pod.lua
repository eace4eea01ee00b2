-- What TLS and tokens add to the Pods.
local neap = require("neap")
local names = require("names")
local pki = require("neap.pki")
local rollout = require("neap.pki.rollout")
local stages = require("security.stages")
local zookeeper = require("neap.policies.zookeeper.tls")

local pod = {}

---@param container string
---@param volume string
---@param secret string
---@param folder string
---@return table
local function mounting(container, volume, secret, folder)
  return {
    spec = {
      containers = {
        { name = container, volumeMounts = { { name = volume, mountPath = folder, readOnly = true } } },
      },
      volumes = { { name = volume, secret = { secretName = secret, defaultMode = tonumber("640", 8) } } },
    },
  }
end

---@param ctx neap.Context
---@return string[]
function pod.jvm_options(ctx)
  return stages.now(ctx).tls >= rollout.USE and zookeeper.client_options() or {}
end

---@param ctx neap.Context
---@return table? pod What it adds to a Job's.
function pod.of_job(ctx)
  return stages.now(ctx).tls >= rollout.USE and mounting("job", "tls", ctx.name .. "-jobs-tls", names.TLS)
    or nil
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@param m neap.Member
---@param set neap.Set
---@param blueprint neap.Blueprint
---@return neap.Blueprint
function pod.secure(ctx, tier, m, set, blueprint)
  local now, has_clients = stages.now(ctx), tier == "broker" or tier == "proxy"
  if now.tls == 0 then
    return blueprint
  end
  local tokens = has_clients and now.tokens or 0
  local annotations =
    neap.merge(rollout.annotations(now.tls, has_clients and now.plaintext), stages.tokens:annotations(tokens))
  blueprint.pod = neap.merge(
    blueprint.pod,
    { metadata = { annotations = annotations } },
    tokens > 0 and mounting(tier, "tokens", ctx.name .. "-tokens", names.TOKENS) or nil
  )
  local own = pki.names(ctx, { set.name, names.host(set, m) })
  return pki.mount(ctx, m, blueprint, { folder = names.TLS, names = own, combined = true })
end

return pod
