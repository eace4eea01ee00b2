local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local process = require("spec.support.process")
local uv = require("luv")

local PROGRAM = [[
#include <neap/controller.h>
#include <neap/server.h>
#include <stdio.h>
int main(void)
{
    neap_policy *policy = NULL;
    neap_error err = NEAP_ERROR_INIT;
    neap_controller_free(NULL);
    neap_server_free(NULL);
    return neap_policy_load(&policy, "postgres", &err) < 0 || puts(policy->parent_kind) < 0;
}
]]

local SCRIPT = [[
local objects = require("neap.testing").render({ policy = "postgres", objects = { ... } })
print(next(objects) and "rendered")
]]

local function has(program)
  return process.run({ "sh", "-c", 'command -v "$0"', program }).status == 0
end

--- A clone, by URL, of a repository that holds the working tree.
local function clone(into)
  local origin = fs.tempdir()
  local git = { "git", "--git-dir", origin, "--work-tree", fs.root }
  process.output({ "git", "init", "--quiet", "--bare", origin })
  process.output(process.argv(git, "add", "--all"))
  process.output(
    process.argv(git, "-c", "user.name=spec", "-c", "user.email=spec@localhost", "commit", "-m", "spec")
  )
  process.output({ "git", "clone", "--quiet", "file://" .. origin, into })
end

describe("neap, with its checkout gone,", function()
  local prefixes, package = {}, nil

  -- One unoptimised build serves both ways of installing.
  setup(function()
    local work = fs.tempdir()
    local source, build = work .. "/source", work .. "/source/build"
    local options = { timeout = 1500, cwd = work, env = { CCACHE_BASEDIR = source } }
    clone(source)
    local launcher = has("ccache") and "-DCMAKE_C_COMPILER_LAUNCHER=ccache"
    process.output(
      process.argv("cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=None", launcher),
      options
    )
    process.output({ "cmake", "--build", build, "--parallel", #uv.cpu_info() }, options)
    process.output({ "cmake", "--install", build, "--prefix", work .. "/prefix" }, options)
    prefixes["cmake --install"] = work .. "/prefix"
    if has("dpkg-deb") then
      process.output({ "cpack", "--config", build .. "/CPackConfig.cmake" }, options)
      package = work .. "/" .. table.concat(fs.list(work), "\n"):match("neap_%S+%.deb")
      process.output({ "dpkg-deb", "--extract", package, work .. "/unpacked" })
      prefixes["the .deb"] = work .. "/unpacked/usr"
    end
    fs.remove(source)
  end)

  for _, way in ipairs({ "cmake --install", "the .deb" }) do
    local test = (way ~= "the .deb" or has("dpkg-deb")) and it or pending

    test("runs a shipped policy after " .. way, function()
      local prefix, elsewhere = prefixes[way], fs.tempdir({ ["main.c"] = PROGRAM, ["main.lua"] = SCRIPT })
      local parent = prefix .. "/share/neap/examples/postgres/cluster.yaml"
      local env = { NEAP = prefix .. "/bin/neap", LUA_PATH_5_4 = prefix .. "/share/lua/5.4/?.lua;;" }
      local function output(...)
        return process.output({ ... }, { cwd = elsewhere, env = env })
      end
      cli.assert_contains(output(prefix .. "/bin/kubectl-neap", "simulate", "postgres", "-f", parent), "db-2")
      assert.equal("rendered\n", output("lua5.4", "main.lua", parent))

      env.PKG_CONFIG_PATH = output("find", prefix, "-name", "neap.pc", "-printf", "%h")
      output("sh", "-c", "cc main.c -o main $(pkg-config --cflags --libs neap)")
      assert.equal("apps.neap.dev/v1/PostgresCluster\n", output("./main"))

      for path, text in pairs({
        ["man/man1/neap.1"] = ".TH",
        ["bash-completion/completions/neap"] = "complete",
        ["zsh/vendor-completions/_neap"] = "#compdef",
        ["fish/vendor_completions.d/neap.fish"] = "complete",
        ["neap/policies/meta/neap.lua"] = "---@meta",
      }) do
        cli.assert_contains(fs.read(prefix .. "/share/" .. path), text)
      end
      local chart =
        { prefix .. "/share/neap/chart", "--set=policies.postgres.enabled=true", "--kube-version=1.34.0" }
      cli.assert_contains(output("helm", "template", table.unpack(chart)), "kind: Policy")
    end)
  end

  local test = has("dpkg-deb") and it or pending
  test("names its libraries' packages in the .deb", function()
    cli.assert_contains(
      process.output({ "dpkg-deb", "--field", package, "Depends" }),
      "tzdata",
      "libcurl4",
      "liblua5.4"
    )
  end)

  it("makes the same image archive twice, with no shell in it", function()
    local folder, program = fs.tempdir(), prefixes["cmake --install"] .. "/bin/neap"
    for _, name in ipairs({ "a.tar", "b.tar" }) do
      process.output({ "deploy/image/build", program, folder .. "/" .. name })
    end
    process.output({ "cmp", "a.tar", "b.tar" }, { cwd = folder })
    process.output({ "tar", "-xf", "a.tar" }, { cwd = folder })
    assert.equal("65532:65532", json.decode(fs.read(folder .. "/config.json")).config.User)
    local programs = process.output({ "tar", "-tf", "layer.tar", "--wildcards", "*bin/?*" }, { cwd = folder })
    assert.equal("./usr/bin/neap\n", programs)
    local zone = { "tar", "-xOf", "layer.tar", "./usr/share/zoneinfo/Europe/Berlin" }
    assert.equal("TZif", process.output(zone, { cwd = folder }):sub(1, 4))
  end)
end)
