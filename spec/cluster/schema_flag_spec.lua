-- The newer cluster is the real one's own document, with a field and a kind added.
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")

local POLICY = [[
  local ports = { { containerPort = 80 } }
  local container = { name = "a", image = "a", ports = ports, resources = { limits = { cpu = 1 } } }
  local pod = { containers = { container }, futures = { { name = "x" } }, %s }
  local template = { metadata = { labels = { a = "b" } }, spec = pod }
  local spec = { selector = { matchLabels = { a = "b" } }, template = template }
  return {
    { apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "a" }, spec = spec },
    { apiVersion = "apps/v1", kind = "ControllerFuture", metadata = { name = "a" }, revision = 1 },
  }]]

local function policy(more)
  local owns =
    '"apps/v1/Deployment", "apps/v1/ControllerFuture", "apiextensions.k8s.io/v1/CustomResourceDefinition"'
  return cli.policy(("owns = { %s },"):format(owns), POLICY:format(more or ""))
end

---@param path string on the API server
---@param references string how the document's references start
local function newer(path, references)
  local text = cluster.admin:kubectl("get", "--raw", path)
  local field = ('"futures":{"type":"array","items":{"$ref":"%sio.k8s.api.core.v1.EnvVar"}},'):format(
    references
  )
  text = text:gsub('"hostUsers":{', field .. "%0")
  text = text:gsub("ControllerRevision", "ControllerFuture"):gsub("controllerrevisions", "controllerfutures")
  return fs.tempfile("schema.json", text)
end

describe("--schema", function()
  for path, references in pairs({
    ["/openapi/v2"] = "#/definitions/",
    ["/openapi/v3/apis/apps/v1"] = "#/components/schemas/",
  }) do
    it("takes new fields and kinds from " .. path, function()
      local schema, parent = newer(path, references), cli.file({ cli.sample("p") })
      local known =
        cli.policy('owns = { "apps/v1/Deployment" },', (POLICY:format(""):gsub("[^\n]*Future.-\n", "")))
      cli.assert_contains(
        neap.run({ "render", known, "-f", parent }).stderr,
        "futures: unknown field",
        "--schema"
      )
      neap.output({ "render", known, "-f", parent, "--schema", schema })
      for _, command in ipairs({ "check", "plan", "render", "simulate" }) do
        local output = neap.output({ command, policy(), "-f", parent, "--schema", schema })
        cli.assert_contains(output, "ControllerFuture")
      end
      cli.assert_contains(neap.output({ "manifests", policy(), "--schema", schema }), "- controllerfutures")
      for more, message in pairs({
        ["futuers = {}"] = 'did you mean "futures"',
        ["futures = { { name = 1 } }"] = "futures[0].name",
        ["priority = 1 << 40"] = "32 bits",
        ['overhead = { cpu = "much" }'] = "overhead.cpu",
      }) do
        cli.assert_fails({ "check", policy(more), "-f", parent, "--schema", schema }, message)
      end
    end)
  end

  it("changes nothing if the cluster is of neap's own version", function()
    local schema = fs.tempfile("schema.json", cluster.admin:kubectl("get", "--raw", "/openapi/v2"))
    local arguments = { "simulate", "postgres", "-f", "examples/postgres/cluster.yaml", "-o", "json" }
    local plain = neap.output(arguments)
    table.insert(arguments, "--schema=" .. schema)
    assert.same(json.decode(plain), json.decode(neap.output(arguments)))
  end)

  it("refuses a file that is no such document", function()
    local index = fs.tempfile("index.json", cluster.admin:kubectl("get", "--raw", "/openapi/v3"))
    cli.assert_fails({ "check", "postgres", "--schema", index }, index .. " describes no kind")
    cli.assert_fails({ "check", "postgres", "--schema", index .. "x" }, "--schema: ", "No such file")
  end)
end)
