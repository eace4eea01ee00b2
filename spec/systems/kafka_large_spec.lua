local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local kafka = require("spec.support.kafka")
local wait = require("spec.support.wait")

local PARENT, SLOW = "kafkacluster/k", 600

local function pools(brokers)
  return {
    { name = "c", roles = { "controller" }, replicas = 1 },
    { name = "b", roles = { "broker" }, replicas = brokers },
  }
end

describe("two brokers with 20,000 partitions #long", function()
  local ns

  local function await_message(type, text)
    wait.eventually(function()
      assert.matches(text, ns:await_condition(PARENT, type).message)
    end, SLOW)
  end

  setup(function()
    cluster.install_crds("kafka")
    ns = cluster.namespace()
    controller.start({ "kafka", namespace = ns })
    local config = { ["min.insync.replicas"] = 1, ["log.index.size.max.bytes"] = 1024 }
    kafka.create(ns, pools(2), config, { jvmOptions = { "-Xmx1g", "-XX:+UseSerialGC" } })
    for index = 1, 4 do
      local create =
        "--bootstrap-server localhost:9091 --create --partitions 5000 --replication-factor 1 --topic t"
      local tool = "java -Xmx256m -cp '/opt/kafka/libs/*' org.apache.kafka.tools.TopicCommand "
      ns:exec("k-b-1", { "bash", "-c", tool .. create .. index })
    end
  end)

  it("count what a departing broker holds", function()
    ns:patch(PARENT, { spec = { pools = pools(1) } })
    await_message("ScaleDownBlocked", "k%-b%-2 still holds 10000 partitions")
    kafka.change(ns, { pools = pools(2) })
    kafka.await_budget(ns, 1)
  end)

  it("name what a broker's disk alone has", function()
    ns:kubectl("annotate", "pvc/data-k-b-2", "neap.dev/replace=true")
    await_message("Degraded", "only replica of t1%-%d+, .* and 9995 more")
    ns:kubectl("annotate", "pvc/data-k-b-2", "neap.dev/replace-")
  end)

  it("let a broker restart", function()
    local before = ns:get("pod/k-b-2").metadata.uid
    ns:kubectl("annotate", "pod/k-b-2", "neap.dev/restart=true")
    ns:await("pod/k-b-2", function(pod)
      assert.not_equal(before, pod.metadata.uid)
    end, SLOW)
  end)
end)
