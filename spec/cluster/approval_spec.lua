local PolicyObject = require("spec.support.policy_object")
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local fleet = require("spec.support.fleet")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

-- A new version recreates the ConfigMap, which is a disruption.
local RECREATES = [[
local desired = policy.components.config.desired
function policy.components.config.desired(ctx)
  local objects = desired(ctx)
  objects[1].neap.recreate = { "/data/version" }
  return objects
end]]

describe("a fleet whose Policy asks for approval", function()
  local ns, policy, controller, person

  local function command(arguments, stdin)
    return neap.run(
      process.argv(arguments, "-n", ns.name, "--kubeconfig", person.kubeconfig),
      { stdin = stdin or "" }
    )
  end

  local function annotate(key, value)
    cluster.admin:patch(policy.ref, { metadata = { annotations = { ["neap.dev/" .. key] = value } } })
  end

  local function await_reason(name, reason)
    wait.eventually(function()
      assert.equal(reason, ns:condition("unit/" .. name, "UpToDate").reason)
    end)
    return ns:get("unit/" .. name).status.neap.forecast
  end

  setup(function()
    fleet.install_crd()
    PolicyObject.install_crd()
    ns, person = cluster.namespace(), cluster.user()
    policy = PolicyObject.new(ns)
    local staging = { labels = { tier = "staging" } }
    ns:apply({ fleet.unit("a", staging), fleet.unit("b", staging), fleet.unit("c") })
    policy:set("one", { more = RECREATES })
    annotate("approval", "all")
    controller = policy:serve()
    policy:await({ ready = 3, updated = 3 })
  end)

  it("waits on its old revision with the new one's forecast, at rest", function()
    policy:set("two", { more = RECREATES })
    local id = await_reason("a", "AwaitingApproval").id
    await_reason("b", "AwaitingApproval")
    await_reason("c", "AwaitingApproval")
    policy:await({ ready = 3, updated = 0 })
    assert.equal(3, controller:metric("neap_parent_waiting", { reason = "AwaitingApproval" }))
    local mark = controller:settle(1)
    controller:kill()
    controller:start()
    controller:assert_no_writes(mark, 2)
    assert.equal(id, ns:get("unit/a").status.neap.forecast.id)
  end)

  it("is shown the forecast, and approves nothing without a yes or for another id", function()
    for _, answer in ipairs({ "n\n", "" }) do
      local result = command({ "approve", "unit/a" }, answer)
      assert.equal(1, result.status)
      cli.assert_contains(result.stdout, "recreate ConfigMap a", "Approve? [y/N]", "Nothing was approved")
    end
    assert.equal(1, command({ "approve", "unit/a", "--yes", "--forecast", "0123456789" }).status)
    assert.is_nil((ns:get("unit/a").metadata.annotations or {})["neap.dev/approved"])
  end)

  it("moves those that a selector approves", function()
    local result = command({ "approve", "units", "-l", "tier=staging" }, "y\n")
    assert.equal(0, result.status, result.stderr)
    cli.assert_contains(result.stdout, "/a", "/b", "Approve all 2?")
    policy:await({ ready = 3, updated = 2 })
    fleet.await_versions(ns, { one = 1, two = 2 })
    await_reason("a", "UpToDate")
    cli.assert_contains(command({ "approve", "unit/a" }).stdout, "nothing is to be disturbed")
  end)

  it("keeps an approved parent for the Policy's window, and lets it go with that", function()
    annotate("window", "Sun 25:00-26:00")
    await_reason("c", "InvalidWindow")
    assert.equal(0, command({ "approve", "unit/c", "--yes" }).status)
    ns:await("unit/c", function(unit)
      return unit.status.neap.forecast.approved
    end)
    assert.same({ one = 1, two = 2 }, fleet.versions(ns))
    annotate("window", json.null)
    fleet.await_versions(ns, { two = 3 })
  end)

  it("has a history that names the person, without a controller", function()
    await_reason("c", "UpToDate")
    controller:stop()
    cli.assert_contains(
      command({ "history", "unit/c" }).stdout,
      "recreate ConfigMap c",
      "approved by " .. person.name
    )
  end)
end)
