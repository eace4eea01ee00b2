local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local growing = require("spec.support.growing")
local neap = require("spec.support.neap")

---@return string[] findings, string stdout
local function check(new, old, ...)
  local result = neap.run({ "check", new, "--against", old, ... })
  local findings, breaking = {}, false
  for effect, text in assert(result.stdout:match("\nAgainst.*"), result.stderr):gmatch("\n  (%l+) +([^\n]+)") do
    table.insert(findings, effect .. " " .. text)
    breaking = breaking or effect ~= "note"
  end
  assert.equal(breaking and 1 or 0, result.status)
  return findings, result.stdout
end

local function change(new, old, ...)
  return check(growing.policy(new), growing.policy(old), ...)
end

local function field(schema)
  return "spec.properties.x = " .. schema
end

describe("check --against", function()
  -- Each pair narrows a field, so the reverse is harmless.
  for expected, schemas in pairs({
    ["refuses spec.x: type number -> integer"] = { '{ type = "number" }', '{ type = "integer" }' },
    ["refuses spec.x: minimum 1 -> 2"] = {
      '{ type = "integer", minimum = 1 }',
      '{ type = "integer", minimum = 2 }',
    },
    ["refuses spec.x: maxLength none -> 5"] = { '{ type = "string" }', '{ type = "string", maxLength = 5 }' },
    ["refuses spec.x: exclusiveMaximum none -> true"] = {
      '{ type = "number", maximum = 1 }',
      '{ type = "number", maximum = 1, exclusiveMaximum = true }',
    },
    ['refuses spec.x: "b" is no longer allowed'] = {
      '{ type = "string", enum = { "a", "b" } }',
      '{ type = "string", enum = { "a" } }',
    },
    ['refuses spec.x[*]: pattern none -> "^a"'] = {
      '{ type = "array", items = { type = "string" } }',
      '{ type = "array", items = { type = "string", pattern = "^a" } }',
    },
    ["refuses spec.x.*: type integer or string -> string"] = {
      '{ type = "object", additionalProperties = { ["x-kubernetes-int-or-string"] = true } }',
      '{ type = "object", additionalProperties = { type = "string" } }',
    },
    ["refuses spec.x.y: it is now required, and has no default"] = {
      '{ type = "object", properties = { y = { type = "string" } } }',
      '{ type = "object", required = { "y" }, properties = { y = { type = "string" } } }',
    },
    ['refuses spec.x: a new rule, which only the API server can try: "self > 1"'] = {
      '{ type = "integer" }',
      '{ type = "integer", ["x-kubernetes-validations"] = { { rule = "self > 1" } } }',
    },
    ["drops spec.x: the field is gone, and stored values go with it"] = { '{ type = "string" }', "nil" },
    ["drops spec.x: it no longer keeps fields that the schema does not name"] = {
      '{ type = "object", ["x-kubernetes-preserve-unknown-fields"] = true }',
      '{ type = "object" }',
    },
  }) do
    it("says: " .. expected, function()
      assert.same({ expected }, (change(field(schemas[2]), field(schemas[1]))))
      assert.same({}, (change(field(schemas[1]), field(schemas[2]))))
    end)
  end

  for new, expected in pairs({
    ['parent.apiVersion = "example.com/v2"'] = "refuses version v1: stored parents may name it",
    ['parent.apiVersion = "example.com/v2" parent.versions = { "v1" }'] = "note version v1: "
      .. "parents will be stored as v2",
    ['parent.kind = "Box"'] = "abandons parent: example.com/v1/Crate -> example.com/v1/Box",
    ['parent.scope = "Cluster"'] = "refuses parent.scope: Namespaced -> Cluster",
    ['policy.name = "box"'] = "abandons name: crate -> box",
    ["spec.properties.replicas.default = 3"] = "note spec.replicas: default 2 -> 3",
    ['image = "other"'] = "restarts Crate default/sample: 2 Pods of Deployment sample",
    ["policy.components.main.desired = function(ctx) return { desired(ctx)[2] } end"] = "deletes "
      .. "Crate default/sample: Conf",
  }) do
    it("names the one consequence of " .. new, function()
      local findings = change(new)
      assert.equal(1, #findings, table.concat(findings, "\n"))
      cli.assert_contains(findings[1], expected)
    end)
  end

  it("names the parents that the schema or validate would refuse, or that are left out", function()
    local crates = {
      growing.crate("example.com/v1", "large", { replicas = 8 }),
      growing.crate("example.com/v1", "rude", { text = "rude" }),
      growing.crate("example.com/v1", "fine"),
      growing.crate("example.com/v1", "legacy"),
    }
    crates[4].metadata.labels = { legacy = "" }
    local new = [[spec.properties.replicas.maximum = 5
      parent.selector = "!legacy"
      function parent.validate(ctx) if ctx.spec.text == "rude" then ctx:refuse("spec.text: be kind") end end]]
    local findings, text = change(new, nil, "-f", cli.file(crates))
    cli.assert_contains(text, "default/large: spec.replicas: must be at most 5", "default/rude: ", "be kind")
    cli.assert_contains(text, "default/legacy: the policy no longer serves it", "4 parents from the files")
    assert.equal(5, #findings)
  end)

  it("names the members that an extension would restart, and none for the policy itself", function()
    local parents = "--filename=examples/postgres/cluster.yaml"
    local extension = fs.tempfile(
      "policy.lua",
      [[
local policy = require("neap.policies.postgres")
local hooks = policy.components.postgres.hooks
local member = hooks.member
function hooks.member(...)
  local blueprint = member(...)
  blueprint.pod.spec.priorityClassName = "high"
  return blueprint
end
return policy]]
    )
    assert.same({}, (check("postgres", "postgres", parents)))
    cli.assert_contains(
      check(extension, "postgres", parents)[1],
      "restarts PostgresCluster",
      "db-0, db-1, db-2"
    )
  end)

  it("says when it could not look for restarts", function()
    local odd = field('{ type = "string", pattern = "^[0-9]+$" } spec.required = { "x" }')
    cli.assert_contains(select(2, change(odd, odd)), "Restarts were not checked")
  end)

  it("refuses what it cannot compare", function()
    cli.assert_fails({ "check", "postgres", "kafka", "--against", "postgres" }, "give only one")
    cli.assert_fails({ "check", "postgres", "--against", "absent.lua" }, "absent.lua")
  end)
end)
