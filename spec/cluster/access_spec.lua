local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local puppet = require("spec.support.puppet")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

local function await_degraded(ns, ref, reason, text)
  wait.eventually(function()
    local degraded = ns:condition(ref, "Degraded")
    assert.equal(reason, degraded.reason)
    assert.matches(text, degraded.message)
  end)
end

describe("a kind that the cluster lacks", function()
  local ns, group

  local function definition()
    local schema = { openAPIV3Schema = { type = "object" } }
    return puppet.object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "gadgets." .. group, {
      spec = {
        group = group,
        scope = "Namespaced",
        names = { kind = "Gadget", plural = "gadgets" },
        versions = { { name = "v1", served = true, storage = true, schema = schema } },
      },
    })
  end

  local function gadget(name)
    return puppet.object(group .. "/v1", "Gadget", name, {})
  end

  local function serve(kind)
    local policy = puppet.policy({ owns = { kind, group .. "/v1/Gadget" }, components = puppet.ORDERED })
    cluster.install_crds(puppet.policy())
    return controller.start({ policy, namespace = ns })
  end

  before_each(function()
    ns, group = cluster.namespace(), cluster.unique("g") .. ".spec.neap.dev"
    local ref = "crd/gadgets." .. group
    scope.defer(function()
      cluster.admin:delete(ref, "--ignore-not-found")
    end)
  end)

  it("hurts only the parents that need it, also after a restart, and they name it", function()
    cluster.admin:apply(definition())
    local neap = serve("v1/ConfigMap")
    for _, name in ipairs({ "needs", "leaves" }) do
      ns:apply(puppet.parent(name, { first = { objects = { gadget(name), puppet.config(name) } } }))
      ns:await_condition("puppet/" .. name, "Ready")
    end

    cluster.admin:kubectl("delete", "crd/gadgets." .. group)
    await_degraded(ns, "puppet/needs", "KindMissing", "Gadget needs")
    ns:delete("puppet/leaves")
    ns:await_gone("puppet/leaves")

    neap:restart()
    ns:apply(puppet.parent("plain", { first = { objects = { puppet.config("plain") } } }))
    ns:await_condition("puppet/plain", "Ready")
    await_degraded(ns, "puppet/needs", "KindMissing", "Gadget needs")

    cluster.admin:apply(definition())
    ns:await_condition("puppet/needs", "Ready")
    -- Kubernetes 1.29 may take a create while it deletes the definition, and collects that object only now.
    wait.eventually(function()
      assert.same({ "needs" }, ns:names("gadgets." .. group))
    end, 300)
  end)

  it("may be one that the policy defines, beside its objects", function()
    local neap = serve("apiextensions.k8s.io/v1/CustomResourceDefinition")
    assert.equal(1, neap:metric("neap_policy_synced"))
    local parents = ns:watch("puppets")
    ns:apply(puppet.parent("a", { first = { objects = { gadget("one"), definition() } } }))
    ns:await_condition("puppet/a", "Ready")
    assert.same({ "one" }, ns:names("gadgets." .. group))
    for _, event in ipairs(parents:events()) do
      for _, condition in ipairs((event.object.status or {}).conditions or {}) do
        assert.not_equal("KindMissing", condition.reason)
      end
    end

    ns:delete("puppet/a")
    ns:await_gone("puppet/a")
    cluster.admin:await_gone("crd/gadgets." .. group)
  end)
end)

