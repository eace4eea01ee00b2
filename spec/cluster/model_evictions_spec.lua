-- The model must answer an eviction as the real API server does. The real Pods run nowhere: the spec reports for them.
local cluster = require("spec.support.cluster")
local json = require("spec.support.json")
local kit = require("spec.support.kit")
local testing = require("neap.testing")

local ALWAYS, IF_HEALTHY = "AlwaysAllow", "IfHealthyBudget"

local function budget(least, policy)
  return { minAvailable = least, unhealthyPodEvictionPolicy = policy }
end

-- The states of the Pods, of which the first is evicted.
local CASES = {
  { "a ready Pod with one to spare", { "ready", "ready" }, { budget(1) }, 201 },
  { "a ready Pod under a closed budget", { "ready", "ready" }, { budget(2, ALWAYS) }, 429 },
  { "a ready Pod while another is unready", { "ready", "unready" }, { budget(1) }, 429 },
  { "an unready Pod while the budget is met", { "unready", "ready" }, { budget(1, IF_HEALTHY) }, 201 },
  { "an unready Pod under a closed budget", { "unready", "ready" }, { budget(2, IF_HEALTHY) }, 429 },
  { "the same with AlwaysAllow", { "unready", "ready" }, { budget(2, ALWAYS) }, 201 },
  { "a lone unready Pod under a budget of none", { "unready" }, { budget(0) }, 429 },
  { "a pending Pod under a closed budget", { "pending", "ready" }, { budget(2) }, 201 },
  { "a Pod under two open budgets", { "ready", "ready" }, { budget(0), budget(1) }, 500 },
}

local NOWHERE = { nodeSelector = { pool = "none" } }

local function budgets_of(specs)
  local objects = {}
  for index, spec in ipairs(specs) do
    objects[index] = kit.budget("b" .. index, spec)
  end
  return objects
end

local function modelled(states, specs)
  local steps = { { apply = kit.parent({}) }, { apply = budgets_of(specs) } }
  for index, state in ipairs(states) do
    table.insert(
      steps,
      { apply = kit.pod("p" .. index, state == "pending" and { nodeSelector = { pool = "x" } } or {}) }
    )
    steps[#steps + 1] = state == "unready" and { unready = "p" .. index } or nil
  end
  table.insert(steps, 1, { apply = kit.object("v1", "Node", "only") })
  table.insert(steps, { evict = "p1" })
  local refusal = testing.simulate({ policy = kit.policy, steps = steps }).steps[#steps].refused
  return refusal and tonumber(refusal:match("%((%d+)%)$")) or 201
end

local function real(states, specs)
  local ns, healthy = cluster.namespace(), 0
  for index, state in ipairs(states) do
    ns:apply(kit.pod("p" .. index, NOWHERE))
    if state ~= "pending" then
      local conditions = { { type = "Ready", status = state == "ready" and "True" or "False" } }
      ns:patch(
        "pod/p" .. index,
        { status = { phase = "Running", conditions = conditions } },
        "--subresource=status"
      )
    end
    healthy = healthy + (state == "ready" and 1 or 0)
  end
  for _, object in ipairs(budgets_of(specs)) do
    ns:apply(object)
    ns:await("pdb/" .. object.metadata.name, function(found)
      local status = found.status
      return status.observedGeneration and status.expectedPods == #states and status.currentHealthy == healthy
    end)
  end
  local path = ("/api/v1/namespaces/%s/pods/p1/eviction"):format(ns.name)
  local body = json.encode(kit.object("policy/v1", "Eviction", "p1"))
  local result = ns:run({ "create", "--raw", path, "-f", "-" }, { stdin = body })
  if result.status == 0 then
    return 201
  end
  return result.stderr:find("TooManyRequests") and 429
    or result.stderr:find("more than one PodDisruptionBudget") and 500
    or result.stderr
end

describe("the model and the API server agree on evicting", function()
  for _, case in ipairs(CASES) do
    local name, states, specs, status = table.unpack(case)
    it(name, function()
      assert.equal(status, real(states, specs))
      assert.equal(status, modelled(states, specs))
    end)
  end
end)
