local snippet = require("spec.support.snippet")

local function value(expression)
  return snippet.value('local settings = require("neap.settings") return ' .. expression)
end

local function refusal(rules, values)
  return value(([[(function()
    local said = "taken"
    local ctx = { refuse = function(_, message) said = message error("refused") end }
    pcall(settings.check, ctx, %s, %s, "spec.config")
    return said
  end)()]]):format(rules, values))
end

describe("neap.settings", function()
  local MANAGED = '{ managed = "port server.*" }'
  local ANY_CASE = '{ managed = "dataDir", refused = { Include = "it reads a file" }, key = string.lower }'

  for _, case in ipairs({
    { MANAGED, "nil", "taken" },
    { MANAGED, '{ Port = 1, ports = "é \\\\", servers = 2 }', "taken" },
    { MANAGED, "{ port = 1 }", 'spec.config["port"]: the policy manages this setting' },
    { MANAGED, '{ ["server.1"] = 1 }', 'spec.config["server.1"]: the policy manages this setting' },
    { ANY_CASE, "{ DATADIR = 1 }", 'spec.config["DATADIR"]: the policy manages this setting' },
    { ANY_CASE, "{ include = 1 }", 'spec.config["include"]: it reads a file' },
    { ANY_CASE, "{ Zone = 1, zone = 1 }", 'spec.config["zone"]: is the same setting as Zone' },
    { "{}", '{ ["a\\nport"] = 1 }', 'spec.config["a\\nport"]: a name has only letters' },
    { "{}", '{ ["port "] = 1 }', 'spec.config["port "]: a name has only letters' },
    { "{ dotted = true }", '{ ["a=1"] = 1 }', 'spec.config: "a=1" is not the name of a setting' },
    { "{ dotted = true }", '{ a = "1\\rport=2" }', "spec.config.a: the value has a control character" },
    { "{ ascii = true }", '{ a = "[1] ~" }', "taken" },
    { "{ ascii = true }", '{ a = "1\\\\" }', "only printable ASCII characters, and no backslash" },
    { "{ ascii = true }", '{ a = "é" }', "only printable ASCII characters, and no backslash" },
    { "{ key = string.lower, fault = function(k, v) return k .. v end }", "{ A = 1 }", '["A"]: a1' },
  }) do
    it(("says of %s: %s"):format(case[2], case[3]), function()
      assert.matches(case[3], refusal(case[1], case[2]), 1, true)
    end)
  end

  it("keeps the later of two spellings", function()
    assert.same(
      { ZONE = 3, other = 1 },
      value(
        "settings.merge({ key = string.lower }, { zone = 1, other = 1 }, nil, { Zone = 2 }, { ZONE = 3 })"
      )
    )
  end)

  it("writes each property on one line", function()
    assert.equal(
      "a=1\\u000ab=2\nc=\\\\\nd=\\u00e9\\ud83d\\ude00\n",
      value('settings.properties({ d = "é😀", a = "1\\nb=2", c = "\\\\" })')
    )
    assert.is_false(value('(pcall(settings.properties, { ["a\\nb"] = 1 }))'))
  end)
end)
