-- The release, this build and the release again, under the release's CRDs, roles and Policy objects.
local PolicyObject = require("spec.support.policy_object")
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

local SLOW = 900
local POLICIES = { "kafka", "per-node", "postgres", "pulsar", "statefulset", "zookeeper" }
local JVM = { "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData" }

local function parent(kind, name, spec)
  return { apiVersion = "apps.neap.dev/v1", kind = kind, metadata = { name = name }, spec = spec }
end

local function idle(labels)
  local spec = { containers = { { name = "idle", image = cluster.image("pause") } } }
  return { metadata = { labels = labels }, spec = spec }
end

local function parents()
  local one = { replicas = 1 }
  local quorums = {
    managedLedgerDefaultEnsembleSize = 1,
    managedLedgerDefaultWriteQuorum = 1,
    managedLedgerDefaultAckQuorum = 1,
  }
  return {
    parent("PostgresCluster", "db", { instances = 2, image = cluster.image("patroni4") }),
    parent(
      "ZookeeperCluster",
      "zk",
      { replicas = 3, image = cluster.image("zookeeper39"), jvmOptions = JVM }
    ),
    parent("KafkaCluster", "k", {
      image = cluster.image("kafka"),
      jvmOptions = JVM,
      pools = { { name = "both", roles = { "controller", "broker" }, replicas = 1 } },
      listeners = { { name = "plain", port = 9092 } },
      config = { ["log.cleaner.dedupe.buffer.size"] = 2097152 },
    }),
    parent("PulsarCluster", "p", {
      image = cluster.image("pulsar"),
      jvmOptions = JVM,
      zookeeper = one,
      bookie = one,
      autoRecovery = { replicas = 0 },
      broker = { replicas = 1, config = quorums },
      proxy = { replicas = 0 },
    }),
    parent("NodeService", "agent", { nodeSelector = {}, template = idle() }),
    {
      apiVersion = "apps/v1",
      kind = "StatefulSet",
      metadata = { name = "set", labels = { ["statefulset.neap.dev/roll"] = "true" } },
      spec = {
        replicas = 2,
        updateStrategy = { type = "OnDelete" },
        selector = { matchLabels = { app = "set" } },
        template = idle({ app = "set" }),
      },
    },
  }
end

--- All of the release's chart but the Deployment, and the proxy that probes need from outside the cluster.
local function install_chart(release, ns)
  local argv = process.argv(
    { "helm", "template", "neap", release .. "/deploy", "--namespace", ns.name, "--include-crds" },
    {
      "--kube-version=1.34.0",
      "--set=watchNamespace=" .. ns.name,
      "--set=policySelector.upgrade=" .. ns.name,
    }
  )
  for _, name in ipairs(POLICIES) do
    table.insert(argv, ("--set=policies.%s.enabled=true"):format(name))
  end
  local crds, others = {}, {}
  for text in (process.output(argv) .. "\n---\n"):gmatch("(.-)\n%-%-%-\n") do
    local kind = text:match("\nkind: (%w+)")
    if kind and kind ~= "Deployment" then
      table.insert(kind == "CustomResourceDefinition" and crds or others, text)
    end
  end
  scope.defer(function()
    ns:run({ "delete", "--ignore-not-found", "-f", "-" }, { stdin = table.concat(others, "\n---\n") })
    PolicyObject.install_crd()
    cluster.install_crds(table.unpack(POLICIES))
  end)
  ns:apply(table.concat(crds, "\n---\n"))
  ns:kubectl("wait", "--for=condition=Established", "crd", "--all")
  wait.eventually(function()
    return ns:run({ "apply", "--server-side", "-f", "-" }, { stdin = table.concat(others, "\n---\n") }).status
      == 0
  end)
  ns:kubectl("create", "role", "proxy", "--verb=get", "--resource=pods/proxy")
  ns:kubectl("create", "rolebinding", "proxy", "--role=proxy", ("--serviceaccount=%s:neap"):format(ns.name))
end

describe("an upgrade from the release, and a rollback, #long #alone", function()
  local release, ns, user, running, pods

  --- Returns once every parent is ready on the revision that this program makes of its Policy.
  local function serve(program)
    if running then
      running:stop()
    end
    local flags =
      { "--policy-selector=upgrade=" .. ns.name, "--lease-namespace=" .. ns.name, "--lease-name=neap" }
    flags.namespace, flags.user, flags.program, flags.ready = ns, user, program, false
    running = controller.start(flags)
    for _, name in ipairs(POLICIES) do
      wait.eventually(function()
        local status = cluster.admin:get("policies.neap.dev/" .. name).status
        assert.same({ 1, 1, 1 }, { status.parents, status.ready, status.updated }, name)
        assert.equal(1, running:metric("neap_parents_updated", { policy = name }))
        assert.equal(1, running:metric("neap_parents_ready", { policy = name }))
      end, SLOW, name)
    end
    running:assert_no_writes(running:settle(12))
  end

  local function incarnations()
    local found = {}
    for _, pod in ipairs(ns:list("pods", "!job-name")) do
      assert.is_nil(pod.metadata.deletionTimestamp, pod.metadata.name)
      found[pod.metadata.name] = { pod.metadata.uid, pod.status.containerStatuses[1].restartCount }
    end
    return found
  end

  it("restart no Pod, and a lost Pod comes back after each", function()
    local options = { timeout = SLOW, env = { HOME = os.getenv("NEAP_HOME") } }
    release = process.output({ fs.root .. "/spec/compat/build-release" }, options):match("[^\n]+")
    ns = cluster.namespace()
    install_chart(release, ns)
    user = cluster.service_account(ns, "neap")
    ns:apply(parents())
    serve(release .. "/build/neap")
    pods = ns:watch("pods", "!job-name")

    local lost = {}
    for _, program in ipairs({ neap.path, release .. "/build/neap" }) do
      local before = incarnations()
      serve(program)
      assert.same(before, incarnations())

      ns:kubectl("delete", "pod/zk-0")
      table.insert(lost, "zk-0")
      ns:await_condition("pod/zk-0", "Ready", "True", SLOW)
      ns:await_condition("zookeepercluster/zk", "Ready", "True", SLOW)
      running:settle(12)
      assert.same(lost, pods:deleted())
    end
  end)
end)
