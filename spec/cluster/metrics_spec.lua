local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

describe("the metrics of member sets", function()
  local REPORTS = [[
    policy.components.config.desired = function(ctx)
      local sick = ctx.spec.pinned == "sick"
      ctx:report({
        { name = "a", condition = "serving", primary = not sick, draining = sick },
        { name = "b", condition = sick and "stranded" or "serving" },
      }, { budget = sick and "closed" or "open" })
      ctx:condition({ type = "Available", status = not sick, reason = sick and "NoPrimary" or "Serving" })
      ctx:gauge("sickness", sick and 0.5 or 0)
      if sick then
        ctx:condition({ type = "Degraded", status = true, reason = "MemberStranded" })
        ctx:wait("for b")
      end
      return {}
    end
  ]]

  it("count members, primaries and closed budgets, and name a parent only while it is in trouble", function()
    fleet.install_crd()
    local ns = cluster.namespace()
    ns:apply({ fleet.unit("well"), fleet.unit("sick", { spec = { pinned = "sick" } }) })
    local policy = fs.tempfile("unit.lua", fleet.source("unit", "one", REPORTS))
    local neap = controller.start({ policy, namespace = ns })
    local parent = ns.name .. "/sick"
    local function await(expected)
      wait.eventually(function()
        assert.same(expected, {
          serving = neap:metric("neap_members", { condition = "serving" }),
          stranded = neap:metric("neap_members", { condition = "stranded" }),
          primaries = neap:metric("neap_primaries"),
          draining = neap:metric("neap_members_draining"),
          closed = neap:metric("neap_budgets_closed"),
          waits = neap:metric("neap_longest_wait_seconds") > 0,
          degraded = neap:metric("neap_parent_degraded", { parent = parent, reason = "MemberStranded" }),
          down = neap:metric("neap_parent_unavailable", { parent = parent, reason = "NoPrimary" }),
        })
      end)
    end
    wait.eventually(function()
      assert.equal(0.5, neap:metric("neap_app_sickness", { parent = parent }))
    end)
    process.output({ "promtool", "check", "metrics" }, { stdin = neap:get("/metrics").body })
    await({
      serving = 3,
      stranded = 1,
      primaries = 1,
      draining = 1,
      closed = 1,
      waits = true,
      degraded = 1,
      down = 1,
    })
    process.output({ "promtool", "check", "metrics" }, { stdin = neap:get("/metrics").body })

    ns:apply(fleet.unit("sick"))
    await({ serving = 4, stranded = 0, primaries = 2, draining = 0, closed = 0, waits = false })
  end)
end)

describe("the controller's endpoints and log", function()
  local ns, neap

  setup(function()
    fleet.install_crd()
    ns = cluster.namespace()
    fleet.create(ns, 2)
    ns:apply(fleet.unit("waits", { spec = { pinned = "bad" } }))
    local policy = fs.tempfile("unit.lua", fleet.source("unit", "one"))
    neap = controller.start({
      policy,
      "--leader-elect",
      "--lease-namespace=" .. ns.name,
      "--log-format=json",
      namespace = ns,
    })
    ns:await_condition("unit/waits", "Ready", "False")
    wait.eventually(function()
      assert.equal(2, neap:metric("neap_parents_ready", { policy = "unit" }))
    end)
  end)

  it("count passes, steps, waits and requests", function()
    neap:settle(1)
    assert.equal(3, neap:metric("neap_parents"))
    assert.equal(3, neap:metric("neap_steps_total", { verb = "create" }))
    assert.equal(0, neap:metric("neap_disruptions_total"))
    assert.is_true(neap:metric("neap_waits_total", { component = "config" }) >= 1)
    local passes = neap:metric("controller_runtime_reconcile_total", { controller = "unit" })
    assert.is_true(passes >= 6)
    assert.equal(passes, neap:metric("controller_runtime_reconcile_time_seconds_bucket", { le = "+Inf" }))
    assert.equal(passes, neap:metric("neap_script_time_seconds_count"))
    assert.equal(3, neap:metric("rest_client_requests_total", { method = "PATCH", code = "201" }))
  end)

  it("satisfy promtool, and have every series that the alerts name and the guide lists", function()
    local text = neap:get("/metrics").body
    process.output({ "promtool", "check", "metrics" }, { stdin = text })
    local declared = {}
    for name in text:gmatch("# TYPE (%S+)") do
      declared[name] = true
      assert.matches("`" .. name .. "`", fs.read("docs/operations.md"), 1, true)
    end
    for name in fs.read("deploy/alerts.yaml"):gmatch("%l+_[%l_]+") do
      local gauge = ('ctx:gauge("%s"'):format(name:match("^neap_app_(.*)") or "")
      assert.is_true(declared[name] or process.run({ "grep", "-rqF", gauge, "policies" }).status == 0, name)
    end
  end)

  it("answer other paths with 404, and log JSON", function()
    assert.equal(200, neap:get("/healthz").status)
    assert.equal(404, neap:get("/other").status)
    for line in neap:log():gmatch("[^\n]+") do
      assert.is_string(json.decode(line).level)
    end
    assert.equal("unit", json.decode(neap:await_log("serving")).policy)
  end)
end)
