-- Each tier as a component: a member set that waits for its turn.
local neap = require("neap")
local members = require("neap.members")
local ensemble = require("neap.policies.zookeeper.ensemble")
local bookies = require("bookies")
local decommission = require("decommission")
local jobs = require("jobs")
local names = require("names")
local pod = require("pod")
local rollout = require("neap.pki.rollout")
local servers = require("servers")
local stages = require("security.stages")
local turns = require("turns")

local tiers = {}

---@param tier pulsar.Tier
---@param component neap.Component
---@return neap.Component
local function guarded(tier, component)
  return members.disruption.follow(turns.take(component), function(ctx)
    return pod.spec(ctx, tier).disruption
  end)
end

---@return neap.Component
function tiers.zookeeper()
  return guarded(
    "zookeeper",
    ensemble.component({
      name = function(ctx)
        return names.set(ctx, "zookeeper")
      end,
      spec = function(ctx)
        local spec = pod.spec(ctx, "zookeeper")
        table.insert(spec.jvmOptions, 1, pod.JUTE_BUFFER)
        return spec
      end,
      features = function(ctx)
        local stage = stages.now(ctx).tls
        local tls = stage > 0 and { stage = stage, plaintext = stage < rollout.ONLY } or nil
        return { tls = tls, monitoring = ctx.spec.monitoring ~= nil }
      end,
      field = "spec.zookeeper",
      validated = true,
    })
  )
end

---@param tier pulsar.Tier
---@param after string[]
---@param more? table Further options of the member set.
---@return neap.Component
local function server_set(tier, after, more)
  return members.component(neap.merge({
    after = after,
    owns = { "v1/Service" },
    adopt = false, -- another installation's bookies have other names in their cookies
    name = function(ctx)
      return names.set(ctx, tier)
    end,
    size = function(ctx)
      return ctx.spec[tier].replicas
    end,
    member = function(ctx, m, set)
      return servers.blueprint(ctx, tier, m, set)
    end,
    shared = function(ctx, set)
      return servers.services(ctx, tier, set)
    end,
    observe = (tier == "bookie" or tier == "broker") and function(ctx, set)
      return servers.observe(ctx, tier, set)
    end or nil,
    successors = true,
  }, more))
end

---A tier that keeps no data. Its budget only counts Pods, so it has no guard.
---@param tier pulsar.Tier
---@param after string[]
---@param more? table Further options of the member set.
---@return neap.Component
function tiers.servers(tier, after, more)
  local component = guarded(tier, server_set(tier, after, more))
  component.hooks.guard = nil
  return component
end

---@param after string[]
---@return neap.Component
function tiers.autorecovery(after)
  return tiers.servers("autoRecovery", after, {
    available = function()
      return true -- no client needs it
    end,
  })
end

---@param after string[]
---@return neap.Component
function tiers.bookies(after)
  local component = server_set("bookie", after, {
    owns = { "v1/Service", jobs.KIND },
    rbac = { { apiGroups = { "" }, resources = { "pods/exec" }, verbs = { "get", "create" } } },
    shared = function(ctx, set)
      local objects = servers.services(ctx, "bookie", set)
      for _, job in ipairs(decommission.jobs(ctx, set)) do
        table.insert(objects, job)
      end
      return objects
    end,
    order = bookies.order,
    can_disrupt = bookies.can_disrupt,
    can_spare = bookies.can_spare,
    available = bookies.available,
    interval = 15,
    can_leave = decommission.can_leave,
    leave = decommission.leave,
    needed = function()
      return true
    end,
    forget = decommission.forget,
  })
  return guarded("bookie", component)
end

return tiers
