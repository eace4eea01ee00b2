--- ZooKeeper on real Pods: what its members say, and a client that keeps writing.
local cluster = require("spec.support.cluster")
local figures = require("spec.support.figures")
local nodes = require("spec.support.nodes")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

local zookeeper = {}

--- Cheap to start, and small.
zookeeper.JVM = { "-Xmx64m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData" }

--- The options of a client whose certificate is in a folder, as the policy's page gives them.
---@param folder string
---@return string[]
function zookeeper.tls(folder)
  return {
    "-Dzookeeper.client.secure=true",
    "-Dzookeeper.clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty",
    ("-Dzookeeper.ssl.keyStore.location=%s/tls-combined.pem"):format(folder),
    "-Dzookeeper.ssl.trustStore.location=/tls/ca.crt",
    "-Dzookeeper.ssl.trustStore.type=PEM",
  }
end

---@param ns spec.Kubectl
---@param pod string
---@param word string of four letters
---@return string
function zookeeper.ask(ns, pod, word)
  return ns:exec(pod, { "bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/2181; printf $0 >&3; cat <&3", word })
end

--- The Pods that vote, sorted, as that one knows them.
---@param ns spec.Kubectl
---@param pod string
---@return string[]
function zookeeper.voters(ns, pod)
  local names = {}
  for name in zookeeper.ask(ns, pod, "conf"):gmatch("\nserver%.%d+=([^.]+)[^\n]*:participant") do
    table.insert(names, name)
  end
  table.sort(names)
  return names
end

--- It goes up by one with each election.
---@param ns spec.Kubectl
---@param pod string
---@return integer
function zookeeper.epoch(ns, pod)
  return tonumber(zookeeper.ask(ns, pod, "srvr"):match("Zxid: 0x(%x+)"), 16) >> 32
end

-- ZooKeeper's own shell, fed one command after another. It prints "Created PATH" for each that is acknowledged.
local WRITE = [[
trap exit TERM
lib=(/apache-zookeeper-*/lib)
mkfifo /tmp/commands
java -cp "/conf:$lib/*" "$@" org.apache.zookeeper.ZooKeeperMain -server "$0:2181" -timeout 40000 </tmp/commands &
exec 3>/tmp/commands 4<> <(:)
for ((n = FIRST; ; n++)); do
  if [ -e /tmp/stop ]; then break; fi
  echo "create /w$n" >&3
  read -rt 0.5 -u 4
done
printf '%s\n' 'sync /' 'ls /' >&3
wait
]]

---@class spec.Writer
---@field private ns spec.Kubectl
---@field private measured integer
local Writer = {}
Writer.__index = Writer

--- Starts the Pod `writer`: one session through the Service, which creates two nodes a second.
---@param ns spec.Kubectl
---@param service string
---@param node? string where it runs; drains leave it there
---@param secret? string with a client's certificate; such a writer makes other nodes than one without
---@return spec.Writer
function zookeeper.writer(ns, service, node, secret)
  local container = {
    name = "writer",
    image = cluster.image("zookeeper39"),
    command = process.argv("bash", "-c", WRITE, service, zookeeper.JVM, secret and zookeeper.tls("/tls")),
    env = { { name = "FIRST", value = secret and "1000000" or "1" } },
    volumeMounts = secret and { { name = "tls", mountPath = "/tls" } },
  }
  ns:create({
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = "writer", labels = { [nodes.STAYS] = "true" } },
    spec = {
      nodeName = node,
      restartPolicy = "Never",
      terminationGracePeriodSeconds = 1,
      containers = { container },
      volumes = secret and { { name = "tls", secret = { secretName = secret } } },
    },
  })
  local self = setmetatable({ ns = ns, measured = 1 }, Writer)
  self:await_write()
  return self
end

---@return string[]
function Writer:acknowledged()
  local names = {}
  for name in self.ns:run({ "logs", "writer" }).stdout:gmatch("Created /(w%d+)") do
    table.insert(names, name)
  end
  return names
end

--- Waits until one more write has been acknowledged.
function Writer:await_write()
  local before = #self:acknowledged()
  wait.eventually(function()
    return #self:acknowledged() > before
  end, nil, "an acknowledged write")
end

--- Prints the longest gap in its writes since the last call.
---@param during string
function Writer:note_gap(during)
  self:await_write()
  local gap
  gap, self.measured = figures.longest_gap(self.ns, "Created /w", self.measured)
  figures.note("ZooKeeper's longest gap in writes, " .. during, gap)
end

--- Ends the writing, and compares what was acknowledged with what the ensemble holds.
---@return string[] lost, integer acknowledged
function Writer:finish()
  self:await_write()
  self.ns:exec("writer", { "touch", "/tmp/stop" })
  local listing = wait.eventually(function()
    return self.ns:kubectl("logs", "writer"):match("%[(w%d+, [^%]]*)zookeeper%]")
  end, nil, "the list of nodes")
  local acknowledged, lost = self:acknowledged(), {}
  for _, name in ipairs(acknowledged) do
    lost[#lost + 1] = not listing:find(name .. ",", 1, true) and name or nil
  end
  return lost, #acknowledged
end

return zookeeper
