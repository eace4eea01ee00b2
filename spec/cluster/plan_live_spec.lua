local audit = require("spec.support.audit")
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

local WEB = "examples/web"
local RULED = [[
local rules = {
  { rule = "self % 2 == 1", message = "must be odd" },
  { rule = "self >= oldSelf", message = "cannot shrink" },
}
local spec = { properties = { size = { type = "integer", ["x-kubernetes-validations"] = rules } } }
return {
  name = "ruled",
  parent = { apiVersion = "specs.neap.dev/v1", kind = "Ruled", spec = spec },
  components = { main = { desired = function() return {} end } },
}]]

describe("plan --live", function()
  local ns, admin

  local function arguments(user, policy, ...)
    return { "plan", policy, "--live", "-n", ns.name, "--kubeconfig", user.kubeconfig, ... }
  end

  local function edited(from, to)
    local source, count = fs.read(WEB .. "/policy.lua"):gsub(from, to)
    assert.equal(1, count)
    return fs.tempfile("policy.lua", source)
  end

  local function reader(resources)
    local user = cluster.user({ admin = false })
    ns:kubectl("create", "role", user.name, "--verb=get,list", "--resource=" .. resources)
    ns:kubectl("create", "rolebinding", user.name, "--role=" .. user.name, "--user=" .. user.name)
    require("spec.support.wait").eventually(function()
      return ns:as(user):list("webs")
    end)
    return user
  end

  setup(function()
    cluster.install_crds(WEB)
    ns, admin = cluster.namespace(), cluster.user()
    local neap_run = controller.start({ WEB, namespace = ns })
    ns:apply({ cli.web("a"), cli.web("b", { image = "nginx", replicas = 3 }) })
    ns:await("deployment/a")
    ns:await("deployment/b")
    neap_run:settle()
    neap_run:stop()
  end)

  it("finds nothing to do after the controller", function()
    local output = neap.output(arguments(admin, WEB, "--exit-code"))
    cli.assert_contains(output, "Waiting in server: Deployment a", "No changes.", "0 of 2 parents changed")
  end)

  it("gives the blast radius of an edited policy, checked by the server, and writes nothing", function()
    local policy = edited(
      "service%(ctx%), deployment%(ctx%)",
      'neap.merge(deployment(ctx), { spec = { template = { spec = { hostname = "h" } } } })'
    )
    local version = ns:get("deployment/a").metadata.generation
    local plan = neap.json(arguments(admin, policy))
    assert.same({ "update Deployment/a", "update Deployment/b" }, {
      cli.steps(plan)[1],
      cli.steps(plan)[3],
    })
    local summary = plan.summary
    assert.same(
      { 2, 5, 2, 2 },
      { summary.changed, summary.podsRestarted, summary.objectsDeleted, summary.accepted }
    )
    assert.same({}, audit.writes(admin))
    assert.equal(version, ns:get("deployment/a").metadata.generation)
  end)

  it("counts no restart for a template that the server finds unchanged", function()
    local policy =
      edited('name = "web",\n    image', 'name = "web", terminationMessagePolicy = "File",\n    image')
    local summary = neap.json(arguments(admin, policy)).summary
    assert.same({ 2, 0 }, { summary.steps, summary.podsRestarted })
  end)

  it("plans the parents of -f in place of the live ones", function()
    local file = cli.file({ cli.web("b", { image = "caddy", replicas = 3 }), cli.web("new") })
    local plan = neap.json(arguments(admin, WEB, "-f", file))
    assert.same({
      "update Deployment/b",
      "create ConfigMap/new",
      "create Service/new (held)",
      "create Deployment/new (held)",
    }, cli.steps(plan))
    assert.same({ 2, 3, 4 }, { plan.summary.parents, plan.summary.podsRestarted, plan.summary.accepted })
    assert.is_nil(ns:get("configmap/new"))
  end)

  it("reports what the server would reject, unless told not to ask", function()
    local policy = edited("containerPort = ctx.spec.port", "containerPort = 70000")
    local result = neap.run(arguments(admin, policy))
    assert.equal(2, result.status)
    cli.assert_contains(result.stdout, "the API server rejects this", "2 rejected")
    cli.assert_contains(result.stderr, ("Web %s/a"):format(ns.name), "containerPort", "70000")

    local mark = audit.mark()
    neap.output(arguments(admin, policy, "--no-dry-run"))
    for _, request in ipairs(audit.requests(admin, mark)) do
      assert.is_true(request.verb == "list" or request.resource == "policies", request.uri)
    end
  end)

  it("has the server check a parent from a file, new or edited, against its CEL rules", function()
    local policy = fs.tempfile("policy.lua", RULED)
    local function ruled(name, size)
      local metadata = { name = name }
      return { apiVersion = "specs.neap.dev/v1", kind = "Ruled", metadata = metadata, spec = { size = size } }
    end
    cluster.install_crds(policy)
    ns:apply(ruled("old", 3))
    for name, rule in pairs({ new = "must be odd", old = "cannot shrink" }) do
      local file = cli.file({ ruled(name, name == "new" and 2 or 1) })
      local result = neap.run(arguments(admin, policy, "-f", file))
      assert.equal(2, result.status)
      cli.assert_contains(result.stdout, "rejects this parent", "1 rejected")
      cli.assert_contains(result.stderr, rule)

      local plan = neap.json(arguments(admin, policy, "-f", cli.file({ ruled(name, 5) })))
      assert.same({ result = "accepted" }, plan.parents[1].dryRun)
    end
    assert.is_nil(ns:get("ruled/new"))
    assert.equal(3, ns:get("ruled/old").spec.size)
  end)

  it("checks the successor of an object that it would recreate, and deletes nothing", function()
    local function recreating(port)
      local change =
        '{ neap = { recreate = { "/spec/ports" } }, spec = { ports = { { name = "http", port = %d } } } }'
      return edited("{ service%(ctx%),", ("{ neap.merge(service(ctx), %s),"):format(change:format(port)))
    end
    local uid = ns:get("service/a").metadata.uid
    local plan = neap.json(arguments(admin, recreating(81)))
    assert.same(
      { "recreate", "accepted" },
      { plan.parents[1].steps[1].verb, plan.parents[1].steps[1].dryRun.result }
    )
    cli.assert_contains(
      neap.run(arguments(admin, recreating(70000))).stderr,
      "cannot replace Service a",
      "70000"
    )
    assert.equal(uid, ns:get("service/a").metadata.uid)
  end)

  it("sees that a name is taken by an object that is not ours", function()
    ns:kubectl("create", "configmap", "taken")
    local plan = neap.json(arguments(admin, WEB, "-f", cli.file({ cli.web("taken") })))
    cli.assert_contains(plan.parents[1].degraded, "ConfigMap taken exists and is not ours")
  end)

  it("needs only to read, and only in one namespace", function()
    local user = reader("webs,configmaps,services,deployments")
    local plan = neap.json(arguments(user, WEB, "-f", cli.file({ cli.web("a", { image = "caddy" }) })))
    assert.same({ "update Deployment/a" }, cli.steps(plan))
    assert.same({ 0, 0, 2 }, { plan.summary.accepted, plan.summary.rejected, plan.summary.podsRestarted })
  end)

  it("names the verb and the resource that it may not read", function()
    cli.assert_fails(arguments(reader("webs"), WEB), "cannot list deployments.apps", "403")
  end)

  it("plans a parent whose CRD is not installed yet", function()
    local group = cluster.unique("g") .. ".example.com"
    local parent = cli.web("first")
    parent.apiVersion = group .. "/v1"
    local policy = edited('apiVersion = "examples.neap.dev/v1"', ('apiVersion = "%s/v1"'):format(group))
    local result = neap.run(arguments(admin, policy, "-f", cli.file({ parent })))
    assert.equal(0, result.status)
    cli.assert_contains(result.stderr, "does not serve")
    cli.assert_contains(result.stdout, "3 accepted")
  end)

  it("shows progress on a terminal, and none in a pipe", function()
    local line = neap.path .. " " .. table.concat(arguments(admin, WEB), " ")
    local screen = process.output({ "script", "-qec", line, "/dev/null" }, { env = { TERM = "xterm" } })
    cli.assert_contains(screen, "Reading webs", "Planning: 0 of 2 parents", "\r\27[K", "No changes.")
    assert.equal("", neap.run(arguments(admin, WEB)).stderr)
  end)
end)
