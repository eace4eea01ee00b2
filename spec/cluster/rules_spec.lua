-- The CEL rules in the CRDs of kafka, pulsar and per-node.
local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local json = require("spec.support.json")

local function kafka(roles, listener)
  local spec = {
    image = "kafka",
    pools = { { name = "a", replicas = 1, roles = roles or { "controller", "broker" } } },
    listeners = { listener or { name = "plain", port = 9092 } },
  }
  return { kind = "KafkaCluster", spec = spec }
end

local function listener(field, value)
  return kafka(nil, { name = "plain", port = 9092, [field] = value })
end

local function pulsar(bookies)
  return { kind = "PulsarCluster", spec = { image = "pulsar", bookie = { replicas = bookies } } }
end

local function per_node(seconds)
  return {
    kind = "NodeService",
    spec = { nodeSelector = {}, template = { spec = {} }, minReadySeconds = seconds },
  }
end

describe("the API server", function()
  local ns

  local function apply(object)
    object.apiVersion, object.metadata = "apps.neap.dev/v1", { name = "a" }
    return ns:run({ "create", "--dry-run=server", "-f", "-" }, { stdin = json.encode(object) })
  end

  setup(function()
    cluster.install_crds("kafka", "pulsar", "per-node")
    ns = cluster.namespace()
  end)

  it("accepts parents that are just within the rules", function()
    for _, object in ipairs({ kafka(), pulsar(52), per_node(899) }) do
      assert.equal("", apply(object).stderr)
    end
  end)

  for message, object in pairs({
    ["has a role twice"] = kafka({ "broker", "broker" }),
    ["must have the role controller"] = kafka({ "broker" }),
    ["must have the role broker"] = kafka({ "controller" }),
    ["the cluster's own listeners"] = listener("name", "replication"),
    ["9090 and 9091"] = listener("port", 9091),
    ["nodePort does not apply"] = listener("nodePort", 31000),
    ["advertisedHost needs"] = listener("advertisedHost", "a"),
    ["sourceRanges needs"] = listener("sourceRanges", { "192.0.2.0/24" }),
    ["at most 60 replicas"] = pulsar(53),
    ["must be greater than minReadySeconds"] = per_node(900),
  }) do
    it(("refuses a %s: %s"):format(object.kind, message), function()
      cli.assert_contains(apply(object).stderr, message)
    end)
  end
end)
