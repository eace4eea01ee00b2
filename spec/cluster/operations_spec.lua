local chores = require("spec.support.chores")
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local neap = require("spec.support.neap")
local permitted = require("spec.support.permitted")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

describe("operations on a real API server", function()
  local ns, user, running

  local function argv(...)
    return process.argv(neap.path, "do", "chore/home", { ... }, "-n", ns.name, "--kubeconfig", ns.kubeconfig)
  end

  local function await_phase(name, phase)
    return ns:await("operations.neap.dev/" .. name, function(operation)
      return operation.status.phase == phase
    end)
  end

  setup(function()
    cluster.install_crds(chores.POLICY)
    ns, user = cluster.namespace(), permitted(chores.POLICY)
    running = controller.start({ chores.POLICY, namespace = ns, user = user })
    ns:apply(chores.parent({}))
    ns:await_condition("chore/home", "Ready", "True")
  end)

  it("neap do exits by the outcome", function()
    cli.assert_contains(process.output(argv()), "echo\n", "wipe\n")
    cli.assert_contains(process.output(argv("echo", "text=ab", "times=2")), "Succeeded: abab", "times: 2")
    local failed, unknown = process.run(argv("echo", "text=a", "times=0")), process.run(argv("ecco"))
    assert.same({ 1, 2 }, { failed.status, unknown.status })
    cli.assert_contains(failed.stdout, "Failed: args.times")
    cli.assert_contains(unknown.stderr, 'no operation "ecco"')
  end)

  it("one written by hand cannot be edited, and is destructive only with its parent's uid", function()
    local uid = ns:get("configmap/home").metadata.uid
    ns:apply(chores.request("replayed", "wipe"))
    cli.assert_contains(await_phase("replayed", "Failed").status.message, "spec.parent.uid")
    local edit =
      ns:run({ "patch", "operations.neap.dev/replayed", "--type=merge", "-p", '{"spec":{"name":"tally"}}' })
    cli.assert_contains(edit.stderr, "immutable")
    assert.equal(uid, ns:get("configmap/home").metadata.uid)
  end)

  it("one outlasts its controller, and takes its scratch objects along when it is cancelled", function()
    ns:apply(chores.request("long", "slow"))
    local started = await_phase("long", "Running").status.startedAt
    ns:await("pvc/home-scratch")
    running:kill()
    running:start()
    cli.assert_contains(process.output(argv("tally")), "run: 1")
    assert.equal(started, await_phase("long", "Running").status.startedAt)
    ns:delete("operations.neap.dev/long")
    ns:await_gone("pvc/home-scratch")
  end)

  it("a schedule makes one Operation for a slot that passes while no controller runs #long", function()
    local function scheduled()
      local found = {}
      for _, operation in ipairs(ns:list("operations.neap.dev")) do
        found[#found + 1] = operation.spec.schedule and operation or nil
      end
      return found
    end
    local slot = os.time() // 60 * 60 + 120
    ns:patch("chore/home", { spec = { cron = os.date("!%M %H * * *", slot) } })
    ns:await("chore/home", function(parent)
      return parent.status.neap.operations.schedules.often.next == os.date("!%FT%TZ", slot)
    end)
    running:kill()
    wait.eventually(function()
      return os.time() > slot
    end, 130, "the slot")
    running:start()
    wait.eventually(function()
      assert.equal("Succeeded", scheduled()[1].status.phase)
    end)
    running:kill()
    running:start()
    running:settle()
    assert.equal(1, #scheduled())
  end)

  it("a controller whose role is from before operations serves on, and takes them once it may", function()
    local role = cluster.admin:get("clusterrole/" .. user.name)
    local older = {}
    for _, rule in ipairs(role.rules) do
      older[#older + 1] = rule.apiGroups[1] ~= "neap.dev" and rule or nil
    end
    running:stop()
    cluster.admin:patch("clusterrole/" .. user.name, { rules = older })
    ns:delete("configmap/home")
    running:start()
    ns:await("configmap/home")
    ns:await("chore/home", function(parent)
      return parent.status.neap.operations.unavailable
    end)
    ns:await_condition("chore/home", "Ready", "True")
    local status = { "status", "chore/home", "-n", ns.name, "--kubeconfig", ns.kubeconfig }
    cli.assert_contains(neap.run(status).stdout, "No operation can run")

    cluster.admin:patch("clusterrole/" .. user.name, { rules = role.rules })
    cli.assert_contains(process.output(argv("echo", "text=again")), "Succeeded: again")
  end)
end)
