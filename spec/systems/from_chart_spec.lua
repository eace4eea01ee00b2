-- A release that Helm installed comes under a policy from `neap new --from`, with only the rights that it asks for.
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local permitted = require("spec.support.permitted")
local process = require("spec.support.process")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

local ALL = "pods,replicasets,deployments,statefulsets,jobs,services,persistentvolumeclaims,configmaps"

local function uids(ns)
  local found = {}
  for _, object in ipairs(ns:list(ALL)) do
    found[object.kind .. "/" .. object.metadata.name] = object.metadata.uid
  end
  return found
end

describe("a running Helm release", function()
  local ns, webhook

  local function helm(...)
    return process.output(process.argv("helm", "--namespace", ns.name, ...), { timeout = wait.timeout })
  end

  --- Installs the chart, and then does to it what people and operators do to a release.
  local function install(server_side)
    ns = cluster.namespace()
    webhook = "validatingwebhookconfiguration/" .. ns.name
    scope.defer(function()
      ns:delete(
        "clusterrole,clusterrolebinding,validatingwebhookconfiguration",
        ns.name,
        "--ignore-not-found"
      )
    end)
    local mode = not helm("version", "--short"):find("^v3") and "--server-side=" .. tostring(server_side)
    helm("install", "shop", "spec/support/chart", "--set", "image=" .. cluster.image("busybox"), mode)
    ns:kubectl("rollout", "restart", "deployment/web")
    ns:patch("secret/filled-later", { stringData = { token = "kept" } })
    ns:patch("secret/login", { stringData = { password = "live" } })
    local patch = '[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "Y2E="}]'
    ns:kubectl("patch", webhook, "--type=json", "--patch", patch)
    ns:kubectl("rollout", "status", "deployment/web")
    ns:kubectl("rollout", "status", "statefulset/my-db")
    wait.eventually(function()
      assert.equal(2, #ns:names("pods", "app=web"))
    end)
  end

  local function make_policy()
    local name = cluster.unique("shop")
    local folder = fs.tempdir() .. "/" .. name
    local objects = helm("get", "manifest", "shop") .. helm("get", "hooks", "shop")
    neap.output({ "new", folder, "--from", "-", "-n", ns.name }, { stdin = objects })
    local crd = cluster.create(neap.output({ "manifests", "--crds", folder }))
    cluster.admin:await_condition("crd/" .. crd.metadata.name, "Established")
    return folder, crd.metadata.name .. "/" .. name
  end

  local function adopt(server_side)
    install(server_side)
    local before, service = uids(ns), ns:get("service/web").spec
    local folder, ref = make_policy()
    local plan = { "plan", folder, "-f", folder .. "/input.yaml", "--live" }
    local edited = fs.read(folder .. "/input.yaml"):gsub("busybox:1", "busybox:2")
    cli.assert_contains(
      neap.output({ "plan", folder, "-f", "-", "--live" }, { stdin = edited }),
      "adopt Deployment web",
      "restarts 2 Pods",
      "busybox:1",
      "busybox:2",
      "3 Pods restarted"
    )
    local preview = neap.output(plan)
    cli.assert_contains(preview, "adopt Deployment web", "0 Pods restarted, 0 objects deleted")
    cli.assert_lacks(preview, "create")

    local running = controller.start({ folder, user = permitted(folder) })
    wait.eventually(function()
      return ns:apply(fs.read(folder .. "/input.yaml"))
    end)
    ns:await_condition(ref, "Ready")
    ns:delete("secrets", "--selector=owner=helm,name=shop")
    running:assert_no_writes(running:settle())
    assert.same(before, uids(ns))
    assert.same(service, ns:get("service/web").spec)
    assert.equal("a2VwdA==", ns:get("secret/filled-later").data.token)
    assert.equal("bGl2ZQ==", ns:get("secret/login").data.password)
    assert.equal("Y2E=", ns:get(webhook).webhooks[1].clientConfig.caBundle)
    assert.same({ "announce", "migrate" }, ns:names("jobs", "neap.dev/policy"))
    return ref
  end

  local function follow(ref)
    local before = uids(ns)
    ns:delete("clusterrolebinding,clusterrole", ns.name)
    ns:patch(ref, { spec = { image = cluster.image("busybox", 2), replicas = { web = 1 } } })
    ns:await_condition(ref, "Ready")
    ns:await("clusterrolebinding/" .. ns.name)
    local after = uids(ns)
    for _, id in ipairs({ "Job/migrate", "Pod/toolbox", "Pod/my-db-0" }) do
      assert.not_equal(before[id], assert(after[id], id), id)
    end
    assert.same(
      { before["Job/announce"] },
      { after["Job/announce"], after["Job/prepare"], after["Job/wipe"] }
    )
    ns:delete(ref)
    ns:await_gone(ref)
    assert.is_nil(ns:get(webhook))
  end

  it("is adopted with no restart", function()
    adopt(false)
  end)

  it("is adopted if Helm applied it on the server, and then follows its parent #long", function()
    follow(adopt(true))
  end)
end)

describe("manifests with a CRD and several namespaces #long", function()
  it("are adopted from `kubectl get`, with no restart", function()
    local one, two, group = cluster.namespace(), cluster.namespace(), cluster.unique("g") .. ".spec.neap.dev"
    local text = fs.read("spec/support/mixed.yaml"):gsub("example%.com", group)
    text = text:gsub(": one}", ": " .. one.name .. "}"):gsub(": two}", ": " .. two.name .. "}")
    text = text:gsub("args: %b[], ", ""):gsub("  ttlSeconds[^\n]*\n", "")
    text = text:gsub('image: %b""', ("image: %s, command: [sleep, '86400']"):format(cluster.image("busybox")))
    local documents = {}
    for document in (text .. "---\n"):gmatch("(.-\n)%-%-%-\n") do
      local kind = document:match("\nkind: (%a+)")
      if kind == "Job" then
        document = document:gsub("86400", "0")
      end
      if kind == "CustomResourceDefinition" then
        cluster.admin:await_condition("crd/" .. cluster.create(document).metadata.name, "Established")
      end
      if not ("APIService ServiceMonitor HorizontalPodAutoscaler"):find(kind) then -- nothing would serve them
        table.insert(documents, document)
      end
    end
    local file = fs.tempfile("all.yaml", table.concat(documents, "---\n"))
    wait.eventually(function()
      return process.output({ "kubectl", "--kubeconfig", cluster.admin.kubeconfig, "apply", "-f", file })
    end)
    one:kubectl("rollout", "status", "deployment/end")
    two:kubectl("rollout", "status", "deployment/scaled")
    two:await_condition("job/migrate", "Complete")
    local before = { uids(one), uids(two) }

    local name = cluster.unique("mixed")
    local folder = fs.tempdir() .. "/" .. name
    local dump =
      process.output({ "kubectl", "--kubeconfig", cluster.admin.kubeconfig, "get", "-f", file, "-o", "yaml" })
    neap.output({ "new", folder, "--from", "-" }, { stdin = dump })
    local crd = cluster.create(neap.output({ "manifests", "--crds", folder }))
    cluster.admin:await_condition("crd/" .. crd.metadata.name, "Established")
    local running, ref =
      controller.start({ folder, user = permitted(folder) }), crd.metadata.name .. "/" .. name
    wait.eventually(function()
      return cluster.admin:apply(fs.read(folder .. "/input.yaml"))
    end)
    cluster.admin:await_condition(ref, "Ready")
    running:assert_no_writes(running:settle())
    assert.same(before, { uids(one), uids(two) })
    assert.same({ "first" }, one:names("widgetry." .. group, "neap.dev/policy"))
    cluster.admin:delete(ref)
    cluster.admin:await_gone(ref)
    assert.same({ "data" }, two:names("persistentvolumeclaims"))
  end)
end)
