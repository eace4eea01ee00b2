-- A member set with endpoints by role. Its code fails while there is a ConfigMap named "broken".
local members = require("neap.members")

local function observe(ctx, set)
  local seen = {}
  assert(not ctx:get("v1/ConfigMap", "broken"), "the policy is broken")
  for _, m in ipairs(set.members) do
    local answer = m.running and ctx:http({ pod = m.pod, port = 80 })
    seen[m.name] = answer and { healthy = answer.status == 200, role = answer.body } or nil
  end
  return seen
end

return {
  name = "routed",
  parent = {
    apiVersion = "specs.neap.dev/v1",
    kind = "Routed",
    spec = {
      type = "object",
      properties = {
        replicas = { type = "integer", default = 3 },
        image = { type = "string", default = "app:1" },
        port = { type = "integer", default = 80 },
        routed = { type = "boolean", default = true },
        refused = { type = "boolean" },
      },
    },
    validate = function(ctx)
      return ctx.spec.refused and ctx:refuse("spec.refused: as asked")
    end,
  },
  reads = { "v1/ConfigMap" },
  components = {
    main = members.component({
      size = function(ctx)
        return ctx.spec.replicas
      end,
      member = function(ctx)
        return { pod = { spec = { containers = { { name = "main", image = ctx.spec.image } } } } }
      end,
      observe = observe,
      endpoints = function(ctx)
        local ports = { app = ctx.spec.port }
        return ctx.spec.routed
            and {
              { name = "rw", role = "primary", ports = ports },
              { name = "ro", role = "replica", ports = ports, service = { spec = { type = "NodePort" } } },
            }
          or {}
      end,
    }),
  },
}
