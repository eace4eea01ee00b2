-- This build, on what people wrote for the release: its examples, scenarios and specs.
local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local recorded = require("spec.compat.recorded")

local EXAMPLES = {
  "postgres --scenario examples/postgres/story.yaml",
  "postgres -f examples/postgres/cluster.yaml --then examples/postgres/new-image.yaml",
  "examples/postgres-custom --scenario examples/postgres/story.yaml",
  "zookeeper -f examples/zookeeper/cluster.yaml --then examples/zookeeper/grow-and-upgrade.yaml",
  "kafka -f examples/kafka/cluster.yaml --scenario examples/kafka/rollout.yaml",
  "pulsar -f examples/pulsar/cluster.yaml --scenario examples/pulsar/rollout.yaml",
  "per-node -f examples/per-node/service.yaml --then examples/per-node/new-page.yaml",
  "statefulset -f examples/statefulset/statefulset.yaml --scenario examples/statefulset/upgrade.yaml",
  "examples/service-name -f examples/service-name/single.yaml --then examples/service-name/split.yaml",
  "examples/migration -f examples/migration/app.yaml",
  "examples/secret-copy -f examples/secret-copy/secret.yaml",
  "examples/web -f examples/web/web.yaml",
}

-- The specs of the shipped policies have successors in spec/policies, so they wait for the tier long.
local SPECS = {
  members = "",
  statefulset = "",
  per_node = " #long",
  kafka = " #long",
  postgres = " #long",
  postgres_faults = " #long",
  pulsar = " #long",
  pulsar_scripts = " #long",
  zookeeper = " #long",
}

local function words(text)
  local list = {}
  for word in text:gmatch("%S+") do
    table.insert(list, word)
  end
  return list
end

describe("the release's example", function()
  local source

  setup(function()
    source = recorded.source()
    recorded.correct(source)
  end)

  local function play(command)
    local result = neap.run(words("simulate " .. command), { cwd = source })
    assert.equal(0, result.status, result.stdout .. result.stderr)
  end

  for _, command in ipairs(EXAMPLES) do
    it("plays: " .. command, function()
      play(command)
    end)
    if not command:find("^examples/") then
      it("plays on a copy of the release's policy: " .. command, function()
        play("policies/" .. command)
      end)
    end
  end
end)

describe("the release's spec", function()
  local source

  -- The specs name shipped policies by their folders, and those must be this build's.
  setup(function()
    source = recorded.source()
    recorded.correct(source)
    fs.remove(source .. "/policies")
    process.output({ "cp", "-r", fs.root .. "/policies", source })
  end)

  for name, tag in pairs(SPECS) do
    it(("%s_spec.lua passes%s"):format(name, tag), function()
      local script = 'lua5.4 "$(command -v busted)" "$0"'
      local options = { cwd = source, env = { NEAP_RESULTS = false }, timeout = 1200 }
      local result = process.run({ "sh", "-c", script, ("spec/policies/%s_spec.lua"):format(name) }, options)
      assert.equal(0, result.status, result.stdout:gsub("  ok   [^\n]*\n", "") .. result.stderr)
      cli.assert_contains(result.stdout, "  ok   ")
    end)
  end
end)
