-- Every name that a script, a policy or a C program could use with the release is still there.
local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local lyaml = require("lyaml")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local recorded = require("spec.compat.recorded")

local SHIPPED = { "kafka", "per-node", "postgres", "pulsar", "statefulset", "zookeeper" }

-- What lies below these is the cluster's or a model's, and no part of neap's format.
local OPAQUE = { after = true, before = true, items = true, models = true, objects = true }

local function add_fields(names, path, value)
  local list = type(value) == "table" and getmetatable(value).__jsontype == "array"
  names[("%s: %s"):format(path, list and "list" or type(value))] = true
  if type(value) == "table" and not OPAQUE[path:match("%w*$")] then
    for key, member in pairs(value) do
      local by_name = path:find("%.pods$") or path:find("%.verbs$")
      add_fields(names, path .. (list and "[]" or by_name and ".*" or "." .. key), member)
    end
  end
end

local function add_schema(names, path, schema)
  names[("%s: %s"):format(path, schema.type or "any")] = true
  if schema.default ~= nil and type(schema.default) ~= "table" then
    names[("%s = %s"):format(path, schema.default)] = true
  end
  for _, value in ipairs(schema.enum or {}) do
    names[("%s may be %s"):format(path, value)] = true
  end
  for key, field in pairs(schema.properties or {}) do
    add_schema(names, path .. "." .. key, field)
  end
  if schema.items then
    add_schema(names, path .. "[]", schema.items)
  end
end

local LIST_NAMES = [[
    local function list(path, value, depth)
      ctx:log(path .. ": " .. (type(value) == "function" and "function" or "value"))
      for key, member in pairs(depth > 0 and type(value) == "table" and value or {}) do
        if type(key) == "string" then list(path .. "." .. key, member, depth - 1) end
      end
    end
    for name, module in pairs(modules) do list(name, module, 2) end
    for name, policy in pairs(policies) do list(name .. ".components", policy.components, 3) end
    for name in methods:gmatch("%S+") do list("ctx." .. name, ctx[name], 0) end
    return {}
]]

describe("this build has the release's", function()
  local source

  setup(function()
    source = recorded.source()
  end)

  it("commands and flags", function()
    local names = {}
    for command in neap.output({ "--help" }):match("Commands:(.-\n)\n"):gmatch("\n  (%l+)") do
      local flags = neap.output({ command, "--help" }):match("\nFlags:(.*)") or ""
      for short, long, value in flags:gmatch("\n  ([-%a, ][-%a, ][, ] )(%-%-[%l-]+) ?(%S*)") do
        names[("%s %s%s"):format(command, long, value ~= "" and " VALUE" or "")] = true
        names[("%s %s"):format(command, short:find("%S") and short .. long or "")] = short:find("%S")
        for choice in value:find("|") and value:gmatch("%l+") or function() end do
          names[("%s %s=%s"):format(command, long, choice)] = true
        end
      end
    end
    recorded.assert_still_has("flags", names)
  end)

  it("JSON fields", function()
    local names, stored = {}, cli.file(recorded.objects("postgres/at-rest"))
    local rolling = cli.file(recorded.objects("zookeeper/mid-roll"))
    for _, arguments in ipairs({
      { "plan", "postgres", "-f", "examples/postgres/cluster.yaml" },
      { "plan", "postgres", "-f", stored, "-f", "examples/postgres/new-image.yaml" },
      { "render", "examples/web", "-f", "examples/web/web.yaml" },
      { "simulate", "postgres", "--scenario", "examples/postgres/story.yaml", "--faults", "1" },
      { "status", "-f", stored },
      { "status", "-f", rolling },
    }) do
      local output = neap.json(arguments, { cwd = source })
      for _, value in ipairs(arguments[1] == "status" and output.items or { output }) do
        add_fields(names, arguments[1], value)
      end
    end
    recorded.assert_still_has("json", names)
  end)

  it("fields and defaults in the CRDs", function()
    local names = {}
    for _, crd in
      ipairs(lyaml.load(neap.output(process.argv("manifests", "--crds", SHIPPED)), { all = true }))
    do
      for _, version in ipairs(crd.spec.versions) do
        add_schema(names, crd.metadata.name .. "/" .. version.name, version.schema.openAPIV3Schema)
      end
    end
    recorded.assert_still_has("crds", names)
  end)

  it("Lua functions, components and hooks", function()
    local stubs, methods = fs.read(source .. "/policies/meta/context.lua"), {}
    for name in stubs:gmatch("\nfunction %w+:([%w_]+)") do
      table.insert(methods, name)
    end
    local head = [[
local modules, policies, methods = {}, {}, %q
for _, name in ipairs({ "neap", "neap.members", "neap.workload" }) do modules[name] = require(name) end
for name in (%q):gmatch("%%S+") do policies[name] = require("neap.policies." .. name) end
]]
    local policy = cli.policy("", LIST_NAMES)
    fs.write(policy, head:format(table.concat(methods, " "), table.concat(SHIPPED, " ")) .. fs.read(policy))
    local names = {}
    for _, line in ipairs(neap.json({ "plan", policy, "-f", cli.file({ cli.sample("p") }) }).parents[1].logs) do
      names[line] = true
    end
    recorded.assert_still_has("lua", names)
  end)

  it("C headers, and a program that was written for them gives the same results", function()
    local build, prefix = neap.path:match("^(.*)/"), fs.tempdir()
    if not fs.exists(build .. "/cmake_install.cmake") then
      return pending("NEAP is not in a build folder")
    end
    process.output({ "cmake", "--install", build, "--prefix", prefix })
    local env = { PKG_CONFIG_PATH = process.output({ "find", prefix, "-name", "neap.pc", "-printf", "%h" }) }
    local compile = "cc -std=c11 -Wall -Werror -fsanitize=address,undefined spec/compat/embedder.c"
      .. ' -o "$0" $(pkg-config --cflags --libs neap)'
    process.output({ "sh", "-c", compile, prefix .. "/embedder" }, { env = env })
    local output = process.output({ prefix .. "/embedder" })
    assert.equal(
      recorded.text("embedder.txt", function()
        return output
      end),
      output
    )
  end)
end)
