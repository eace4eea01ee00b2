--- neap as Pods: the program under test in the image of deploy/image/build, installed from the chart.
local PolicyObject = require("spec.support.policy_object")
local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

local PODS = "app.kubernetes.io/name=neap"

---@class spec.Release
---@field home spec.Kubectl where the controller runs, under the restricted Pod Security profile
---@field user spec.User its ServiceAccount, for the audit log
local Release = {}
Release.__index = Release

local function ctr(node, ...)
  local socket = ("%s/%s/containerd.sock"):format(cluster.folder, node)
  return process.output(process.argv("ctr", "--address", socket, "--namespace", "k8s.io", ...))
end

local function load_image(tag)
  local archive, name = fs.tempdir() .. "/neap.tar", "localhost/neap:" .. tag
  process.output({ "deploy/image/build", neap.path, archive, name })
  for _, node in ipairs(cluster.admin:names("nodes")) do
    ctr(node, "images", "import", archive)
    scope.defer(function()
      ctr(node, "images", "remove", name)
    end)
  end
end

function Release:helm(...)
  local argv = process.argv("helm", "--namespace", self.home.name, ...)
  return process.output(argv, { timeout = wait.timeout + 120 })
end

--- The Pod that the Lease names, and its identity there.
---@return table pod, string identity
function Release:leader()
  local identity = self.home:await("lease/neap", function(lease)
    return lease.spec.holderIdentity ~= ""
  end).spec.holderIdentity
  return self.home:get("pod/" .. identity:match("^(.*)_")), identity
end

--- Waits until someone else holds the Lease.
---@param identity string
---@return table pod
function Release:await_successor(identity)
  return wait.eventually(function()
    local pod, holder = self:leader()
    return holder ~= identity and pod
  end)
end

--- Signals the controller in a Pod, from its node.
---@param pod table
---@param signal string such as "SIGKILL"
function Release.signal(pod, signal)
  local container = pod.status.containerStatuses[1].containerID:match("//(.*)")
  ctr(pod.spec.nodeName, "tasks", "kill", "--signal", signal, container)
end

---@return table<string, integer> restarts by Pod
function Release:restarts()
  local counts = {}
  for _, pod in ipairs(self.home:list("pods", PODS)) do
    counts[pod.metadata.name] = pod.status.containerStatuses[1].restartCount
  end
  return counts
end

-- Helm 4 applies on the server, where a field that another spec has written is a conflict.
function Release:force_flag()
  return self:helm("version", "--short"):match("^v(%d+)") ~= "3" and "--force-conflicts"
end

--- Runs `helm upgrade` or `helm rollback`, and waits until a new Pod leads and no old one is left.
---@param command string
---@param ... string
function Release:change(command, ...)
  local old = self.home:names("pods", PODS)
  self:helm(command, "neap", self:force_flag(), ...)
  for _, name in ipairs(old) do
    self.home:await_gone("pod/" .. name)
  end
  wait.eventually(function()
    return self:leader()
  end)
end

function Release:uninstall()
  self:helm("uninstall", "neap", "--ignore-not-found", "--wait")
end

--- Installs the chart for one namespace and its Policy objects, and waits until both Pods are ready.
---@param ns spec.Kubectl
---@param policies table the chart's `policies`
---@return spec.Release
function Release.install(ns, policies)
  local home = cluster.namespace({ labels = { ["pod-security.kubernetes.io/enforce"] = "restricted" } })
  local user = { name = ("system:serviceaccount:%s:neap"):format(home.name), mark = audit.mark() }
  local self = setmetatable({ home = home, user = user }, Release)
  load_image(home.name)
  local values = json.encode({
    image = { tag = home.name, pullPolicy = "Never" },
    watchNamespace = ns.name,
    watchNodes = true,
    policySelector = { [PolicyObject.LABEL] = ns.name },
    policies = policies,
  })
  scope.defer(function()
    self:uninstall()
  end)
  -- Other specs may have installed a policy's CRD already.
  local flags = { "--values", fs.tempfile("values.json", values), "--take-ownership" }
  self:helm("install", "neap", "deploy", flags, self:force_flag())
  home:await("deployment/neap", function(deployment)
    return deployment.status.readyReplicas == 2
  end)
  return self
end

return Release
