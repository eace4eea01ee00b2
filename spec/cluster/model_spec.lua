-- The same scenarios on the model and on the real API server must lead to the same writes and the same objects.
local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local json = require("spec.support.json")
local kit = require("spec.support.kit")
local testing = require("neap.testing")
local wait = require("spec.support.wait")

local DELETE = "delete %ss/%s"
local REQUESTS = { prune = DELETE, recreate = DELETE, delete = DELETE, evict = "create %ss/eviction/%s" }
local BOOKKEEPING = { modelkits = true, controllerrevisions = true, events = true }

local function modelled_writes(run, step)
  local writes = {}
  for _, entry in ipairs(run:events({ actor = "neap", step = step })) do
    if not entry.error then
      local request = REQUESTS[entry.verb] or "patch %ss/%s"
      table.insert(writes, request:format(entry.kind:lower(), entry.name))
    end
  end
  return writes
end

local function real_writes(neap, mark)
  local writes = {}
  for _, write in ipairs(neap:writes(mark)) do
    if write.code < 300 and not BOOKKEEPING[write.resource:match("^%l+")] then
      table.insert(writes, ("%s %s/%s"):format(write.verb, write.resource, write.name))
    end
  end
  return writes
end

local function perform(ns, step)
  if step.apply then
    ns:apply(step.apply)
  elseif step.patch then
    ns:patch(step.target, step.patch)
  else
    ns:delete(step.delete, "--cascade=" .. (step.cascade or "background"))
  end
end

-- What both servers store alike: the real one adds many more defaults.
local function essence(object)
  local spec = object and object.spec or {}
  local container = spec.template and spec.template.spec.containers[1] or {}
  return object
    and {
      data = object.kind == "ConfigMap" and object.data or nil,
      labels = object.metadata.labels and object.metadata.labels.team,
      owned = object.metadata.ownerReferences ~= nil,
      generation = object.kind == "StatefulSet" and object.metadata.generation or nil,
      replicas = spec.replicas,
      image = spec.containers and spec.containers[1].image,
      ports = spec.ports and #spec.ports,
      node_port = spec.ports and spec.ports[1].nodePort ~= nil,
      env = container.env,
      args = container.args,
    }
end

local function agree(steps, objects)
  local ns = cluster.namespace()
  local run = testing.simulate({ policy = kit.policy, namespace = ns.name, steps = steps })
  local neap = controller.start({ kit.policy, namespace = ns })
  local total = 0
  for index, step in ipairs(steps) do
    local mark, expected = audit.mark(), modelled_writes(run, index)
    perform(ns, step)
    wait.eventually(function()
      return #real_writes(neap, mark) >= #expected
    end, nil, ("the writes of step %d: %s"):format(index, table.concat(expected, ", ")))
    neap:settle()
    assert.same(expected, real_writes(neap, mark), ("step %d\n%s"):format(index, run:text()))
    total = total + #expected
  end
  assert.is_true(total > 0)
  for _, id in ipairs(objects) do
    wait.eventually(function()
      assert.same(essence(run:get(id)), essence(ns:get(id)), id)
      return true
    end)
  end
end

local function set(container, spec, directives)
  spec = spec or {}
  spec.replicas, spec.template = 0, kit.template("s", "app:1", container)
  return kit.workload("StatefulSet", "s", "app:1", spec, directives)
end

