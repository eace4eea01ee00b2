-- An ensemble as one component, which other policies can have under a name and a spec of their own.
local members = require("neap.members")
local membership = require("membership")
local names = require("names")
local observe = require("observe")
local pod = require("pod")
local schema = require("schema")
local services = require("services")

local ensemble = {}

---@class zookeeper.Features
---@field tls? zookeeper.Tls The policy then needs a `pki.component` with `served` and `reload` of this policy's `tls`.
---@field monitoring? boolean

---@class zookeeper.Options
---@field features? fun(ctx: neap.Context): zookeeper.Features
---@field name? fun(ctx: neap.Context): string Of the client Service and the member set. The parent's by default.
---@field spec? fun(ctx: neap.Context): table Fits `schema.ensemble()`, and has `image`. The parent's by default.
---@field field? string Where the parent has that spec, for messages: "spec" by default.
---@field after? string[]
---@field validated? boolean The policy's `parent.validate` calls `schema.validate`, so the component need not.

---@param options? zookeeper.Options
---@return neap.Component
function ensemble.component(options)
  options = options or {}
  local field = options.field or "spec"
  local spec = options.spec or function(ctx)
    return ctx.spec
  end
  local check = options.validated and schema.check_members or schema.check
  local component = members.component({
    name = options.name,
    after = options.after,
    owns = { "v1/ConfigMap", "v1/Service" },
    rbac = { { apiGroups = { "" }, resources = { "pods/exec" }, verbs = { "get", "create" } } },
    size = function(ctx)
      return spec(ctx).replicas
    end,
    member = function(ctx, m, set)
      return pod.blueprint(set, m, spec(ctx), field, options.features and options.features(ctx))
    end,
    shared = function(ctx, set)
      check(ctx, set, spec(ctx), field)
      return { services.clients(set), services.peers(set), membership.seed(ctx, set) }
    end,
    can_adopt = pod.can_adopt,
    observe = observe,
    can_disrupt = function(ctx, m, set)
      if not services.names_peers(ctx, set) then
        return false, ("the Service %s is not the policy's"):format(names.peers(set))
      end
      return membership.in_sync(ctx, m, set)
    end,
    join = membership.add,
    can_leave = membership.known,
    leave = membership.remove,
    needed = function(_, _, set)
      return not set.primary
    end,
    -- An addition that was under way when the scale-up was reverted may land after `leave`.
    forget = membership.remove,
    can_spare = function(ctx, set)
      if #set.members == 1 and spec(ctx).ephemeral then
        return false, "its only copy of the data is in the Pod"
      end
      return membership.can_spare(ctx, set)
    end,
    available = membership.available,
    successors = true,
  })
  return members.disruption.follow(component, function(ctx)
    return spec(ctx).disruption
  end)
end

---What clients in the same namespace connect to.
---@param name string
---@return string
function ensemble.address(name)
  return ("%s:%d"):format(name, names.CLIENT_PORT)
end

---@param name string
---@return { leader?: string, serving: integer }
function ensemble.status(name)
  local set = members.get(name)
  local serving = set and set:where(function(m)
    return m.healthy
  end)
  return { leader = set and set.primary and set.primary.name, serving = #(serving or {}) }
end

return ensemble
