--- Policy objects that only one spec's controllers serve.
local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local luassert = require("luassert")
local process = require("spec.support.process")
local scope = require("spec.support.scope")
local wait = require("spec.support.wait")

---@class spec.PolicyObject
---@field name string
---@field ref string
---@field ns spec.Kubectl holds its parents, and the installation's own objects
local PolicyObject = {}
PolicyObject.__index = PolicyObject

PolicyObject.LABEL = "spec.neap.dev/for"

function PolicyObject.install_crd()
  cluster.admin:apply(fs.read("deploy/crds/policies.neap.dev.yaml"))
  cluster.admin:await_condition("crd/policies.neap.dev", "Established")
  wait.eventually(function()
    return cluster.admin:list("policies.neap.dev")
  end)
end

--- A name for a Policy, which is deleted when the current block ends.
---@param ns spec.Kubectl
---@param name? string by default a new one
---@return spec.PolicyObject
function PolicyObject.new(ns, name)
  name = name or cluster.unique("unit")
  local self = setmetatable({ name = name, ref = "policies.neap.dev/" .. name, ns = ns }, PolicyObject)
  scope.defer(function()
    cluster.admin:delete(self.ref, "--ignore-not-found")
  end)
  return self
end

--- Creates the Policy, or replaces its spec.
---@param spec table
function PolicyObject:apply(spec)
  local metadata = { name = self.name, labels = { [self.LABEL] = self.ns.name } }
  cluster.admin:apply({ apiVersion = "neap.dev/v1", kind = "Policy", metadata = metadata, spec = spec })
end

--- Sets the source to that version of the fleet's policy.
---@param version string
---@param options? { more?: string, rollout?: table, params?: table }
function PolicyObject:set(version, options)
  options = options or {}
  local source = fleet.source(self.name, version, options.more)
  self:apply({ source = source, rollout = options.rollout, params = options.params })
end

--- Starts a controller for the Policy objects of this namespace.
---@param options? spec.ControllerOptions
---@return spec.Controller
function PolicyObject:serve(options)
  options = options or {}
  local all = process.argv(
    ("--policy-selector=%s=%s"):format(self.LABEL, self.ns.name),
    "--lease-namespace=" .. self.ns.name,
    options
  )
  all.namespace, all.selector, all.user = self.ns, options.selector, options.user
  return controller.start(all)
end

--- Waits for a status about the current spec that has these fields; false stands for an absent one.
---@param expected table<string, any>
---@return table status
function PolicyObject:await(expected)
  return cluster.admin:await(self.ref, function(policy)
    luassert.equal(policy.metadata.generation, policy.status.observedGeneration)
    for key, value in pairs(expected) do
      luassert.same(value or nil, policy.status[key], key .. " in " .. json.encode(policy.status))
    end
  end).status
end

--- Waits for an error that contains `text`.
---@param text string
---@return table status
function PolicyObject:await_error(text)
  return cluster.admin:await(self.ref, function(policy)
    luassert.equal(policy.metadata.generation, policy.status.observedGeneration)
    luassert.matches(text, policy.status.error, 1, true)
  end).status
end

---@param count integer
function PolicyObject:await_stored(count)
  wait.eventually(function()
    luassert.equal(count, #self.ns:names("controllerrevisions", "neap.dev/installation"))
  end)
end

return PolicyObject