describe("the model and the API server agree on", function()
  setup(function()
    cluster.install_crds(kit.policy)
  end)

  it("creating in order, updating, dropping a field and pruning", function()
    local secret = kit.object("v1", "Secret", "s", { stringData = { a = "1" } })
    agree({
      {
        apply = kit.parent(
          { kit.config("a", { x = "1", y = "2" }), secret },
          { kit.config("b", { x = "1" }) }
        ),
      },
      { apply = kit.parent({ kit.config("a", { x = "3" }), secret }, { kit.config("b", { x = "2" }) }) },
      { apply = kit.parent({ kit.config("a", { x = "3" }) }, { kit.config("c", { x = "2" }) }) },
    }, { "ConfigMap/a", "ConfigMap/b", "ConfigMap/c", "Secret/s" })
  end)

  it("who owns a field after others have written", function()
    agree({
      { apply = kit.parent({ kit.config("a", { x = "1", y = "2" }) }) },
      { target = "ConfigMap/a", patch = { data = { x = "edited" } } },
      { target = "ConfigMap/a", patch = { data = { y = json.null } } },
      {
        target = "ConfigMap/a",
        patch = { data = { z = "theirs" }, metadata = { labels = { team = "ops" } } },
      },
      { apply = kit.config("a", { y = "2" }) },
      { apply = kit.parent({ kit.config("a", { w = "1" }) }) },
    }, { "ConfigMap/a" })
  end)

  it("keyed lists, atomic lists and generations", function()
    local a, b = { name = "A", value = "1" }, { name = "B", value = "2" }
    agree({
      {
        apply = kit.parent({
          set({ env = { a, b }, args = { "x", "y" }, ports = { { containerPort = 80 } } }),
        }),
      },
      { apply = kit.parent({ set({ env = { b }, args = { "y" } }) }) },
      { target = "StatefulSet/s", patch = { spec = { template = kit.template("s", "app:2") } } },
      { target = "StatefulSet/s", patch = { spec = { minReadySeconds = 1 } } },
    }, { "StatefulSet/s" })
  end)

  it("allocated ports", function()
    local two = { { name = "a", port = 80 }, { name = "b", port = 81 } }
    agree({
      { apply = kit.parent({ kit.service("a", { type = "NodePort", ports = two }), kit.service("b") }) },
      { apply = kit.parent({ kit.service("a", { type = "NodePort" }), kit.service("b", { ports = two }) }) },
      { delete = "Service/b" },
    }, { "Service/a", "Service/b" })
  end)

  it("immutable fields, with and without `recreate`", function()
    agree({
      { apply = kit.parent({ set(nil, { serviceName = "one" }) }) },
      { apply = kit.parent({ set(nil, { serviceName = "two" }) }), expect = { ready = false } },
      { apply = kit.parent({ set(nil, { serviceName = "two" }, { recreate = { "/spec/serviceName" } }) }) },
    }, { "StatefulSet/s" })
  end)

  it("evicting a Pod, and starting its successor", function()
    local function pod(image)
      local fields = { spec = kit.template("p", image).spec, neap = { update = "manual", ready = true } }
      return { apply = kit.parent({ kit.object("v1", "Pod", "p", fields) }) }
    end
    agree({ pod("app:1"), pod("app:2") }, { "Pod/p" })
  end)

  it("not evicting a Pod whose successor is invalid", function()
    local function pod(image, container, expect)
      local fields =
        { spec = kit.template("p", image, container).spec, neap = { update = "manual", ready = true } }
      return { apply = kit.parent({ kit.object("v1", "Pod", "p", fields) }), expect = expect }
    end
    local mounts = { volumeMounts = { { name = "nothing", mountPath = "/data" } } }
    agree({ pod("app:1"), pod("app:2", mounts, { ready = false }) }, { "Pod/p" })
  end)

  it("an object that is in the way, and adopting it", function()
    agree({
      { apply = kit.config("a", { x = "old", y = "theirs" }) },
      { apply = kit.parent({ kit.config("a", { x = "new" }) }), expect = { ready = false } },
      { apply = kit.parent({ kit.config("a", { x = "new" }, { adopt = true }) }) },
    }, { "ConfigMap/a" })
  end)

  it("teardown in reverse, which leaves what is kept", function()
    local first = { kit.config("a", { x = "1" }), kit.config("kept", { x = "1" }, { prune = "keep" }) }
    agree({
      { apply = kit.parent(first, { kit.config("b", { x = "1" }) }) },
      { delete = "ModelKit/kit" },
    }, { "ModelKit/kit", "ConfigMap/a", "ConfigMap/b", "ConfigMap/kept" })
  end)
end)

describe("simulate --live", function()
  it("starts from the cluster, shows only what the change does, and writes nothing", function()
    cluster.install_crds(kit.policy)
    local ns = cluster.namespace()
    local running = controller.start({ kit.policy, namespace = ns })
    local same = kit.service("same", { type = "NodePort" })
    ns:apply(kit.parent({ kit.config("a", { x = "1" }), same }, { kit.config("b", { x = "1" }) }))
    ns:await_condition("modelkit/kit", "Ready")
    running:stop()
    local stranger = kit.config("stranger", { x = "1" })
    stranger.metadata.labels = { ["neap.dev/policy"] = "modelkit", ["neap.dev/parent"] = "another" }
    cluster.namespace():apply(stranger)

    local user, mark = cluster.user({ admin = true }), audit.mark()
    local function simulate(objects)
      local args = { "--live", "--kubeconfig", user.kubeconfig }
      return testing.simulate({ policy = kit.policy, namespace = ns.name, objects = objects, args = args })
    end
    assert.same({}, modelled_writes(simulate({}), 1))
    local run = simulate({ kit.parent({ kit.config("a", { x = "2" }), same }) })
    assert.same({ "patch configmaps/a", "delete configmaps/b" }, modelled_writes(run, 1))
    assert.same(ns:get("service/same").spec.ports, run:get("Service/same").spec.ports)
    for _, object in ipairs(run.objects) do
      assert.not_equal("stranger", object.metadata.name)
    end
    assert.is_true(#audit.requests(user, mark) > 0)
    assert.same({}, audit.writes(user, mark))
  end)
end)
