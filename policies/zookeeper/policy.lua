-- ZooKeeper. The ensemble elects its leader; this policy decides who votes, and who may be stopped.
local neap = require("neap")
local members = require("neap.members")
local ensemble = require("ensemble")
local schema = require("schema")

return neap.policy({
  name = "zookeeper",
  parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "ZookeeperCluster",
    shortNames = { "zkc" },
    spec = neap.merge(schema.ensemble(), {
      required = { "image" },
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
    end,
    scale = { spec = ".spec.replicas", status = ".status.replicas", selector = ".status.selector" },
    columns = {
      { name = "Replicas", type = "integer", jsonPath = ".spec.replicas" },
      { name = "Serving", type = "integer", jsonPath = ".status.serving" },
      { name = "Leader", type = "string", jsonPath = ".status.leader" },
    },
  },
  components = { zookeeper = ensemble.component({ validated = true }) },
  status = function(ctx)
    local status = ensemble.status(ctx.name) --[[@as table]]
    status.replicas, status.selector = members.scale(ctx.name)
    return status
  end,
})
