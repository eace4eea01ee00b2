--- The shipped policies, each with one gate, order or hook taken out.
local fs = require("spec.support.fs")
local process = require("spec.support.process")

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
policy.parent.validate = nil
for _, component in pairs(policy.components) do component.repair = nil end
function set.desired(ctx) validate(ctx) return desired(ctx) end
]]

-- Among all five tiers, 300 stories seldom have a bookie in trouble while another leaves.
local BOOKIES = "spec/support/bookies.yaml"

local BY_ID = "function hooks.order(_, outdated) return outdated end"

---@class spec.Mutant
---@field [1] string the policy
---@field [2] string what is missing
---@field [3] string code for an extension of the policy; or in a copy of it a file, in which
---@field [4]? string this text
---@field [5]? string becomes this
---@field parent? string in place of the policy's example

---@type spec.Mutant[]
mutants.ALL = {
  { "postgres", "repair under a refused spec", NO_REPAIR },
  { "postgres", "a budget that follows the gates", "hooks.guard = nil" },
  { "postgres", "can_spare", "hooks.can_spare = yes" },
  { "postgres", "can_disrupt", "hooks.can_disrupt = nil" },
  { "postgres", "the switchover", "hooks.before_disrupt = nil" },
  { "postgres", "the primary last", BY_ID },
  { "postgres", "an ordered start", "hooks.ordered = false" },
  { "postgres", "heal", "hooks.heal = nil" },
  { "postgres", "recall", "hooks.recall = nil" },
  { "postgres", "the gate data_survives", "gates.data_survives = open" },
  { "postgres", "the gate another_copy", "gates.another_copy = open" },
  { "postgres", "the system's word on an unready Pod", UNREADY_IS_DEAD },
  { "zookeeper", "repair under a refused spec", NO_REPAIR },
  { "zookeeper", "the system's word on an unready Pod", UNREADY_IS_DEAD },
  { "zookeeper", "a budget that follows the gates", "hooks.guard = nil" },
  { "zookeeper", "can_spare", "hooks.can_spare = yes" },
  { "zookeeper", "can_disrupt", "hooks.can_disrupt = nil" },
  { "zookeeper", "the leader last", BY_ID },
  { "zookeeper", "join", "hooks.join = nil" },
  { "zookeeper", "leave", "hooks.leave = nil" },
  { "zookeeper", "needed", "hooks.needed = nil" },
  { "zookeeper", "one replacement at a time", "gates.no_other_replacement, gates.none_missing = open, open" },
  { "kafka", "can_disrupt", "hooks.can_disrupt = nil" },
  { "kafka", "a budget that follows the gates", "hooks.guard = nil" },
  { "kafka", "can_spare", "hooks.can_spare = yes" },
  { "kafka", "can_leave", "hooks.can_leave = nil" },
  { "kafka", "victim", "hooks.victim = nil" },
  { "kafka", "forget", "hooks.forget = nil" },
  { "kafka", "observe", "hooks.observe = nil" },
  { "kafka", "order", "hooks.order = nil" },
  {
    "kafka",
    "care for the last replica in sync",
    "partitions.lua",
    "< math.min(minimum, #partition.replicas - 1)",
    "< minimum and #partition.replicas > minimum",
  },
  {
    "kafka",
    "the controllers' gate",
    "roll.lua",
    'if nodes.is(m, "controller") then\n    local enough',
    "if false then\n    local enough",
  },
  { "pulsar", "the bookies' leave", "hooks.leave = nil" },
  { "pulsar", "the bookies' can_disrupt", "hooks.can_disrupt = nil" },
  { "pulsar", "the bookies' can_spare", "hooks.can_spare = yes" },
  { "pulsar", "the bookies' can_leave", "hooks.can_leave = nil", parent = BOOKIES },
  { "pulsar", "the bookies' forget", "hooks.forget = nil", parent = BOOKIES },
  { "pulsar", "the brokers after the bookies", 'policy.components.broker.after = { "init-pulsar" }' },
  { "statefulset", "the gate others_serve", "gates.others_serve = open" },
  { "statefulset", "observe", "hooks.observe = nil" },
  { "statefulset", "the switchover", "hooks.before_disrupt = nil" },
  { "statefulset", "the primary last", BY_ID },
  {
    "per-node",
    "one node at a time",
    "deployment.lua",
    "maxSurge = 0, maxUnavailable = 1",
    "maxSurge = 0, maxUnavailable = 3",
  },
  { "per-node", "its anti-affinity", "deployment.lua", "    rules[REQUIRED],\n", "    {},\n" },
  { "per-node", "its budget", "policy.lua", "deployment.budget(ctx), ", "" },
  { "per-node", "a roll for new inputs", "deployment.lua", "inputs.hash(ctx)", '"none"' },
  { "per-node", "a check of the selector", "policy.lua", " or placement.nowhere(ctx)", "" },
  { "per-node", "evicting strays", "policy.lua", "placement.evict_stray(ctx)", "" },
}

---@param mutant spec.Mutant
---@param folder? string an empty one
---@return string path
function mutants.write(mutant, folder)
  local name, _, code, old, new = table.unpack(mutant)
  folder = folder or fs.tempdir()
  if not old then
    return fs.write(folder .. "/policy.lua", SOURCE:format(name, SETS[name], code))
  end
  assert(process.run({ "cp", "-r", ("policies/%s/."):format(name), folder }).status == 0)
  local text = fs.read(folder .. "/" .. code)
  local from, to = text:find(old, 1, true)
  assert(from, ("policies/%s/%s no longer has: %s"):format(name, code, old))
  fs.write(folder .. "/" .. code, text:sub(1, from - 1) .. new .. text:sub(to + 1))
  return folder
end

return mutants
