-- The first release of a policy for a set of caches. policy.lua is its next release.
local neap = require("neap")
local members = require("neap.members")

return neap.policy({
  name = "cache",
  parent = {
    apiVersion = "examples.neap.dev/v1",
    kind = "Cache",
    spec = {
      type = "object",
      required = { "image" },
      properties = { image = { type = "string" }, replicas = { type = "integer", default = 3, minimum = 0 } },
    },
  },
  components = {
    servers = members.component({
      size = function(ctx)
        return ctx.spec.replicas
      end,
      member = function(ctx)
        return { pod = { spec = { containers = { { name = "cache", image = ctx.spec.image } } } } }
      end,
    }),
  },
})
