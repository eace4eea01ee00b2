-- The limits of docs/limits.md: what is at the limit is served, and one more is refused with the limit's name.
local fs = require("spec.support.fs")
local kit = require("spec.support.kit")
local large = require("spec.support.large_cluster")
local neap = require("spec.support.neap")
local snippet = require("spec.support.snippet")
local testing = require("neap.testing")

local MANY = "spec/support/policies/many.lua"

local function assert_limit(run, most, refusal)
  local served, refused = run(most), run(most + 1)
  assert.equal(0, served.status, served.stderr)
  assert.equal(2, refused.status, refused.stderr)
  assert.matches(refusal, refused.stdout .. refused.stderr, 1, true)
end

local ACCOUNTS = [[local all = {}
  for i = 1, N do all[i] = { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = "a" .. i } } end
  return all]]
local NESTED = "local t = {} for _ = 2, N do t = { t } end neap.hash(t)"
local FETCH = "{ fetch = { kind = 'v1/ServiceAccount', name = 'a' .. i } }"
local ACTION =
  "{ key = 'k' .. i, reason = 'r', patch = { kind = 'v1/ServiceAccount', name = 'a', body = {} } }"

-- Its name, the limit, Lua that goes as far as N, and the refusal.
local IN_SCRIPTS = {
  { "objects of one parent", 10000, ACCOUNTS, "a parent may have up to 10000 objects" },
  { "nesting", 200, NESTED, "is nested over 200 deep" },
  { "text that is decoded", 4 << 20, "neap.json.decode((' '):rep(N))", "the text is over 4 MiB" },
  { "text that is hashed", (4 << 20) - 1, "neap.hash(('x'):rep(N))", "would be over 4 MiB" },
  { "ctx.memory", 16384, "ctx.memory.n = ('x'):rep(N - 8)", "may take 16384" },
  { "ctx.memory.members", 262144, "ctx.memory.members = { n = ('x'):rep(N - 8) }", "may take 262144" },
  {
    "requests in one ctx:probe",
    1000,
    ("local all = {} for i = 1, N do all[i] = %s end ctx:probe(all)"):format(FETCH),
    "over 1000 requests at once",
  },
  { "rounds", 32, ("for i = 2, N do ctx:probe({ %s }) end"):format(FETCH), "after 32 rounds" },
  { "waits", 1000, "for i = 1, N do ctx:wait('for ' .. i) end", "called over 1000 times" },
  { "actions", 1000, ("for i = 1, N do ctx:act(%s) end"):format(ACTION), "called over 1000 times" },
  { "the length of ctx:random", 4096, "ctx:random(N)", "from 1 to 4096" },
  { "calls of ctx:random", 20000, "for _ = 1, N do ctx:random(1) end", "called over 20000 times" },
}

describe("the limit on", function()
  for _, case in ipairs(IN_SCRIPTS) do
    it(case[1], function()
      assert_limit(function(count)
        local body = ("local N = %d do %s end return {}"):format(count, case[3])
        return snippet.plan(fs.tempfile("main.lua", snippet.policy(body)))
      end, case[2], case[4])
    end)
  end

  it("components", function()
    assert_limit(function(count)
      return snippet.plan(
        fs.tempfile(
          "main.lua",
          ([[local all = {}
          for i = 1, %d do all["c" .. i] = { desired = function() return {} end } end
          return { name = "wide", parent = { apiVersion = "v1", kind = "ConfigMap" }, components = all }]]):format(
            count
          )
        )
      )
    end, 256, "256")
  end)

  it("members of a set", function()
    assert_limit(function(size)
      local parent =
        "{ apiVersion: specs.neap.dev/v1, kind: Many, metadata: { name: m }, spec: { size: %d } }"
      return neap.run({ "plan", MANY, "-f", fs.tempfile("parent.yaml", parent:format(size)) })
    end, 1000, "m would have 1001 members, and a set may have 1000")
  end)
end)

describe("a large cluster", function()
  local function play(size, ...)
    local parent = kit.object("specs.neap.dev/v1", "Many", "m", { spec = { size = size } })
    return testing.simulate({ policy = MANY, steps = { { apply = parent }, ... } })
  end

  it("has a set whose records take more than the rest of ctx.memory may", function()
    local run = play(200)
    assert.equal("active", run:get("Many/m").status.neap.memory.members.m.members["m-199"].phase)
  end)

  it("has a set of 500 members, which starts to roll and to shrink #long", function()
    local run = play(
      500,
      { patch = { spec = { image = "app:2" } }, ["for"] = 8, expect = { disrupted = { "m-499", "m-498" } } },
      { patch = { spec = { size = 498 } }, ["for"] = 12 }
    )
    assert.is_nil(run:get("Pod/m-498"))
  end)

  it("has a Pod of per-node on each of 5,000 nodes", function()
    local arguments = { "plan", "per-node", "-f", "examples/per-node/service.yaml" }
    for _, path in ipairs(large.write(fs.tempdir(), 5000)) do
      table.move({ "-f", path }, 1, 2, #arguments + 1, arguments)
    end
    local result = neap.run(arguments)
    assert.equal(0, result.status, result.stderr)
    assert.matches(
      "patch Pod audit-api-1 [preconditions]: its node no longer matches",
      result.stdout,
      1,
      true
    )
    assert.matches("replicas: 4999", result.stdout, 1, true)
  end)
end)
