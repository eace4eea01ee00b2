local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local testing = require("neap.testing")

local POLICY = "spec/support/policies/bundle"
local DEFAULT = { apiVersion = "v1", kind = "Namespace", metadata = { name = "default" } }

local function bundle(manifest)
  local metadata = { name = "stack" }
  return {
    apiVersion = "specs.neap.dev/v1",
    kind = "Bundle",
    metadata = metadata,
    spec = { manifest = manifest },
  }
end

describe("an install manifest, applied as it stands,", function()
  for manifest, jobs in pairs({ ingress = 2, monitoring = 0 }) do
    it(("converges, rests and upgrades: %s"):format(manifest), function()
      local run = testing.simulate({
        policy = POLICY,
        objects = { bundle(manifest), DEFAULT },
        steps = {
          { restart = "controller", expect = { writes = 0 } },
          { patch = { spec = { version = "2.0.0" } } },
          { wait = 600, expect = { writes = 0 } },
        },
      })
      for _, step in ipairs({ 1, 3 }) do
        assert.equal(jobs, #run:events({ step = step, verb = "create", kind = "Job" }))
      end
    end)
  end
end)

describe("a policy that returns a List", function()
  it("is told to return its items", function()
    local list = 'return { { apiVersion = "v1", kind = "SecretList", items = {} } }'
    local result =
      neap.run({ "plan", cli.policy('owns = { "v1/Secret" },', list), "-f", cli.file({ cli.sample("a") }) })
    cli.assert_contains(result.stderr, "return the items")
  end)
end)

describe("a policy that defines kinds of its own", function()
  it("passes check, with a warning", function()
    local result = neap.run({ "check", POLICY, "-f", cli.file({ bundle("monitoring") }) })
    assert.equal(0, result.status, result.stderr)
    cli.assert_contains(result.stderr, "Collector is not known")
  end)

  it("still fails the check for a misspelt built-in kind", function()
    local source = fs.read(POLICY .. "/policy.lua"):gsub("local MANIFESTS = %b{}", "local MANIFESTS = {}")
    local policy = fs.tempfile("policy.lua", (source:gsub("v1/Deployment", "v1/Deploymnet")))
    cli.assert_fails({ "check", policy }, 'unknown kind "apps/v1/Deploymnet"')
  end)

  it("gets its roles from what render prints", function()
    cli.assert_fails({ "manifests", POLICY }, "Collector", "neap render")
    local rendered = neap.json({ "render", POLICY, "-f", cli.file({ bundle("monitoring"), DEFAULT }) })
    cli.assert_contains(
      neap.output({ "manifests", POLICY, "--rbac", "-f", cli.file(rendered.items) }),
      "collectors"
    )
  end)
end)
