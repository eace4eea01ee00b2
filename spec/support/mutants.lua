--- The shipped policies, each with one gate, order or hook taken out.
local fs = require("spec.support.fs")

local mutants = {}

mutants.PARENTS = {
  postgres = "examples/postgres/cluster.yaml",
  zookeeper = "examples/zookeeper/cluster.yaml",
  kafka = "examples/kafka/cluster.yaml",
  pulsar = "examples/pulsar/cluster.yaml",
  statefulset = "examples/statefulset/statefulset.yaml",
  ["per-node"] = "examples/per-node/service.yaml",
}

local SETS =
  { postgres = "postgres", zookeeper = "zookeeper", kafka = "nodes", pulsar = "bookie", statefulset = "pods" }

-- `follow` is called again, since a set whose gates were replaced would also drop its guard.
local SOURCE = [[
local policy = require("neap.policies.%s")
local set = policy.components[%q]
local hooks, gates = set.hooks, require("neap.members.gates")
local function yes() return true end
local function open() return nil end
%s
if hooks.followed and hooks.guard then
  require("neap.members").disruption.follow(set)
end
return policy
]]

local UNREADY_IS_DEAD = [[
local condition, live = require("neap.members.condition"), require("neap.members.live")
local broken = condition.broken
function condition.broken(m) return broken(m) or not live.ready(m.pod) end
]]

local NO_REPAIR = [[
local validate, desired = policy.parent.validate, set.desired
policy.parent.validate, set.repair = nil, nil
function set.desired(ctx) validate(ctx) return desired(ctx) end
]]

---@type { [1]: string, [2]: string, [3]: string }[] the policy, what is missing, and the change
mutants.ALL = {
  { "postgres", "repair under a refused spec", NO_REPAIR },
  { "postgres", "a budget that follows the gates", "hooks.guard = nil" },
  { "postgres", "can_spare", "hooks.can_spare = yes" },
  { "postgres", "any gate of its own", "hooks.can_disrupt, hooks.before_disrupt = nil, nil" },
  { "postgres", "the switchover", "hooks.before_disrupt = nil" },
  { "zookeeper", "the system's word on an unready Pod", UNREADY_IS_DEAD },
  { "zookeeper", "a budget that follows the gates", "hooks.guard = nil" },
  { "zookeeper", "can_spare", "hooks.can_spare = yes" },
  { "zookeeper", "can_disrupt", "hooks.can_disrupt = nil" },
  { "zookeeper", "join", "hooks.join = nil" },
  { "zookeeper", "leave", "hooks.leave, hooks.forget = nil, nil" },
  { "zookeeper", "one replacement at a time", "gates.no_other_replacement, gates.none_missing = open, open" },
  { "kafka", "can_disrupt", "hooks.can_disrupt = nil" },
  { "kafka", "a budget that follows the gates", "hooks.guard = nil" },
  { "kafka", "can_spare", "hooks.can_spare = yes" },
  { "pulsar", "the bookies' leave", "hooks.leave, hooks.forget = nil, nil" },
  { "statefulset", "the gate others_serve", "gates.others_serve = open" },
}

---@param mutant { [1]: string, [2]: string, [3]: string }
---@return string
function mutants.source(mutant)
  return SOURCE:format(mutant[1], SETS[mutant[1]], mutant[3])
end

---@param mutant { [1]: string, [2]: string, [3]: string }
---@return string path
function mutants.write(mutant)
  return fs.tempfile("policy.lua", mutants.source(mutant))
end

return mutants
