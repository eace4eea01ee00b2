local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local snippet = require("spec.support.snippet")

local MIXED = fs.read("spec/support/mixed.yaml")

--- Runs `neap new --from -`.
---@return string folder, string warnings
local function new(text, ...)
  local folder = fs.tempdir() .. "/shop"
  local result = neap.run({ "new", folder, "--from", "-", ... }, { stdin = text })
  assert.equal(0, result.status, result.stderr)
  return folder, result.stderr
end

local function key_of(object)
  return ("%s/%s/%s"):format(object.kind, object.metadata.namespace or "", object.metadata.name)
end

local function without_marks(map)
  for key in pairs(map or {}) do
    map[key] = not key:find("^neap%.dev/") and map[key] or nil
  end
  return next(map or {}) and map or nil
end

--- The children of a policy, less what neap has added.
local function render(folder, input)
  local objects = {}
  for _, object in ipairs(neap.json({ "render", folder, "-f", input or folder .. "/input.yaml" }).items) do
    local metadata = object.metadata
    metadata.labels, metadata.annotations =
      without_marks(metadata.labels), without_marks(metadata.annotations)
    metadata.ownerReferences = nil
    objects[key_of(object)] = object
  end
  return objects
end

--- The same for a policy that returns the documents as they stand, but for those with these names.
local function verbatim(folder, text, skipped)
  local policy = [[local neap = require("neap")
    local policy, objects = require("made"), {}
    for _, document in ipairs(neap.yaml.decode_all(neap.file("all.yaml"))) do
      for _, object in ipairs(document.items or { document }) do
        objects[#objects + 1] = object.metadata.name ~= %q and object or nil
      end
    end
    policy.components = { all = { desired = function() return objects end } }
    return policy]]
  local files = {
    ["policy.lua"] = policy:format(skipped or ""),
    ["made.lua"] = fs.read(folder .. "/policy.lua"):gsub('manifests%(".-"%)', "manifests()"),
    ["all.yaml"] = text,
  }
  if fs.exists(folder .. "/.neap/kinds.yaml") then
    files[".neap/kinds.yaml"] = fs.read(folder .. "/.neap/kinds.yaml")
  end
  return render(fs.tempdir(files), folder .. "/input.yaml")
end

local function assert_works(folder)
  local env = { NEAP = neap.path, LUA_PATH = false }
  local result = process.run({ "busted" }, { cwd = folder, env = env })
  cli.assert_contains(result.stdout, "2 successes / 0 failures / 0 errors")
  assert.equal("", neap.run({ "check", folder, "-f", folder .. "/input.yaml" }).stderr)
  neap.output({ "manifests", folder })
end

local function components(folder)
  return neap.output({ "check", folder }):match("components  ([^\n]*)")
end

local function config_map(namespace)
  return ("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: %q}}\n"):format(namespace)
end

describe("new --from", function()
  it("gives back the chart of `helm create`, neap's own, and one with hooks", function()
    local created = fs.tempdir() .. "/web"
    process.output({ "helm", "create", created })
    for _, case in ipairs({
      { created, "shop-web-test-connection", "config, workloads", "--set=autoscaling.enabled=true" },
      { "deploy", "", "crds, config, workloads, resources", "--set=policies.postgres.enabled=true" },
      { "spec/support/chart", "wipe", "config, secrets, pre-prepare, pre-migrate, workloads, post-announce" },
    }) do
      local text = process.output({ "helm", "template", "shop", case[1], "--include-crds", case[4] })
      local folder, warnings = new(text)
      assert.same(verbatim(folder, text, case[2]), render(folder))
      assert.equal(case[3], components(folder))
      cli.assert_contains(warnings, case[2])
      assert_works(folder)
    end
  end)

  it("gives back lists, CRDs beside their objects, other people's kinds and several namespaces", function()
    local folder, warnings = new(MIXED)
    local objects = render(folder)
    assert.same(verbatim(folder, MIXED), objects)
    assert.equal("${a} $${b} $$${c} ${", objects["ConfigMap/one/text"].data.dollars)
    assert.equal(
      '{"list":[],"map":{}}',
      snippet.value(
        [[
      local widget = neap.yaml.decode_all(neap.file("resources.yaml"))[1]
      return neap.json.encode(widget.spec.free.empty)]],
        {
          ["resources.yaml"] = fs.read(folder .. "/manifests/resources.yaml"),
        }
      )
    )
    assert.equal("namespaces, crds, config, secrets, workloads, resources", components(folder))
    cli.assert_contains(warnings, "Secret login are in manifests/secrets.yaml", "no CRD for ServiceMonitor")
    cli.assert_contains(fs.read(folder .. "/policy.lua"), '"shop.example.com/v1"', 'scope = "Cluster"')
    cli.assert_contains(neap.output({ "manifests", "--rbac", folder }), "widgetry", "servicemonitors")
    assert_works(folder)
  end)

  it("takes images and replicas from the spec, and leaves what others set", function()
    local folder = new(MIXED)
    local parent = { apiVersion = "shop.example.com/v1", kind = "Shop", metadata = { name = "shop" } }
    assert.same(render(folder), render(folder, cli.file({ parent })))
    parent.spec = { images = { myApp = "app:2" }, replicas = { ["end"] = 5 } }
    local objects = render(folder, cli.file({ parent }))
    local web, job = objects["Deployment/one/end"].spec, objects["Job/two/migrate"].spec.template.spec
    assert.same({ 5, "app:2", "proxy@sha256:00", "app:2" }, {
      web.replicas,
      web.template.spec.containers[1].image,
      web.template.spec.containers[2].image,
      job.containers[1].image,
    })
    cli.assert_contains(
      fs.read(folder .. "/manifests/workloads.yaml"),
      "replicas: 3",
      "ignore:\n  - /spec/replicas"
    )
  end)

  it("keeps CRDs and Namespaces when the parent goes, and deletes objects before their operator", function()
    local folder = new(MIXED)
    local run = dofile("policies/lib/neap/testing.lua").simulate({
      policy = folder,
      objects = { folder .. "/input.yaml" },
      steps = { { delete = "Shop/shop" } },
    })
    run:assert_order({ "prune Shop/first", "prune Deployment/end", "prune Secret/login" })
    assert.truthy(run:get("CustomResourceDefinition/widgetry.example.com") and run:get("Namespace/one"))
  end)

  it("keeps a Secret's values from other users, from Git and from its own output", function()
    local folder, warnings = new(MIXED)
    local holders = process.output({ "grep", "-rl", "aHVudGVyMg", folder })
    assert.equal(folder .. "/manifests/secrets.yaml\n", holders)
    assert.equal("600\n", process.output({ "stat", "-c", "%a", folder .. "/manifests/secrets.yaml" }))
    assert.equal("secrets.yaml\n", fs.read(folder .. "/manifests/.gitignore"))
    cli.assert_contains(neap.run({ "manifests", folder }).stderr, "manifests/secrets.yaml holds")
    local bad = '{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {password: "hunter2!"}}'
    local refusal = neap.run({ "new", fs.tempdir() .. "/shop", "--from", "-" }, { stdin = bad }).stderr
    cli.assert_contains(refusal, "data.password", "base64")
    cli.assert_lacks(warnings .. refusal, "aHVudGVyMg", "hunter2")
  end)

  it("leaves Secrets out if asked", function()
    local folder = new(MIXED, "--no-secrets")
    assert.equal("", process.run({ "grep", "-rl", "aHVudGVyMg", folder }).stdout)
    assert.equal("namespaces, crds, config, workloads, resources", components(folder))
  end)

  it("puts the parent where its objects are", function()
    local function place(text, ...)
      local folder, warnings = new(text, ...)
      local scope = fs.read(folder .. "/policy.lua"):match('scope = "(%a+)"')
      return { scope or fs.read(folder .. "/input.yaml"):match("namespace: (%a+)") or "any", warnings ~= "" }
    end
    assert.same({ "any", false }, place(config_map("")))
    assert.same({ "given", false }, place(config_map(""), "-n", "given"))
    assert.same({ "one", false }, place(config_map("one") .. config_map("one")))
    assert.same({ "Cluster", false }, place(config_map("one") .. config_map("two")))
    assert.same({ "any", true }, place(config_map("one") .. config_map("")))
  end)

  it("reads several files and folders, and drops what a server has added", function()
    local dump = [[{apiVersion: v1, kind: List, items: [
      {apiVersion: batch/v1, kind: Job, status: {succeeded: 1},
       metadata: {name: j, uid: u, resourceVersion: "1", labels: {controller-uid: u, a: b}},
       spec: {selector: {matchLabels: {controller-uid: u}},
         template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}},
      {apiVersion: v1, kind: Pod, metadata: {name: j-1, ownerReferences: [{kind: Job, name: j, controller: true}]}}]}]]
    local files = fs.tempdir({
      ["dump.yaml"] = dump,
      ["more/a.yml"] = config_map(""),
      ["b.json"] = json.encode({
        apiVersion = "v1",
        kind = "ServiceAccount",
        metadata = { generateName = "b-" },
      }),
    })
    local folder = files .. "/shop"
    local result = neap.run({
      "new",
      folder,
      "--from",
      files .. "/dump.yaml",
      files .. "/more",
      "--from",
      files .. "/b.json",
    })
    cli.assert_contains(result.stderr, "so this one is named b", "left out 1 object that another controls")
    cli.assert_lacks(
      fs.read(folder .. "/manifests/workloads.yaml"),
      "uid",
      "status",
      "resourceVersion",
      "j-1"
    )
    local objects = render(folder)
    assert.truthy(
      objects["Job/default/j"] and objects["ConfigMap/default/a"] and objects["ServiceAccount/default/b"]
    )
  end)

  it("prefers an object to its copy as a hook, and warns of a field that Helm would drop", function()
    local hook =
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {helm.sh/hook: pre-install}}}\n"
    local folder, warnings =
      new(hook .. "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {}}")
    cli.assert_contains(warnings, "<stdin>:3: ConfigMap default/a: dta: unknown field")
    cli.assert_lacks(fs.read(folder .. "/manifests/config.yaml"), "hook")
  end)

  it("splits what a script could not decode at once #long", function()
    local parts = {}
    for index = 1, 6 do
      local data = { text = ("x"):rep(900 * 1024) }
      parts[index] =
        { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "m" .. index }, data = data }
    end
    local folder = new(fs.read(cli.file(parts)))
    assert.same({ "config.2.yaml", "config.yaml" }, fs.list(folder .. "/manifests"))
    assert.equal(6, neap.json({ "plan", folder, "-f", folder .. "/input.yaml" }).summary.steps)
  end)

  for _, case in ipairs({
    { "# nothing\n---\n", "no objects for a policy in" },
    { "a: [", "objects.yaml:" },
    { "{apiVersion: v1, kind: ConfigMap}", "objects.yaml:1: ConfigMap", "metadata.name: required" },
    { "{apiVersion: apps/v1, kind: Deploymnet}", 'did you mean "apps/v1/Deployment"' },
    {
      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a},\nspec: {replicas: two}}",
      ":2: ",
      "spec.replicas",
    },
    {
      config_map("") .. config_map(""):gsub("}}", "}, data: {a: b}}"),
      ":4: ConfigMap a is already defined",
      ":2",
    },
  }) do
    it("writes nothing, and says: " .. case[#case], function()
      local folder = fs.tempdir({ ["objects.yaml"] = case[1] })
      cli.assert_fails(
        { "new", folder .. "/shop", "--from", folder .. "/objects.yaml" },
        table.unpack(case, 2)
      )
      assert.same({ "objects.yaml" }, fs.list(folder))
    end)
  end

  it("overwrites nothing, and refuses flags that do not go together", function()
    local folder = fs.tempdir({ ["shop/manifests/config.yaml"] = "mine", ["a.yaml"] = config_map("") })
    local shop, file = folder .. "/shop", folder .. "/a.yaml"
    cli.assert_fails({ "new", shop, "--from", file }, "manifests/config.yaml exists already")
    cli.assert_fails({ "new", shop, "--from", file, "--members" }, "give one of them")
    cli.assert_fails({ "new", shop, "--from", file, "-n", "No Way" }, "No Way")
    cli.assert_fails({ "new", shop, file }, "unexpected argument", "--from FILE...")
    assert.same({ "manifests" }, fs.list(shop))
  end)
end)
