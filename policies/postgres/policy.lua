-- PostgreSQL under Patroni. Patroni decides who is primary; this policy decides who may be stopped.
local neap = require("neap")
local members = require("neap.members")
local access = require("access")
local backup = require("backup")
local fencing = require("fencing")
local patroni = require("patroni")
local pending = require("pending")
local pod = require("pod")
local pooler = require("pooler")
local promote = require("promote")
local roles = require("roles")
local schema = require("schema")
local services = require("services")
local store = require("store")
local switchover = require("switchover")
local tls = require("tls")

return neap.policy({
  name = "postgres",
  parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "PostgresCluster",
    shortNames = { "pgc" },
    spec = schema.spec,
    validate = function(ctx)
      schema.check(ctx)
      pod.blueprint(ctx, nil)
    end,
    scale = { spec = ".spec.instances", status = ".status.instances", selector = ".status.selector" },
    columns = {
      { name = "Instances", type = "integer", jsonPath = ".spec.instances" },
      { name = "Healthy", type = "integer", jsonPath = ".status.healthyInstances" },
      { name = "Primary", type = "string", jsonPath = ".status.primary" },
    },
  },
  owns = {
    "v1/ConfigMap",
    "v1/Secret",
    "v1/Service",
    "v1/ServiceAccount",
    "rbac.authorization.k8s.io/v1/Role",
    "rbac.authorization.k8s.io/v1/RoleBinding",
  },
  rbac = access.granted,
  components = {
    credentials = { desired = access.credentials },
    services = { desired = services.desired },
    mesh = { desired = services.instances },
    store = {
      desired = function(ctx)
        if store.changes_parameters(ctx) then
          pending.expect(ctx)
        end
        return store.desired(ctx)
      end,
    },
    postgres = members.disruption.follow(members.component({
      after = { "credentials", "services", "store" },
      -- A replica that starts alone would promote itself, with whatever data it has.
      ordered = true,
      size = function(ctx)
        return ctx.spec.instances
      end,
      member = pod.blueprint,
      shared = function(ctx, set)
        local objects = access.objects(ctx, set)
        objects[#objects + 1] = backup.files(ctx, set)
        return objects
      end,
      observe = patroni.observe,
      recall = store.last_primary,
      can_disrupt = switchover.replicas_caught_up,
      before_disrupt = switchover.hand_over,
      can_spare = switchover.can_spare,
      available = patroni.available,
      heal = function(ctx, set)
        fencing(ctx, set)
        pending.finish(ctx, set)
      end,
      successors = true,
      operations = { switchover = members.switchover, promote = promote },
    })),
    -- These are not held while `postgres` is unready, and hold up none of its steps.
    backup = backup.component,
    roles = { desired = roles.desired },
    tls = tls.component,
    pooler = pooler.component,
  },
  status = function(ctx)
    local set = members.get(ctx.name)
    local healthy = set and set:where(function(m)
      return m.healthy
    end)
    local status = { primary = set and set.primary and set.primary.name, healthyInstances = #(healthy or {}) }
    status.instances, status.selector = members.scale(ctx.name)
    status.backup = backup.status(ctx)
    return status
  end,
})
