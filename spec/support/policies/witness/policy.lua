-- One Pod, which it probes. The status says what it heard.
local neap = require("neap")

local function desired(ctx)
  ctx:requeue(10)
  local spec = { containers = { { name = "main", image = "app:1" } }, terminationGracePeriodSeconds = 0 }
  return { { apiVersion = "v1", kind = "Pod", metadata = { name = ctx.name }, spec = spec } }
end

local function status(ctx)
  local pod = ctx:get("v1/Pod", ctx.name)
  local answer = pod
    and pod.status.podIP
    and ctx:probe({ { http = { pod = pod, port = 80, timeout = 2 } } })[1]
  return { heard = answer and (answer.body or answer.error) or nil }
end

return neap.policy({
  name = "witness",
  parent = {
    apiVersion = "specs.neap.dev/v1",
    kind = "Witness",
    spec = { type = "object", properties = { note = { type = "string" } } },
  },
  owns = { "v1/Pod" },
  components = { pod = { desired = desired } },
  status = status,
})
