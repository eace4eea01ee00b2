local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local uv = require("luv")

describe("neap run PATH", function()
  local ns

  setup(fleet.install_crd)

  before_each(function()
    ns = cluster.namespace()
    fleet.create(ns, 2)
  end)

  it("reloads a file, and keeps the last good revision while it is broken", function()
    local path = fs.tempfile("unit.lua", fleet.source("unit", "one"))
    local neap = controller.start({ path, namespace = ns })
    fs.write(path, fleet.source("unit", "two"))
    fleet.await_versions(ns, { two = 2 })

    for _, case in ipairs({
      { "return = 1", "unit.lua:1:" },
      { fleet.source("other", "three"), "is now named" },
      { nil, "No such file" },
    }) do
      if case[1] then
        fs.write(path, case[1])
      else
        fs.remove(path)
      end
      assert.matches("cannot reload", neap:await_log(case[2]))
    end
    assert.equal(0, neap:metric("neap_policy_loaded"))
    ns:delete("configmap/u01")
    fleet.await_versions(ns, { two = 2 })

    fs.write(path, fleet.source("unit", "four"))
    fleet.await_versions(ns, { four = 2 })
    assert.equal(1, neap:metric("neap_policy_loaded"))
  end)

  it("follows the files that the policy reads, and the modules of --lib", function()
    local lib = fs.tempdir({ ["team/dash.lua"] = 'return "-"' })
    local more = [[local neap, desired = require("neap"), policy.components.config.desired
      local first = neap.file("first.txt") .. require("team.dash")
      function policy.components.config.desired(ctx)
        local found, text = pcall(function() return neap.file("units/" .. ctx.name) end)
        version = first .. (found and text or "none")
        return desired(ctx)
      end]]
    local folder = fs.tempdir({ ["policy.lua"] = fleet.source("unit", "", more), ["first.txt"] = "a" })
    local neap = controller.start({ folder, "--lib", lib, namespace = ns })
    fleet.await_versions(ns, { ["a-none"] = 2 })
    fs.remove(folder .. "/first.txt")
    assert.matches("first.txt", neap:await_log("cannot reload"), 1, true)
    fs.write(folder .. "/first.txt", "b")
    fleet.await_versions(ns, { ["b-none"] = 2 })
    fs.write(folder .. "/units/u01", "new")
    fleet.await_versions(ns, { ["b-new"] = 1, ["b-none"] = 1 })
    fs.write(lib .. "/team/dash.lua", 'return "+"')
    fleet.await_versions(ns, { ["b+new"] = 1, ["b+none"] = 1 })
  end)

  it("does not fall back on a shipped policy when a folder of its name goes", function()
    local folder = fs.tempdir({ ["postgres/policy.lua"] = fleet.source("postgres", "own") })
    local neap = controller.start({ "postgres", namespace = ns, cwd = folder })
    fs.remove(folder .. "/postgres")
    assert.matches("cannot read ./postgres", neap:await_log("cannot reload"), 1, true)
    ns:delete("configmaps", "--selector=neap.dev/policy")
    fleet.await_versions(ns, { own = 2 })
  end)

  it("follows a module behind the links of a mounted ConfigMap", function()
    local folder = fs.tempdir()
    local function publish(version)
      fs.write(
        ("%s/..%s/policy.lua"):format(folder, version),
        fleet.source("unit", "", 'version = require("version")')
      )
      fs.write(("%s/..%s/version.lua"):format(folder, version), ("return %q"):format(version))
      assert(uv.fs_symlink(".." .. version, folder .. "/..next"))
      assert(uv.fs_rename(folder .. "/..next", folder .. "/..data"))
    end
    publish("one")
    assert(uv.fs_symlink("..data/policy.lua", folder .. "/policy.lua"))
    assert(uv.fs_symlink("..data/version.lua", folder .. "/version.lua"))
    controller.start({ folder .. "/policy.lua", namespace = ns })
    fleet.await_versions(ns, { one = 2 })

    publish("two")
    fs.remove(folder .. "/..one")
    fleet.await_versions(ns, { two = 2 })
  end)
end)
