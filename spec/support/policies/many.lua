-- A member set of any size, with a claim and a small Pod for each member.
local members = require("neap.members")
local neap = require("neap")

local function member(ctx)
  local claim = { accessModes = { "ReadWriteOnce" }, resources = { requests = { storage = "1Gi" } } }
  return {
    claims = { { metadata = { name = "data" }, spec = claim } },
    pod = { spec = { containers = { { name = "app", image = ctx.spec.image } } } },
  }
end

return neap.policy({
  name = "many",
  parent = {
    apiVersion = "specs.neap.dev/v1",
    kind = "Many",
    spec = {
      type = "object",
      properties = { size = { type = "integer" }, image = { type = "string", default = "app:1" } },
    },
  },
  components = {
    servers = members.component({
      size = function(ctx)
        return ctx.spec.size
      end,
      member = member,
    }),
  },
})
