local kafka = require("spec.support.kafka_steps")
local testing = require("neap.testing")

local pool, pools, cluster, play = kafka.pool, kafka.pools, kafka.cluster, kafka.play
local set, upgrade, topic, command = kafka.set, kafka.upgrade, kafka.topic, kafka.command
local annotate, at_once, briefly, properties = kafka.annotate, kafka.at_once, kafka.briefly, kafka.properties
local node_port, PARENT, PLAIN, NODE_PORT = kafka.node_port, kafka.PARENT, kafka.PLAIN, kafka.NODE_PORT

describe("a KafkaCluster", function()
  it("starts, and then does not write", function()
    local run = play({ pools = pools(1, 2) }, {
      { wait = 100, expect = { writes = 0 } },
      { restart = "controller", expect = { writes = 0 } },
    })
    local status = run:get(PARENT).status
    assert.same({ 1, 2 }, { status.healthyControllers, status.healthyBrokers })
    assert.matches("^" .. ("%x"):rep(21) .. "A$", status.clusterId)
  end)

  it("plays its example", function()
    testing.simulate({
      policy = "kafka",
      objects = { "examples/kafka/cluster.yaml" },
      scenario = "examples/kafka/rollout.yaml",
    })
  end)

  it("keeps its ids and its cluster id when the parent is made again", function()
    local again = cluster({ pools = { pool("b", 1, "broker"), pool("c", 1, "controller") } })
    play(
      { pools = pools(1, 1) },
      { { delete = PARENT }, { apply = again, expect = { pods = { "k-c-0", "k-b-1" } } } }
    )
  end)

  it("stops its brokers while they still have a controller, when it is deleted", function()
    local run = play(
      { pools = { pool("a", 1, "controller"), pool("b", 2, "broker") } },
      { { delete = PARENT } }
    )
    run:assert_order({ "gone Pod/k-b-1", "gone Pod/k-b-2", "prune Pod/k-a-0" })
  end)

  describe("listeners", function()
    it("makes a broker's Service, then its configuration with the allocated port, then its Pod", function()
      local fixed = { name = "out", port = 9094, type = "nodeport", nodePort = 31000 }
      local run = play({ pools = pools(1, 1), listeners = { PLAIN, fixed } }, {})
      run:assert_order({ "create Service/k-b-1-out", "create ConfigMap/k-b-1", "create Pod/k-b-1" })
      local port, host = node_port(run, "k-b-1-out"), run:get("Pod/k-b-1").status.hostIP
      local own = "k-b-1.k-nodes.default.svc"
      assert.equal(
        ("REPLICATION://%s:9091,PLAIN://%s:9092,OUT://@NODE_ADDRESS@:%d"):format(own, own, port),
        properties(run, "k-b-1")["advertised.listeners"]
      )
      assert.same({
        {
          name = "plain",
          bootstrapServers = "k-plain-bootstrap.default.svc:9092",
          brokers = { { id = 1, address = own .. ":9092" } },
        },
        {
          name = "out",
          bootstrapServers = host .. ":31000",
          brokers = { { id = 1, address = ("%s:%d"):format(host, port) } },
        },
      }, run:get(PARENT).status.listeners)
    end)

    it("lists every port of a node in the headless Service", function()
      local ports = {}
      for _, port in ipairs(play({ pools = pools(1, 1) }, {}):get("Service/k-nodes").spec.ports) do
        ports[port.name] = port.port
      end
      assert.same({ controller = 9090, replication = 9091, plain = 9092, out = 9094 }, ports)
    end)

    it("selects only its own parent's Pods with every Service", function()
      local run = play({ pools = pools(1, 1) }, {})
      local parent = run:get("Pod/k-b-1").metadata.labels["neap.dev/parent"]
      for _, name in ipairs({ "k-nodes", "k-plain-bootstrap", "k-out-bootstrap", "k-b-1-out" }) do
        assert.equal(parent, run:get("Service/" .. name).spec.selector["neap.dev/parent"], name)
      end
    end)

    it("advertises a load balancer's address, or the host that is given", function()
      local balanced = { name = "lb", port = 9095, type = "loadbalancer", sourceRanges = { "192.0.2.0/24" } }
      local named = { name = "out", port = 9094, type = "nodeport", advertisedHost = "2001:db8::1" }
      local run = play({ pools = pools(1, 1), listeners = { balanced, named } }, {})
      local service = run:get("Service/k-b-1-lb")
      assert.same(balanced.sourceRanges, service.spec.loadBalancerSourceRanges)
      assert.equal(
        ("OUT://[2001:db8::1]:%d,LB://%s:9095"):format(
          node_port(run, "k-b-1-out"),
          service.status.loadBalancer.ingress[1].ip
        ),
        properties(run, "k-b-1")["advertised.listeners"]:match(",(.*)")
      )
    end)

    it("restarts only the brokers for a new listener, and nothing for another order", function()
      local run = play({ pools = pools(1, 2), listeners = { PLAIN } }, {
        set({ listeners = { PLAIN, NODE_PORT } }, { disrupted = { "k-b-1", "k-b-2" } }),
        set({ listeners = { NODE_PORT, PLAIN } }, { writes = 0 }),
        set({ listeners = { PLAIN } }, { disrupted = { "k-b-1", "k-b-2" } }),
      })
      assert.is_nil(run:get("Service/k-b-1-out"))
    end)

    it("restarts only the broker whose node port has changed", function()
      local moved =
        { spec = { ports = { { name = "out", port = 9094, targetPort = "out", nodePort = 31234 } } } }
      local step = { target = "Service/k-b-1-out", patch = moved, expect = { disrupted = { "k-b-1" } } }
      local run = play({ pools = pools(1, 2) }, { step })
      assert.matches(":31234$", properties(run, "k-b-1")["advertised.listeners"])
    end)
  end)

  describe("scaling", function()
    it("grows and shrinks without restarting another node", function()
      local run = play({ pools = pools(1, 1) }, {
        set({ pools = pools(1, 3) }, { created = { "k-b-2", "k-b-3" }, kept = { "k-c-0", "k-b-1" } }),
        set({ pools = pools(1, 2) }, { disrupted = { "k-b-3" }, kept = { "k-c-0", "k-b-1", "k-b-2" } }),
      })
      assert.same({ ["1"] = true, ["2"] = true }, run.models.k.registered)
      assert.is_nil(run:get("Service/k-b-3-out"))
      assert.truthy(run:get("PersistentVolumeClaim/data-k-b-3"))
    end)

    it("names the partitions that keep a broker, removes the empty ones, and still rolls", function()
      local message = "k-b-3 still holds __consumer_offsets-0, t-0, t-1, t-2, t-3 and 2 more"
      play({ pools = pools(1, 3) }, {
        topic("t", { { 3 }, { 3 }, { 3 }, { 3 }, { 3 }, { 1, 3 } }),
        topic("__consumer_offsets", { { 3, 1 } }),
        briefly(set({ pools = pools(1, 1) }, { disrupted = { "k-b-2" }, waiting = message })),
        briefly(upgrade({ disrupted = { "k-c-0", "k-b-1", "k-b-3" }, waiting = message }), 40),
        briefly(
          topic("t", { { 1 } }, nil, { disrupted = {}, waiting = "k-b-3 still holds __consumer_offsets-0" })
        ),
        topic("__consumer_offsets", { { 1 } }, nil, { pods = { "k-c-0", "k-b-1" } }),
      })
    end)

    it("forgets a blocked scale-down that is taken back", function()
      play({ pools = pools(1, 2) }, {
        topic("t", { { 2 } }),
        briefly(set({ pools = pools(1, 1) }, { waiting = "still holds t-0" })),
        set({ pools = pools(1, 2) }, { writes = 0 }),
      })
    end)

    it("keeps a broker that is down for as long as it has partitions", function()
      play({ pools = pools(1, 2) }, {
        topic("t", { { 1, 2 } }),
        at_once({ fail = "k-b-2" }),
        briefly(set({ pools = pools(1, 1) }, { disrupted = {}, waiting = "k-b-2 still holds t-0" })),
        topic("t", { { 1 } }, nil, { pods = { "k-c-0", "k-b-1" } }),
      })
    end)

    it("moves to another pool, and repairs the old one until it is empty", function()
      play({ pools = pools(1, 1) }, {
        topic("t", { { 1 } }),
        briefly(
          set(
            { pools = { pool("c", 1, "controller"), pool("new", 1, "broker") } },
            { created = { "k-new-2" } }
          )
        ),
        briefly({
          delete = "Pod/k-b-1",
          expect = { created = { "k-b-1" }, waiting = "k-b-1 still holds t-0" },
        }),
        topic("t", { { 2 } }, nil, { pods = { "k-c-0", "k-new-2" } }),
      })
    end)

    it("gives a broker an empty disk under the same id, once others have its data", function()
      local all = { pool("c", 1, "controller"), pool("a", 1, "broker"), pool("b", 2, "broker") }
      local run = play({ pools = all }, {
        set({ pools = pools(1, 2) }),
        topic("t", { { 3 } }),
        briefly(annotate("PersistentVolumeClaim/data-k-b-3", "neap.dev/replace", {
          disrupted = {},
          waiting = "no other broker is in sync for t-0",
        })),
        topic("t", { { 3, 2 } }, nil, { disrupted = { "k-b-3" }, created = { "k-b-3" } }),
      })
      assert.not_matches("unregister broker 3", run:text())
    end)

    it("empties no second disk while the first is being filled", function()
      play({ pools = pools(1, 3) }, {
        topic("t", { { 1, 2, 3 } }, 1),
        command("lag", "k-b-1", true),
        annotate("PersistentVolumeClaim/data-k-b-1", "neap.dev/replace", { created = { "k-b-1" } }),
        briefly(annotate("PersistentVolumeClaim/data-k-b-2", "neap.dev/replace", {
          disrupted = {},
          waiting = "another replica is not in sync for t-0",
        })),
        command("lag", "k-b-1", false, { created = { "k-b-2" } }),
      })
    end)

    it("gives the active controller an empty disk", function()
      play({ pools = pools(3, 1) }, {
        { primary = "k-c-2" },
        annotate("PersistentVolumeClaim/data-k-c-2", "neap.dev/replace", { created = { "k-c-2" } }),
      })
    end)

    it("gives a controller an empty disk only if the others are a majority", function()
      local claim = "PersistentVolumeClaim/data-k-c-0"
      play({ pools = pools(3, 1) }, { annotate(claim, "neap.dev/replace", { created = { "k-c-0" } }) })
      play({ pools = pools(1, 1) }, {
        briefly(
          annotate(claim, "neap.dev/replace", { disrupted = {}, waiting = "the quorum needs 1 other" })
        ),
      })
    end)
  end)

  describe("refuses", function()
    local function with_pools(...)
      return { pools = { ... } }
    end
    local function with_listener(listener)
      return { listeners = { PLAIN, listener } }
    end
    local controllers, brokers = pool("c", 3, "controller"), pool("b", 1, "broker")

    for message, spec in pairs({
      ["spec.pools[0].roles: the roles of a pool cannot"] = with_pools(
        pool("c", 3, "controller", "broker"),
        brokers
      ),
      ["spec.pools[1].roles: has broker twice"] = with_pools(controllers, pool("b", 1, "broker", "broker")),
      ["must have the role broker"] = { pools = pools(3, 0) },
      ["with tls there can be at most 80 nodes, not 81"] = { pools = pools(3, 78), tls = { notice = "1s" } },
      ["at most 250 nodes, not 251"] = { pools = pools(3, 248) },
      ["spec.listeners[1].port: the listener plain has 9092"] = with_listener({ name = "x", port = 9092 }),
      ["spec.listeners[1].port: the listener replication"] = with_listener({ name = "x", port = 9091 }),
      ["spec.listeners[1].name"] = with_listener({ name = "controller", port = 9093 }),
      ["spec.listeners[1].nodePort: does not apply"] = with_listener({
        name = "x",
        port = 9093,
        nodePort = 31000,
      }),
      ["spec.config.log.dirs: the policy manages"] = { config = { ["log.dirs"] = "/tmp" } },
      ["spec.config.authorizer.class.name"] = { config = { ["authorizer.class.name"] = "x" } },
      ["spec.config.a: the value has a control character"] = { config = { a = "1\nnode.id=7" } },
      ['"node.id=7 #" is not the name of a setting'] = { config = { ["node.id=7 #"] = "1" } },
      ["spec.pod: "] = {
        pod = {
          spec = {
            containers = { { name = "kafka", volumeMounts = { { name = "data", readOnly = true } } } },
          },
        },
      },
      ["spec.storage.size"] = { storage = { size = "1Gi" } },
    }) do
      it(message, function()
        play({ pools = pools(3, 1) }, { briefly(set(spec, { degraded = message, writes = 0 })) })
      end)
    end

    for field, object in pairs({
      ["metadata.name"] = cluster({ pools = pools(1, 1) }, ("k"):rep(27)),
      ["spec.pools[0].name"] = cluster(with_pools(pool("a\nb", 1, "controller", "broker"))),
      ["spec.jvmOptions[0]"] = cluster({ pools = pools(1, 1), jvmOptions = { "org.example.Main" } }),
      ["spec.listeners[0].advertisedHost"] = cluster({
        pools = pools(1, 1),
        listeners = { { name = "x", port = 9094, type = "nodeport", advertisedHost = "a:1,X://b" } },
      }),
    }) do
      it(field, function()
        local ok, message = pcall(testing.render, { policy = "kafka", objects = { object } })
        assert.is_false(ok)
        assert.matches(field, message, 1, true)
      end)
    end
  end)

  it("keeps the spec's values as data", function()
    local options = { "-Da=$(CLUSTER_ID) `id`; x" }
    local run = play({ pools = pools(1, 1), config = { a = "C:\\", b = "é😀" }, jvmOptions = options }, {})
    local config, container = properties(run, "k-b-1"), run:get("Pod/k-b-1").spec.containers[1]
    assert.same({ "C:\\\\", "\\u00e9\\ud83d\\ude00" }, { config.a, config.b })
    assert.equal("-Da=$$(CLUSTER_ID) `id`; x", container.args[#container.args])
    assert.same(
      play({ pools = pools(1, 1) }, {}):get("Pod/k-b-1").spec.containers[1].command,
      container.command
    )
  end)

  it("makes nothing outside its namespace, and gives its Pods no token", function()
    local children = testing.render({ policy = "kafka", objects = { cluster({ pools = pools(1, 1) }) } })
    for _, object in ipairs(children.items) do
      assert.equal("default", object.metadata.namespace)
    end
    assert.is_false(children:get("Pod/k-b-1").spec.automountServiceAccountToken)
  end)

  it("lays a pool's overrides over the cluster's, but keeps the labels that it depends on", function()
    local own = pools(1, 1)
    own[2].storage, own[2].resources = { size = "50Gi" }, { limits = { memory = "4Gi" } }
    own[2].pod = { metadata = { labels = { team = "b", ["kafka.neap.dev/broker"] = "no" } } }
    local shared = { metadata = { labels = { team = "a" } }, spec = { priorityClassName = "high" } }
    local run = play({ pools = own, pod = shared, storage = { storageClassName = "standard" } }, {})
    local pod, claim = run:get("Pod/k-b-1"), run:get("PersistentVolumeClaim/data-k-b-1").spec
    assert.same({ "b", "true" }, { pod.metadata.labels.team, pod.metadata.labels["kafka.neap.dev/broker"] })
    assert.same(
      { "high", "-XX:MaxRAMPercentage=50" },
      { pod.spec.priorityClassName, pod.spec.containers[1].args[1] }
    )
    assert.same({ "50Gi", "standard" }, { claim.resources.requests.storage, claim.storageClassName })
    assert.equal("10Gi", run:get("PersistentVolumeClaim/data-k-c-0").spec.resources.requests.storage)
  end)

  it("leaves the user and group ids out if it is asked to", function()
    local pod = play({ pools = pools(1, 1), fixedIds = false }, {}):get("Pod/k-b-1")
    assert.same({ fsGroupChangePolicy = "OnRootMismatch" }, pod.spec.securityContext)
  end)

  for brokers, tls in pairs({ [247] = false, [77] = true }) do
    it(
      ("fits its record and its time with %d brokers and the longest names #long"):format(brokers),
      function()
        local spec = {
          tls = tls and { notice = "1s" } or nil,
          pools = { pool(("c"):rep(20), 3, "controller"), pool(("b"):rep(20), brokers, "broker") },
          listeners = { { name = ("l"):rep(11), port = 9094, type = "nodeport", tls = tls } },
        }
        testing.simulate({ policy = "kafka", objects = { cluster(spec, ("k"):rep(26)) } })
      end
    )
  end

  it("moves a large pool to another name, and refuses a second move meanwhile #long", function()
    local function named(letter)
      return { pools = { pool(("c"):rep(20), 3, "controller"), pool(letter:rep(20), 147, "broker") } }
    end
    local name, everywhere = ("k"):rep(26), {}
    for id = 3, 149 do
      table.insert(everywhere, { id })
    end
    local lost = ("%s-%s-3"):format(name, ("a"):rep(20))
    local run = testing.simulate({
      policy = "kafka",
      objects = { cluster(named("a"), name) },
      steps = {
        topic("t", everywhere),
        briefly(set(named("b"), { waiting = "still holds" }), 10),
        briefly(set(named("d"), { degraded = "at most 300 nodes, not 444" }), 2),
        briefly({ delete = "Pod/" .. lost, expect = { created = { lost } } }, 5),
      },
    })
    assert.is_false(run.steps[3].degraded or false)
  end)

  it("survives faults while it grows, rolls and shrinks", function()
    testing.simulate({
      policy = "kafka",
      objects = { cluster({ pools = { pool("n", 3, "controller", "broker") } }) },
      steps = {
        topic("t", { { 0, 1, 2 } }, 2),
        set({ pools = { pool("n", 3, "controller", "broker"), pool("b", 1, "broker") } }),
        upgrade(),
        set({ pools = { pool("n", 3, "controller", "broker") } }),
      },
      faults = 3,
      seed = 1,
    })
  end)
end)
