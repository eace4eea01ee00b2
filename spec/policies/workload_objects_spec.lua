local fs = require("spec.support.fs")
local json = require("spec.support.json")
local snippet = require("spec.support.snippet")
local testing = require("neap.testing")

local function value(expression)
  return snippet.value('local workload = require("neap.workload") return ' .. expression)
end

describe("neap.workload's Services", function()
  it("take ports by name in a fixed order, or as a list", function()
    local named = value('workload.service("s", { app = "a" }, { web = 80, db = 5 })')
    assert.same({ { name = "db", port = 5 }, { name = "web", port = 80 } }, named.spec.ports)
    assert.same({ app = "a" }, named.spec.selector)
    local listed = value('workload.service("s", {}, { { name = "z", port = 1 }, { name = "a", port = 2 } })')
    assert.same({ { name = "z", port = 1 }, { name = "a", port = 2 } }, listed.spec.ports)
  end)

  it("list unready peers when headless, and take further fields", function()
    local service =
      value('workload.headless("s", { a = "b" }, { db = 5 }, { metadata = { labels = { c = "d" } } })')
    assert.same({ name = "s", labels = { c = "d" } }, service.metadata)
    assert.same({ "None", true }, { service.spec.clusterIP, service.spec.publishNotReadyAddresses })
  end)
end)

describe("neap.workload's properties", function()
  it("keep a value on its line", function()
    assert.equal("a=1\\u000ab=2\\\\\nc=3\n", value([[workload.properties({ c = 3, a = "1\nb=2\\" })]]))
    snippet.assert_raises('require("neap.workload").properties({ ["a=1\\nb"] = 2 })', "a name has only")
  end)
end)

describe("neap.workload's passwords", function()
  local function policy(options)
    return fs.tempfile(
      "policy.lua",
      ([[local workload = require("neap.workload")
      return {
        name = "vault",
        parent = { apiVersion = "example.com/v1", kind = "Vault", spec = { type = "object" } },
        owns = { "v1/Secret", "v1/PersistentVolumeClaim" },
        components = { main = { desired = function(ctx)
          return workload.passwords(ctx, "keys", { "a", "b" }, %s)
        end } },
      }]]):format(options)
    )
  end
  local parent = { apiVersion = "example.com/v1", kind = "Vault", metadata = { name = "v" } }

  it("differ from each other, and stand beside plain entries", function()
    local data = testing
      .render({ policy = policy('{ plain = { user = "me" } }'), objects = { parent } })
      :get("Secret/keys").data
    assert.equal("bWU=", data.user)
    assert.equal(44, #data.a)
    assert.not_equal(data.a, data.b)
  end)

  it("are not made anew when they are lost", function()
    testing.simulate({
      policy = policy("nil"),
      objects = { parent },
      steps = { { delete = "Secret/keys", expect = { degraded = "is gone" } } },
    })
  end)

  it("go with the parent, unless they are in the data", function()
    for options, expect in pairs({
      ["nil"] = { objects = { ["Secret/keys"] = json.null } },
      ["{ in_data = true }"] = { objects = { ["Secret/keys"] = { kind = "Secret" } } },
    }) do
      local steps = { { delete = "Vault/v" }, { expect = expect } }
      testing.simulate({ policy = policy(options), objects = { parent }, steps = steps })
    end
  end)

  it("need a list of keys", function()
    snippet.assert_raises('require("neap.workload").passwords(ctx, "s", "password")', "must be a list")
  end)
end)
