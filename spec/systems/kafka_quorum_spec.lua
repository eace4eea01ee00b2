local certificates = require("spec.support.certificates")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local json = require("spec.support.json")
local kafka = require("spec.support.kafka")
local wait = require("spec.support.wait")

local PARENT, SLOW = "kafkacluster/k", 600

local function pools(controllers)
  return {
    { name = "b", roles = { "broker" }, replicas = 1 },
    { name = "c", roles = { "controller" }, replicas = controllers },
  }
end

describe("a dynamic quorum, under a producer, #long", function()
  local ns, client

  local function directory_of(pod)
    return ns:exec(pod, { "cat", "/var/lib/kafka/data/log/meta.properties" }):match("directory%.id=(%S+)")
  end

  local function await_new_disk(pod, old)
    local new = wait.eventually(function()
      return directory_of(pod) ~= old and directory_of(pod)
    end, SLOW)
    ns:await_condition(PARENT, "Ready", "True", SLOW)
    local voters = client:quorum():match("CurrentVoters:[^\n]*")
    assert.matches(new, voters, 1, true)
    assert.not_matches(old, voters, 1, true)
    assert.same({ 1, 2, 3 }, client:voters())
  end

  setup(function()
    cluster.install_crds("kafka")
    ns = cluster.namespace()
    controller.start({ "kafka", namespace = ns })
    kafka.create(ns, pools(1), nil, { image = cluster.image("kafka40") })
    client = kafka.client(ns)
  end)

  it("is upgraded from Kafka 4.0, and has its metadata.version raised", function()
    local function level()
      local command = client:command("FeatureCommand", "--bootstrap-server", client.servers, "describe")
      return ns:exec("client", command):match("metadata%.version[^\n]*FinalizedVersionLevel: (%d%.%d)")
    end
    kafka.change(ns, { image = cluster.image("kafka") })
    assert.equal("4.0", level())
    kafka.operate(ns, "raise-metadata-version")
    wait.eventually(function()
      assert.equal("4.1", level())
    end)
  end)

  it("goes 1, 3, 5, 3 with no restart", function()
    for _, ids in ipairs({ { 1, 2, 3 }, { 1, 2, 3, 4, 5 }, { 1, 2, 3 } }) do
      local before = kafka.incarnations(ns)
      kafka.change(ns, { pools = pools(#ids) })
      assert.same(ids, client:voters())
      for name, now in pairs(kafka.incarnations(ns)) do
        assert.same(before[name] or now, now)
      end
      client:await_writes()
    end
  end)

  it("replaces the disk of its founder, and the broker finds the next leader", function()
    local broker, old = kafka.incarnations(ns)["k-b-0"], directory_of("k-c-1")
    ns:kubectl("annotate", "pvc/data-k-c-1", "neap.dev/replace=true")
    await_new_disk("k-c-1", old)
    client:tool("TopicCommand", { "--create", "--topic", "after" })
    assert.same(broker, kafka.incarnations(ns)["k-b-0"])
  end)

  it("takes a controller back whose claim was lost", function()
    local old = directory_of("k-c-1")
    ns:delete("pvc/data-k-c-1")
    ns:kubectl("delete", "pod/k-c-1")
    ns:kubectl("annotate", PARENT, "neap.dev/create-again=PersistentVolumeClaim/data-k-c-1")
    await_new_disk("k-c-1", old)
  end)

  it("turns TLS on, and off again", function()
    kafka.change(ns, { tls = json.decode("{}") })
    assert.equal("k CA 1", certificates.issuer(ns, "k-c-2", 9088))
    assert.not_matches("9090", client:quorum())
    kafka.change(ns, { tls = json.null })
    assert.not_matches("9088", client:quorum())
    ns:await_gone("secret/k-quorum-tls")
  end)

  it("has lost no acknowledged record", function()
    client:await_writes()
    client:assert_none_lost()
  end)
end)