describe("a right that the controller lacks", function()
  local ns, user

  local function grant(...)
    local rules = {
      { apiGroups = { "" }, resources = { "configmaps", "events", ... }, verbs = { "*" } },
      {
        apiGroups = { "apps", "specs.neap.dev", "fleet.spec.neap.dev" },
        resources = { "*" },
        verbs = { "*" },
      },
    }
    ns:apply(puppet.object("rbac.authorization.k8s.io/v1", "Role", "neap", { rules = rules }))
  end

  before_each(function()
    ns, user = cluster.namespace(), cluster.user({ admin = false })
    ns:kubectl("create", "rolebinding", "neap", "--role=neap", "--user=" .. user.name)
  end)

  it("to list a kind hurts only the parents that need it, and they name it", function()
    local policy = puppet.policy({ owns = { "v1/ConfigMap", "v1/Secret" } })
    cluster.install_crds(policy)
    grant()
    controller.start({ policy, namespace = ns, user = user })
    ns:apply(puppet.parent("needs", { puppet.object("v1", "Secret", "needs", {}) }))
    ns:apply(puppet.parent("plain", { puppet.config("plain") }))
    ns:await_condition("puppet/plain", "Ready")
    await_degraded(ns, "puppet/needs", "Forbidden", "secrets")

    grant("secrets")
    ns:await_condition("puppet/needs", "Ready")
  end)

  for verb, right in pairs({ exec = "pods/exec", http = "pods/proxy" }) do
    it(("to %s is named, and never makes a Pod look dead"):format(right), function()
      local evicts_the_silent = [[
        policy.rbac = { { apiGroups = { "" }, resources = { "pods/eviction" }, verbs = { "create" } } }
        policy.reads = { "v1/Pod" }
        policy.components.config.desired = function(ctx)
          local pod = ctx:get("v1/Pod", "db")
          local request = ctx.params.verb == "exec" and { command = { "true" } } or { port = 80 }
          request.pod = "db"
          if pod and not ctx[ctx.params.verb](ctx, request) then
            ctx:act({ key = "dead", reason = "it does not answer", evict = pod, repair = true })
          end
          return {}
        end
      ]]
      fleet.install_crd()
      grant("pods", "pods/eviction")
      ns:create(puppet.object("v1", "Pod", "db", { spec = puppet.pod_spec() }))
      local policy = fs.tempfile("unit.lua", fleet.source("unit", "1", evicts_the_silent))
      local neap = controller.start({ policy, namespace = ns, user = user, params = { verb = verb } })
      ns:apply(fleet.unit("a"))
      await_degraded(ns, "unit/a", "Forbidden", right)
      assert.truthy(ns:get("pod/db"))
      assert.equal(0, neap:metric("neap_disruptions_total"))

      -- No node runs the Pod, so with the right the probe still fails, and now that is about the Pod.
      grant("pods", "pods/eviction", right)
      ns:patch("unit/a", { spec = { pinned = "again" } })
      ns:await_gone("pod/db")
    end)
  end

  it("for an optional probe is only its answer, and holds nothing", function()
    local asks = [[
      policy.rbac = { { apiGroups = { "" }, resources = { "pods/eviction" }, verbs = { "create" } } }
      policy.reads = { "v1/Pod" }
      policy.components.config.desired = function(ctx)
        local pod = ctx:get("v1/Pod", "db")
        if pod and select(3, ctx:exec({ pod = pod, command = { "true" }, optional = true })) == "forbidden" then
          ctx:act({ key = "go", reason = "it was not asked", evict = pod })
        end
        return {}
      end
    ]]
    fleet.install_crd()
    grant("pods", "pods/eviction")
    ns:create(puppet.object("v1", "Pod", "db", { spec = puppet.pod_spec() }))
    controller.start({ fs.tempfile("unit.lua", fleet.source("unit", "1", asks)), namespace = ns, user = user })
    ns:apply(fleet.unit("a"))
    ns:await_gone("pod/db")
  end)

  it("for an action is named", function()
    local policy = puppet.policy({ owns = { "v1/Pod" } })
    cluster.install_crds(policy)
    grant("pods")
    controller.start({ policy, namespace = ns, user = user })
    local acts = { { key = "reload", reason = "it is told to", exec = { pod = "db", command = { "true" } } } }
    ns:apply(puppet.parent("a", { main = { objects = { puppet.pod("db") }, acts = acts } }))
    await_degraded(ns, "puppet/a", "Forbidden", "pods/exec")
  end)
end)
