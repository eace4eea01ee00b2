local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

describe("new", function()
  it("writes a policy whose own spec passes, and can fail", function()
    local folder = fs.tempdir() .. "/web-shop"
    cli.assert_contains(neap.output({ "new", folder .. "/" }), "WebShop")
    assert.equal(fs.read("policies/meta/context.lua"), fs.read(folder .. "/.neap/meta/context.lua"))
    local function busted()
      return process.run(
        { "lua5.4", "/usr/bin/busted" },
        { cwd = folder, env = { NEAP = neap.path, LUA_PATH = false } }
      )
    end
    cli.assert_contains(busted().stdout, "3 successes / 0 failures / 0 errors")

    fs.write(folder .. "/policy.lua", (fs.read(folder .. "/policy.lua"):gsub('after = { "config" }, ', "")))
    cli.assert_contains(busted().stdout, "expected the steps [create ConfigMap/example]")
  end)

  it("writes a member set whose exploration passes, and finds a gate that is taken out", function()
    local folder = fs.tempdir() .. "/my-db"
    cli.assert_contains(neap.output({ "new", folder, "--members" }), "model.lua", "--explore")
    local options = { cwd = folder, env = { NEAP = neap.path, LUA_PATH = false } }
    local said = process.run({ "lua5.4", "/usr/bin/busted" }, options).stdout
    cli.assert_contains(said, "4 successes / 0 failures / 0 errors")

    fs.write(folder .. "/policy.lua", (fs.read(folder .. "/policy.lua"):gsub("status.caughtUp", "true")))
    local run = neap.run({ "simulate", ".", "-f", "input.yaml", "--explore", "100" }, options)
    assert.equal(1, run.status)
    cli.assert_contains(run.stdout, "# Failed: ")
  end)

  it("overwrites nothing", function()
    local folder = fs.tempdir({ ["shop/input.yaml"] = "mine" })
    cli.assert_fails({ "new", folder .. "/shop" }, "input.yaml exists already")
    assert.same({ "input.yaml" }, fs.list(folder .. "/shop"))
  end)

  it("refuses a name that cannot be a policy's, and a place that cannot be written", function()
    cli.assert_fails({ "new", fs.tempdir() .. "/My Shop" }, '"My Shop" cannot name a policy')
    cli.assert_fails({ "new", fs.tempfile("file", "") .. "/shop" }, "cannot write", "Not a directory")
  end)
end)

describe("check", function()
  it("describes a valid policy and its input", function()
    cli.assert_contains(
      neap.output({ "check", "examples/secret-copy", "-f", "examples/secret-copy" }),
      "Policy secret-copy is valid",
      "reads       v1/Namespace",
      "4 objects, of which 1 parent."
    )
  end)

  it("finds faults in syntax, keys, kinds and schemas", function()
    cli.assert_fails({ "check", cli.policy("", "return {") }, "policy.lua:")
    cli.assert_fails({ "check", cli.policy("own = {},", "return {}") }, "own", "owns")
    cli.assert_fails(
      { "check", cli.policy('owns = { "apps/v1/Deploymnet" },', "return {}") },
      "apps/v1/Deployment"
    )
    local source = fs.read("examples/web/policy.lua"):gsub("minimum = 0", "minimun = 0")
    cli.assert_fails({ "check", fs.tempfile("policy.lua", source) }, "minimun", "minimum")
  end)

  it("finds a default that its own schema forbids", function()
    local source = fs.read("examples/web/policy.lua"):gsub("default = 2", 'default = "two"')
    cli.assert_fails({ "check", fs.tempfile("policy.lua", source) }, "replicas", "integer")
  end)

  it("finds what only a pass shows", function()
    local policy = cli.policy("", "return nil")
    neap.output({ "check", policy })
    cli.assert_fails({ "check", policy, "-f", cli.file({ cli.sample("a") }) }, "ConfigMap default/a", "nil")
  end)
end)
