local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local growing = require("spec.support.growing")
local json = require("spec.support.json")
local neap = require("spec.support.neap")

local VERSIONS = [[parent.versions = {
  "v2",
  { name = "v1beta1", deprecated = true },
  { name = "v1alpha2", deprecated = true, deprecationWarning = "it goes in May" },
  { name = "v1alpha1", served = false },
}]]

local function versions_of(policy)
  return neap.json({ "manifests", "--crds", policy }).items[1].spec.versions
end

local function crate(version, spec)
  return cli.file({ growing.crate("example.com/" .. version, "a", spec) })
end

describe("parent.versions", function()
  it("gives every version the one schema, and stores that of apiVersion", function()
    local versions = versions_of(growing.policy(VERSIONS))
    local seen = {}
    for _, version in ipairs(versions) do
      assert.same(versions[1].schema, version.schema)
      seen[version.name] = { version.served, version.storage, version.deprecated }
    end
    assert.same({
      v1 = { true, true },
      v2 = { true, false },
      v1beta1 = { true, false, true },
      v1alpha2 = { true, false, true },
      v1alpha1 = { false, false },
    }, seen)
  end)

  it(
    "plans a parent of any served version as one of the policy's own, and warns as the server does",
    function()
      local policy = growing.policy(VERSIONS)
      local usual = neap.output({ "plan", policy, "-f", crate("v1") })
      cli.assert_contains(usual, "seen: example.com/v1\n")
      local warnings = {
        v2 = "^$",
        v1beta1 = "objects.json:1: .*example.com/v1beta1 Crate is deprecated; use example.com/v1 Crate",
        v1alpha2 = "it goes in May",
      }
      for version, warning in pairs(warnings) do
        local result = neap.run({ "plan", policy, "-f", crate(version) })
        assert.equal(usual, result.stdout)
        assert.matches(warning, result.stderr)
      end
      cli.assert_fails({ "plan", policy, "-f", crate("v1alpha1") }, "v1alpha1 is no longer served; write v1")
    end
  )

  it("simulates edits in different versions as edits of one parent", function()
    local step = { apply = growing.crate("example.com/v2", "b") }
    local report = neap.json({
      "simulate",
      growing.policy(VERSIONS),
      "-f" .. crate("v1beta1"),
      "--then=" .. crate("v2", { replicas = 3 }),
      "--scenario=" .. fs.tempfile("story.json", json.encode({ steps = { step } })),
    })
    local found = {}
    for _, object in ipairs(report.objects) do
      if object.kind == "Deployment" then
        found[object.metadata.name] = { object.spec.replicas, object.metadata.ownerReferences[1].apiVersion }
      end
    end
    assert.same({ a = { 3, "example.com/v1" }, b = { 2, "example.com/v1" } }, found)
  end)

  for text, message in pairs({
    ['{ "v2", "v2" }'] = "parent.versions names v2 twice",
    ['{ "2" }'] = "a version starts with a letter",
    ['{ "example.com/v2" }'] = "parent.versions[1]",
    ['{ { name = "v1", served = false } }'] = "so it must be served",
    ['{ { name = "v2", deprecationWarning = "no" } }'] = "needs deprecated = true",
    ['{ { name = "v2", deprecated = true, deprecationWarning = "a\\nb" } }'] = "not one line",
    ['{ "v2" } parent.spec = nil'] = "parent.versions needs parent.spec",
  }) do
    it("refuses " .. text, function()
      cli.assert_fails({ "check", growing.policy("parent.versions = " .. text) }, message)
    end)
  end
end)

describe("parent.scale", function()
  it("is a subresource of every version", function()
    local scale = 'parent.scale = { spec = ".spec.replicas", status = ".status.n", selector = ".spec.text" } '
    for _, version in ipairs(versions_of(growing.policy(scale .. VERSIONS))) do
      assert.same({
        specReplicasPath = ".spec.replicas",
        statusReplicasPath = ".status.n",
        labelSelectorPath = ".spec.text",
      }, version.subresources.scale)
    end
  end)

  for fields, message in pairs({
    ['spec = ".spec.replicas"'] = "parent.scale.status is required",
    ['spec = "replicas", status = ".status.n"'] = 'parent.scale.spec must be the path of a field, such as ".spec.',
    ['spec = ".spec.replica", status = ".status.n"'] = ".spec.replica, which is no integer field",
    ['spec = ".spec.text", status = ".status.n"'] = ".spec.text, which is no integer field",
    ['spec = ".spec.replicas", status = ".status.neap.n"'] = "which is neap's own",
    ['spec = ".spec.replicas", status = ".status.n", selector = "app=a"'] = '".status.selector", not "app=a"',
  }) do
    it("refuses " .. fields, function()
      cli.assert_fails({ "check", growing.policy(("parent.scale = { %s }"):format(fields)) }, message)
    end)
  end
end)
