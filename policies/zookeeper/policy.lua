-- ZooKeeper. The ensemble elects its leader; this policy decides who votes, and who may be stopped.
local neap = require("neap")
local members = require("neap.members")
local ensemble = require("ensemble")
local pki = require("neap.pki")
local rollout = require("neap.pki.rollout")
local schema = require("schema")
local tls = require("tls")
local workload = require("neap.workload")

---@type zookeeper.Features?
local decided

---Those of this pass.
---@param ctx neap.Context
---@return zookeeper.Features
local function features(ctx)
  if not decided then
    local stage = rollout.stage(ctx)
    local secure = { stage = stage, plaintext = rollout.allows_plaintext(ctx, stage) }
    decided = { tls = stage > 0 and secure or nil, monitoring = ctx.spec.monitoring ~= nil }
  end
  return decided
end

---With the user's own Secret, a client's would have the servers' key.
---@param ctx neap.Context
---@return neap.Object[]
local function secure(ctx)
  features(ctx)
  rollout.stages:finish(ctx, { ctx.name })
  rollout.report_plaintext(ctx)
  local issues = not (rollout.spec(ctx) or {}).secretName
  return { issues and pki.certificate(ctx, ctx.name .. "-client", { combined = true }) or nil }
end

return neap.policy({
  name = "zookeeper",
  parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "ZookeeperCluster",
    shortNames = { "zkc" },
    spec = neap.merge(schema.ensemble(), {
      required = { "image" },
      properties = {
        tls = pki.schema(),
        allowPlaintext = rollout.plaintext_schema(),
        monitoring = workload.schema.monitoring("Serves Prometheus' metrics on port 7000 of each server."),
      },
      ["x-kubernetes-validations"] = {
        {
          rule = "!self.ephemeral || self.replicas > 0",
          fieldPath = ".replicas",
          message = schema.NO_HIBERNATION,
        },
      },
    }),
    validate = function(ctx)
      schema.validate(ctx, ctx.name, ctx.spec, "spec")
      tls.check(ctx, ctx.spec.config, "spec.config")
    end,
    scale = { spec = ".spec.replicas", status = ".status.replicas", selector = ".status.selector" },
    columns = {
      { name = "Replicas", type = "integer", jsonPath = ".spec.replicas" },
      { name = "Serving", type = "integer", jsonPath = ".status.serving" },
      { name = "Leader", type = "string", jsonPath = ".status.leader" },
    },
  },
  components = {
    security = { desired = secure },
    tls = pki.component({ served = tls.served, reload = tls.reload }),
    zookeeper = ensemble.component({ validated = true, features = features }),
  },
  status = function(ctx)
    local status = ensemble.status(ctx.name) --[[@as table]]
    status.replicas, status.selector = members.scale(ctx.name)
    return status
  end,
})
