--- The cluster of the `cluster` and `systems` tiers: namespaces, users, images and the API server.
local Kubectl = require("spec.support.kubectl")
local audit = require("spec.support.audit")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

local cluster = {}

local BIN = fs.root .. "/spec/support/bin"

cluster.folder = os.getenv("NEAP_CLUSTER") or error("this spec needs a cluster: run it with spec/run", 0)

--- The API server's URL.
cluster.server = fs.read(cluster.folder .. "/server"):match("%S+")

--- The file with the certificate that signed the API server's.
cluster.ca = cluster.folder .. "/pki/ca.crt"

--- kubectl as the administrator, for what has no namespace.
cluster.admin = Kubectl.new("default", cluster.folder .. "/kubeconfig")

--- The 34 of Kubernetes 1.34.
---@return integer
function cluster.minor()
  return tonumber(
    json.decode(cluster.admin:kubectl("get", "--raw", "/version")).gitVersion:match("^v1%.(%d+)")
  )
end

--- A name that no other spec uses.
---@param prefix string
---@return string
function cluster.unique(prefix)
  return ("%s-%08x"):format(prefix, math.random(0, 0xffffffff))
end

-- The controllers have stopped by now, so their finalizers would hold the namespace for ever.
local function remove_finalizers(ns)
  local kinds = { "configmaps", "secrets", "services", "deployments", "statefulsets", "pods" }
  for name in ns:kubectl("get", "crds", "-o", "name"):gmatch("/(%S+)") do
    table.insert(kinds, name)
  end
  local fields = "jsonpath={range .items[?(@.metadata.finalizers)]}{.kind} {.apiVersion} {.metadata.name} "
    .. "{.metadata.namespace};{end}"
  local found = ns:run({ "get", table.concat(kinds, ","), "-o", fields }).stdout
  for kind, version, name in found:gmatch("([^%s;]+) (%S+) (%S+) [^;]+;") do
    local group = version:match("^(.*)/")
    local ref = kind .. (group and "." .. group or "") .. "/" .. name
    ns:run({ "patch", ref, "--type=merge", "--patch", '{"metadata":{"finalizers":null}}' })
  end
end

local function remove_namespace(ns)
  ns:delete("namespace/" .. ns.name, "--ignore-not-found")
  remove_finalizers(ns)
  if os.getenv("NEAP_TIER") == "systems" then
    ns:delete("pods", "--all", "--grace-period=1")
  end
end

local function describe_namespace(ns)
  local events = ns:run({ "events" }).stdout:sub(-3000):match("\n(.*)") or ""
  local parts = { "namespace " .. ns.name, ns:run({ "get", "pods,pvc", "-o", "wide" }).stdout, events }
  for pod in ns:run({ "get", "pods", "-o", "name" }).stdout:gmatch("%S+") do
    table.insert(parts, ns:run({ "logs", pod, "--all-containers", "--prefix", "--tail=12" }).stdout)
  end
  return (table.concat(parts, "\n"):gsub("\n\n+", "\n"))
end

--- A new namespace, deleted when the current block ends. Outside the systems tier its Pods stay
--- Pending, even on a cluster with nodes.
---@param options? { name?: string, labels?: table<string, string> }
---@return spec.Kubectl
function cluster.namespace(options)
  options = options or {}
  local ns = Kubectl.new(options.name or cluster.unique("spec"), cluster.admin.kubeconfig)
  local metadata = { name = ns.name, labels = options.labels }
  if os.getenv("NEAP_TIER") ~= "systems" and tonumber(fs.read(cluster.folder .. "/nodes")) > 0 then
    metadata.annotations = { ["scheduler.alpha.kubernetes.io/node-selector"] = "spec.neap.dev/node=none" }
  end
  ns:create({ apiVersion = "v1", kind = "Namespace", metadata = metadata })
  if not os.getenv("NEAP_KEEP") then
    scope.defer(function()
      remove_namespace(ns)
    end)
  end
  scope.on_failure(function()
    return describe_namespace(ns)
  end)
  ns:await("serviceaccount/default")
  return ns
