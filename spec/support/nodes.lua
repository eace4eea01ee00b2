--- What happens to real nodes: cordons, drains, zones and death. Each is undone when the block ends.
--- They disturb every namespace, so a file that uses them is tagged #alone.
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local process = require("spec.support.process")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

local nodes = {}

local CLUSTER = fs.root .. "/spec/support/bin/cluster"
local ZONE = "topology.kubernetes.io/zone"

-- Five of a kubelet's heartbeats, so that a busy machine does not lose a second node.
local GRACE = "25s"

--- The label of a Pod that drains leave alone: a client that stands for one outside the cluster.
nodes.STAYS = "spec.neap.dev/stays"

---@return string[]
function nodes.names()
  return cluster.admin:names("nodes")
end

--- The node of a Pod, once it has one.
---@param ns spec.Kubectl
---@param pod string
---@return string
function nodes.of(ns, pod)
  return ns:await("pod/" .. pod, function(found)
    return found.spec.nodeName
  end).spec.nodeName
end

---@param node string
function nodes.uncordon(node)
  cluster.admin:kubectl("uncordon", node)
end

local function uncordon_later(node)
  scope.defer(function()
    nodes.uncordon(node)
  end)
end

---@param node string
function nodes.cordon(node)
  uncordon_later(node)
  cluster.admin:kubectl("cordon", node)
end

--- Starts `kubectl drain`, which retries a refused eviction every 5 seconds for ever.
---@param node string
---@return spec.Process drain for `nodes.await_drain`; its `:stderr()` has the refusals
function nodes.start_drain(node)
  uncordon_later(node)
  local flags = { "--ignore-daemonsets", "--delete-emptydir-data", "--force" }
  local drain = process.start(cluster.admin:argv("drain", node, flags, "--pod-selector=!" .. nodes.STAYS))
  scope.on_failure(function()
    return ("drain of %s\n%s%s"):format(node, drain:stdout():sub(-1000), drain:stderr():sub(-1000))
  end)
  return drain
end

--- Raises unless the drain succeeds.
---@param drain spec.Process
---@param timeout? number seconds
function nodes.await_drain(drain, timeout)
  wait.eventually(function()
    return not drain:running()
  end, timeout, "the drain to end")
  local result = drain:wait()
  assert(result.status == 0, "kubectl drain failed: " .. result.stderr)
end

--- Drains a node, and leaves it cordoned.
---@param node string
---@param timeout? number seconds
function nodes.drain(node, timeout)
  nodes.await_drain(nodes.start_drain(node), timeout)
end

--- Asks whether the Pod could be evicted, without doing it.
---@param ns spec.Kubectl
---@param pod string
---@return spec.Result
function nodes.try_eviction(ns, pod)
  local eviction = ('{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"%s"}}'):format(pod)
  local path = ("/api/v1/namespaces/%s/pods/%s/eviction?dryRun=All"):format(ns.name, pod)
  return ns:run({ "create", "--raw", path, "-f", fs.tempfile("eviction.json", eviction) })
end

--- Drains each node, uncordons it as its drain returns, and starts on the next at once.
---@param meanwhile? fun(index: integer) runs while each drain is under way
---@param timeout? number seconds for each
function nodes.drain_each(meanwhile, timeout)
  for index, node in ipairs(nodes.names()) do
    local drain = nodes.start_drain(node)
    if meanwhile then
      meanwhile(index)
    end
    nodes.await_drain(drain, timeout)
    nodes.uncordon(node)
  end
end

--- Moves a node to another zone. At first node1 is in zone1, and so on.
---@param node string
---@param zone string
function nodes.set_zone(node, zone)
  local before = cluster.admin:get("node/" .. node).metadata.labels[ZONE]
  scope.defer(function()
    cluster.admin:patch("node/" .. node, { metadata = { labels = { [ZONE] = before } } })
  end)
  cluster.admin:patch("node/" .. node, { metadata = { labels = { [ZONE] = zone } } })
end

local function await_reachable(node, reachable)
  cluster.admin:await("node/" .. node, function(found)
    local tainted = false
    for _, taint in ipairs(found.spec.taints or {}) do
      tainted = tainted or taint.key == "node.kubernetes.io/unreachable"
    end
    local ready = cluster.admin:condition("node/" .. node, "Ready").status
    return tainted ~= reachable and ready == (reachable and "True" or "Unknown"), "Ready is " .. ready
  end)
end

--- Resumes a frozen node where it stopped, and waits until it is Ready and untainted.
---@param node string
function nodes.thaw(node)
  process.output({ CLUSTER, "thaw", node })
  await_reachable(node, true)
end

--- Kubernetes' own node controller, with less patience than the one that always runs.
local function start_monitor()
  return process.start({
    "kube-controller-manager",
    "--kubeconfig=" .. cluster.folder .. "/pki/components",
    "--leader-elect=false",
    "--secure-port=0",
    "--controllers=node-lifecycle-controller",
    "--node-monitor-period=2s",
    "--node-monitor-grace-period=" .. GRACE,
  })
end

local function await_pods_unready(node)
  local ready = 'jsonpath={.items[*].status.conditions[?(@.type=="Ready")].status}'
  local filter = "--field-selector=spec.nodeName=" .. node
  wait.eventually(function()
    return not cluster.admin:kubectl("get", "pods", "--all-namespaces", filter, "-o", ready):find("True")
  end, nil, "the Pods of " .. node .. " to be marked unready")
end

--- Halts a node's kubelet and containers, and returns after about 30 seconds, once Kubernetes has marked
--- the node unreachable and its Pods unready. Connections to them hang. Kubernetes deletes those Pods only
--- after their toleration of 5 minutes; delete one to see it stay Terminating sooner.
---@param node string
function nodes.freeze(node)
  scope.defer(function()
    nodes.thaw(node)
  end)
  local monitor = start_monitor()
  process.output({ CLUSTER, "freeze", node })
  await_reachable(node, false)
  await_pods_unready(node)
  monitor:kill()
end

return nodes
