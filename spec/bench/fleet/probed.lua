-- A member set for spec/bench/scale. No scheduler takes its Pods: the driver plays them.
local members = require("neap.members")
local neap = require("neap")

local function member(ctx)
  return {
    pod = { spec = { schedulerName = "none", containers = { { name = "app", image = ctx.spec.image } } } },
  }
end

local function observe(ctx, set)
  local requests, seen = {}, {}
  for index, m in ipairs(set.members) do
    if m.running then
      requests[index] = { http = { pod = m.pod, port = 8080 } }
    end
  end
  for index, answer in pairs(ctx:probe(requests)) do
    seen[set.members[index].name] = { healthy = answer.status == 200 }
  end
  return seen
end

return neap.policy({
  name = "probed",
  parent = {
    apiVersion = "bench.neap.dev/v1",
    kind = "Probed",
    spec = {
      type = "object",
      properties = {
        image = { type = "string" },
        value = { type = "string" },
        size = { type = "integer", default = 3 },
      },
    },
  },
  rbac = { { apiGroups = { "" }, resources = { "pods/proxy" }, verbs = { "get" } } },
  components = {
    servers = members.component({
      interval = 5,
      size = function(ctx)
        return ctx.spec.size
      end,
      member = member,
      observe = observe,
    }),
  },
})
