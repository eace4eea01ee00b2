local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local http = require("spec.support.http")
local json = require("spec.support.json")
local process = require("spec.support.process")
local puppet = require("spec.support.puppet")
local story = require("spec.support.story")
local wait = require("spec.support.wait")

describe("the outcome is that of an undisturbed run when", function()
  local ADMISSION = "admissionregistration.k8s.io/v1"
  local stage, undisturbed, ending

  local function only(ns)
    return { matchLabels = { ["kubernetes.io/metadata.name"] = ns.name } }
  end

  local function rule(operations, resources)
    return { apiGroups = { "" }, apiVersions = { "v1" }, operations = operations, resources = resources }
  end

  local function grant(ns, resources)
    local rules = {
      { apiGroups = { "specs.neap.dev" }, resources = { "*" }, verbs = { "*" } },
      { apiGroups = { "" }, resources = resources, verbs = { "*" } },
    }
    ns:apply(puppet.object("rbac.authorization.k8s.io/v1", "Role", "neap", { rules = rules }))
  end

  setup(function()
    story.install_crd()
    stage = story.stage()
    undisturbed, ending = story.undisturbed(stage)
  end)

  it("the token is revoked, and its file gets a new one", function()
    local ns = cluster.namespace()
    local user = cluster.service_account(ns, "neap")
    grant(ns, { "*" })
    ns:kubectl("create", "rolebinding", "neap", "--role=neap", "--user=" .. user.name)
    local config, file = json.decode(fs.read(user.kubeconfig)), fs.tempfile("token", user.token)
    config.users[1].user = { tokenFile = file }
    local rotating =
      { name = user.name, mark = user.mark, kubeconfig = fs.tempfile("config", json.encode(config)) }

    local run = story.new(story.stage({ namespace = ns, user = rotating })):install():await_ready()
    ns:delete("serviceaccount/neap")
    wait.eventually(function()
      return ns:as(user):run({ "get", "secrets" }).stderr:find("Unauthorized")
    end)
    run:change()
    run.neap:await_log("401")
    fs.write(file, cluster.service_account(ns, "neap").token)
    assert.same(undisturbed, run:outcome())
  end)

  it("permission is withdrawn, and restored", function()
    local ns, user = cluster.namespace(), cluster.user({ admin = false })
    grant(ns, { "*" })
    ns:kubectl("create", "rolebinding", "neap", "--role=neap", "--user=" .. user.name)
    local run = story.new(story.stage({ namespace = ns, user = user })):install():await_ready()

    grant(ns, { "events" })
    wait.eventually(function()
      return ns:as(user):run({ "auth", "can-i", "patch", "configmaps" }).status ~= 0
    end)
    run:change()
    assert.matches("403", ns:await_condition(run.ref, "Degraded").message)
    assert.same({}, run:tally().deletes)
    grant(ns, { "*" })
    assert.same(undisturbed, run:outcome())
  end)

  it("admission refuses deletions for a while", function()
    if cluster.minor() < 30 then
      return pending("a ValidatingAdmissionPolicy needs Kubernetes 1.30")
    end
    local run, name = story.new(stage):install():await_ready(), cluster.unique("keep")
    cluster.create(puppet.object(ADMISSION, "ValidatingAdmissionPolicy", name, {
      spec = {
        matchConstraints = {
          namespaceSelector = only(stage.ns),
          resourceRules = { rule({ "DELETE" }, { "configmaps" }) },
        },
        validations = { { expression = "false", message = "nothing is deleted today" } },
      },
    }))
    cluster.create(puppet.object(ADMISSION, "ValidatingAdmissionPolicyBinding", name, {
      spec = { policyName = name, validationActions = { "Deny" } },
    }))
    wait.eventually(function()
      return stage.ns:run({ "delete", "configmap", run:child("one"), "--dry-run=server" }).status ~= 0
    end)

    run:change()
    local degraded = stage.ns:await_condition(run.ref, "Degraded")
    assert.matches("cannot prune ConfigMap .*nothing is deleted today", degraded.message)
    assert.equal("WriteFailed", degraded.reason)
    cluster.admin:delete("validatingadmissionpolicybinding/" .. name)
    assert.same(undisturbed, run:outcome())
  end)

  it("admission rewrites what is applied, but for what it rewrote", function()
    local folder, port = fs.tempdir(), http.free_port()
    local certificate, key = folder .. "/tls.crt", folder .. "/tls.key"
    process.output(
      process.argv(
        { "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes" },
        {
          "-subj",
          "/CN=webhook",
          "-addext",
          "subjectAltName=IP:127.0.0.1",
          "-keyout",
          key,
          "-out",
          certificate,
        }
      )
    )
    local patches = {
      ConfigMap = { { op = "add", path = "/data/act", value = "rewritten" } },
      Pod = { { op = "replace", path = "/spec/containers/0/image", value = "localhost/mirror:1" } },
    }
    process.start({
      "lua5.4",
      "spec/support/servers/webhook.lua",
      port,
      certificate,
      key,
      json.encode(patches),
    })
    local own = story.stage()
    local webhook = {
      name = "rewrite.specs.neap.dev",
      admissionReviewVersions = { "v1" },
      sideEffects = "None",
      timeoutSeconds = 30,
      namespaceSelector = only(own.ns),
      objectSelector = { matchLabels = { ["neap.dev/policy"] = "puppet" } },
      rules = { rule({ "CREATE", "UPDATE" }, { "configmaps", "pods" }) },
      clientConfig = {
        url = ("https://127.0.0.1:%d/"):format(port),
        caBundle = process.output({ "base64", "--wrap=0", certificate }),
      },
    }
    cluster.create(
      puppet.object(
        ADMISSION,
        "MutatingWebhookConfiguration",
        cluster.unique("rewrite"),
        { webhooks = { webhook } }
      )
    )
    local sample = puppet.config("sample")
    sample.metadata.labels = webhook.objectSelector.matchLabels
    wait.eventually(function()
      return own.ns:create(sample, "--dry-run=server").data.act == "rewritten"
    end)

    local expected = json.decode(json.encode(undisturbed))
    for _, part in ipairs({ "updated", "two", "steady" }) do
      expected.state[part].data.act = "rewritten"
    end
    expected.state.recreated.image, expected.state.evicted.image = "localhost/mirror:1", "localhost/mirror:1"
    assert.same(expected, story.new(own):live())
  end)

  it("another controller fights over a field, and then gives up", function()
    local run = story.new(stage):install():await_ready():change():await_ready()
    local ref, rounds = "configmap/" .. run:child("updated"), 0
    local degraded = wait.eventually(function()
      if stage.ns:get(ref).data.act ~= "mine" then
        stage.ns:patch(ref, { data = { act = "mine" } }, "--field-manager=rival")
        rounds = rounds + 1
      end
      local condition = stage.ns:condition(run.ref, "Degraded")
      return condition.status == "True" and condition
    end, 180)
    assert.equal("Contested", degraded.reason)
    assert.matches("manager rival keeps changing /data/act", degraded.message)
    assert.is_true(rounds > 5)
    stage.ns:await(ref, function(object)
      return object.data.act == "two"
    end)
    assert.same(undisturbed, run:outcome())
  end)

  it("all is restored from a backup, with new uids and no status", function()
    local run = story.new(stage):install():await_ready()
    local parents, children = run:objects()
    stage.neap:stop()
    stage.ns:patch(run.ref, { metadata = { finalizers = json.null } })
    stage.ns:kubectl("delete", run.ref)
    stage.ns:kubectl(
      "delete",
      "configmaps,secrets,pods",
      "--selector=neap.dev/parent=" .. parents[1].status.neap.parent
    )
    table.insert(children, parents[1])
    for _, object in ipairs(children) do
      local metadata = object.metadata
      object.metadata = { name = metadata.name, labels = metadata.labels, annotations = metadata.annotations }
      object.status, object.metadata.annotations = nil, metadata.annotations or {}
      object.metadata.annotations.restored = "by a tool"
      stage.ns:create(object)
    end
    stage.neap:start()
    assert.same({}, run:outcome().tally.deletes)
    assert.same(undisturbed, run:change():outcome())
    assert.truthy(stage.ns:get("configmap/" .. run:child("updated")).metadata.annotations.restored)
  end)

  it(
    "a change is waiting after a restore, but for the fields that it drops, and its order is kept",
    function()
      local run = story.new(stage):install():await_ready()
      local updated, mark = "configmap/" .. run:child("updated"), stage.neap:settle(1)
      stage.neap:stop()
      local owners = stage.ns:get(updated).metadata.managedFields
      owners[1].manager, owners[1].operation = "restorer", "Update"
      stage.ns:patch(updated, { metadata = { managedFields = owners } })
      run:change()
      stage.neap:start()
      assert.same(undisturbed.tally, run:outcome().tally)
      local write = "patch configmaps/" .. run:child("updated")
      assert.same({ write, write }, { table.unpack(puppet.child_writes(stage.neap, mark), 1, 2) })
      assert.equal("two", stage.ns:get(updated).data.act)
    end
  )

  it("the namespace is terminating: nothing comes back, and the finalizer does not hold it", function()
    local own = story.stage()
    local run = story.new(own):install():await_ready():change():await_ready()
    own.ns:delete("namespace/" .. own.ns.name)
    cluster.admin:await_gone("namespace/" .. own.ns.name, 240)
    own.neap:assert_no_writes(own.neap:settle(1), 1)
    local tally = run:tally()
    assert.same(ending.creates, tally.creates)
    for part, count in pairs(tally.deletes) do
      assert.is_true(count <= ending.deletes[part], part)
    end
  end)
end)
