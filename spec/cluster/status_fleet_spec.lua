local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

-- A Unit's `pinned` is its members' conditions; the first one is the primary, and a "!" makes one outdated.
local REPORTS = [[
  policy.components.config.desired = function(ctx)
    local members = {}
    for condition, mark in ctx.spec.pinned:gmatch("(%l+)(!?)") do
      local name, serves = ctx.name .. "-" .. #members, condition == "serving"
      table.insert(members, { name = name, condition = condition, healthy = serves, current = mark == "" })
      if not serves then
        ctx:wait(name .. " to serve")
      end
    end
    members[1].role = "primary"
    ctx:report(members)
    return {}
  end
]]

describe("neap status, of a fleet,", function()
  local ns, other, label

  local function arguments(...)
    return { "status", "--kubeconfig", cluster.admin.kubeconfig, ... }
  end

  local function set(where, name, members)
    where:apply(fleet.unit(name, { spec = { pinned = members }, labels = { fleet = ns.name } }))
  end

  local function await_output(watch, ...)
    local parts = { ... }
    wait.eventually(function()
      cli.assert_contains(watch:stdout():gsub(" +", " "), table.unpack(parts))
    end)
  end

  setup(function()
    fleet.install_crd()
    ns, other = cluster.namespace(), cluster.namespace()
    label = "-lfleet=" .. ns.name
    local guest = cli.policy(
      'owns = { "apps/v1/ControllerRevision" },',
      [[ctx:report({ { name = "m", healthy = true } })
      return { { apiVersion = "apps/v1", kind = "ControllerRevision", metadata = { name = "r" },
        revision = 1, data = {} } }]]
    )
    controller.start({ fs.tempfile("unit.lua", fleet.source("unit", "one", REPORTS)), guest, namespace = ns })
    local host, plain = cli.sample("host"), cli.sample("plain")
    host.metadata.labels.fleet, plain.metadata.labels = ns.name, { fleet = ns.name }
    ns:apply({ host, plain })
    set(ns, "calm", "serving serving")
    set(ns, "busy", "serving! starting serving!")
    set(other, "unseen", "serving")
    ns:await_condition("unit/calm", "Ready")
    ns:await_condition("unit/busy", "Ready", "False")
    ns:await("configmap/host", function(map)
      return map.metadata.annotations and ns:get("controllerrevision/r")
    end)
  end)

  it("has a row for each parent, of any kind and in any namespace", function()
    local text = neap.output(arguments("-A", label)):gsub(" +", " ")
    cli.assert_contains(
      text,
      "NAMESPACE PARENT HEALTH MEMBERS PRIMARY RESTARTS WAITING FOR\n",
      ns.name .. " configmap/host Healthy 1/1 - 0 -\n",
      ns.name .. " unit/busy Progressing 2/3 busy-0 2 busy-1 to serve\n",
      ns.name .. " unit/calm Healthy 2/2 calm-0 0 -\n"
    )
    cli.assert_contains(text, other.name .. " unit/unseen Progressing - - 0 ")
    cli.assert_lacks(text, "plain")
    assert.equal(3, #neap.json(arguments("-n", ns.name)).items)
  end)

  it("shows someone with few rights what it can, and says what it cannot", function()
    local user = cluster.user({ admin = false })
    local as_user = arguments("-n", ns.name, "--kubeconfig", user.kubeconfig)
    cli.assert_fails(as_user, "looking for the kinds of parents", "403")
    ns:kubectl("create", "role", "few", "--verb=list", "--resource=configmaps,controllerrevisions")
    ns:kubectl("create", "rolebinding", "few", "--role=few", "--user", user.name)
    wait.eventually(function()
      local result = neap.run(as_user)
      cli.assert_contains(result.stdout, "configmap/host")
      cli.assert_contains(result.stderr, "may not list customresourcedefinitions")
    end)
  end)

  it("follows a rollout in lanes, in rows and as JSON, until the parent is gone or it is stopped", function()
    local function start(...)
      return process.start(process.argv(neap.path, arguments("--watch", ...)))
    end
    local lanes, rows = start("unit/calm", "-n", ns.name), start("-A", label)
    local lines = start("unit/calm", "-n", ns.name, "-o", "json")
    await_output(lanes, "calm: Healthy", "calm-0 calm-1\n", "★ ● Healthy\n")
    await_output(rows, "unit/calm Healthy ★● calm-0 0 -")
    await_output(lines, "\n")
    for _, step in ipairs({
      { "serving! serving!", "☆ ◐ 2 members are outdated\n", "☆◐ calm-0 2 -" },
      {
        "serving! terminating!",
        "☆ ▽ calm-1 is terminating, outdated\n",
        "☆▽ calm-0 2 calm-1 to serve",
      },
      {
        "serving! serving starting",
        "☆ ● ○ calm-2 is starting\n",
        "☆●○ calm-0 1 calm-2 to serve",
      },
    }) do
      set(ns, "calm", step[1])
      await_output(lanes, step[2])
      await_output(rows, step[3])
    end
    ns:delete("unit/calm")
    cli.assert_contains(lanes:wait().stdout, "calm-0 calm-1 calm-2\n", "calm is gone\n")
    cli.assert_lacks(lanes:stdout(), "busy")
    assert.is_true(json.decode(lines:wait().stdout:match("([^\n]+)\n$")).gone)
    await_output(rows, "unit/calm Gone")
    assert.same({ 0, 0 }, { lanes.status, rows:stop().status })
    cli.assert_fails(arguments("unit/calm", "-n", ns.name, "--watch"), "404")
  end)
end)