end

--- Creates an object that has no namespace, and deletes it when the current block ends.
---@param object table|string
---@return table stored
function cluster.create(object)
  local stored = cluster.admin:create(object)
  scope.defer(function()
    process.output(
      cluster.admin:argv("delete", "--wait=false", "--ignore-not-found", "-f", "-"),
      { stdin = json.encode(stored) }
    )
  end)
  return stored
end

--- Installs the CRDs of policies and waits until they are served. They stay: specs share them.
---@param ... string paths or names of policies
function cluster.install_crds(...)
  local applied = cluster.admin:apply(neap.output({ "manifests", "--crds", ... }))
  for _, crd in ipairs(applied.items or { applied }) do
    cluster.admin:await_condition("crd/" .. crd.metadata.name, "Established")
    wait.eventually(function()
      return cluster.admin:list(crd.metadata.name)
    end)
  end
end

---@class spec.User
---@field name string as the API server knows it
---@field kubeconfig string
---@field mark integer the audit log's position when the user was made
---@field token? string a ServiceAccount's

--- A new user with a client certificate.
---@param options? { admin: boolean } with `admin = false` it may do only what a binding grants it
---@return spec.User
function cluster.user(options)
  local user = { name = cluster.unique("user"), kubeconfig = fs.tempdir() .. "/config", mark = audit.mark() }
  local group = not (options and options.admin == false) and "system:masters"
  process.output(process.argv(BIN .. "/cluster", "kubeconfig", user.kubeconfig, user.name, group))
  return user
end

--- A ServiceAccount as a user with a token. The account is created if it is missing.
---@param ns spec.Kubectl
---@param name string
---@return spec.User
function cluster.service_account(ns, name)
  if not ns:get("serviceaccount/" .. name) then
    ns:kubectl("create", "serviceaccount", name)
  end
  local token = ns:kubectl("create", "token", name, "--duration=24h"):match("%S+")
  local config = json.encode({
    apiVersion = "v1",
    kind = "Config",
    ["current-context"] = "spec",
    contexts = { { name = "spec", context = { cluster = "spec", user = "spec", namespace = ns.name } } },
    clusters = {
      { name = "spec", cluster = { server = cluster.server, ["certificate-authority"] = cluster.ca } },
    },
    users = { { name = "spec", user = { token = token } } },
  })
  return {
    name = ("system:serviceaccount:%s:%s"):format(ns.name, name),
    kubeconfig = fs.tempfile("config", config),
    mark = audit.mark(),
    token = token,
  }
end

--- Puts an image on every node, making it first if the cache lacks it.
---@param recipe string a file in spec/support/images, without ".sh"
---@param tag? string|integer 1 by default. Other tags are the same image under another name.
---@return string name for a container's `image`
function cluster.image(recipe, tag)
  local options = { timeout = 2100, env = { HOME = os.getenv("NEAP_HOME") } }
  return process.output({ BIN .. "/image", "load", recipe, tag or 1 }, options):match("%S+")
end

local function apiserver(request)
  process.output({ BIN .. "/cluster", "apiserver", request }, { timeout = 300 })
end

--- Returns once the API server is ready.
function cluster.start_apiserver()
  apiserver("start")
end

--- Kills the API server. It is started again when the current block ends, if the spec has not done so.
function cluster.stop_apiserver()
  scope.defer(cluster.start_apiserver)
  apiserver("stop")
end

function cluster.restart_apiserver()
  cluster.stop_apiserver()
  cluster.start_apiserver()
end

--- Keeps the API server away for at least `seconds`, and returns once it is ready again.
---@param seconds number
---@param check? fun(): any must hold all the while, as in `wait.consistently`; it cannot use kubectl
---@return number seconds from the kill until it was ready
function cluster.outage(seconds, check)
  local start = wait.now()
  cluster.stop_apiserver()
  wait.consistently(check or function() end, seconds)
  cluster.start_apiserver()
  return wait.now() - start
end

return cluster
