-- A member set for the stock models. Each member answers GET / with its role and whether it is in sync.
-- The params: `careless` leaves out the gate; `promotes`, `reconfigures` and `empties` each add what a model needs.
local neap = require("neap")
local members = require("neap.members")

local function request(m, path)
  return { pod = m.pod, port = 80, path = path }
end

local function observe(ctx, set)
  local asked, seen = {}, {}
  for _, m in ipairs(set.members) do
    asked[m.name] = m.running and { http = request(m, "/") } or nil
  end
  for name, answer in pairs(ctx:probe(asked)) do
    seen[name] = answer.status == 200 and neap.json.decode(answer.body) or {}
  end
  return seen
end

local function others_in_sync(ctx, m, set)
  for _, other in ipairs(set.members) do
    if other ~= m and not other.observed.in_sync and not ctx.params.careless then
      return false, ("%s is catching up"):format(other.name)
    end
  end
  return true
end

local function ask(ctx, m, path)
  ctx:act({ key = path .. m.name, reason = path, http = request(m, path) })
  return false, "the system has been asked"
end

local function hand_over(ctx, m, set)
  local heir = set:where(function(other)
    return other ~= m and other.healthy
  end)[1]
  if ctx.params.promotes and m.primary and heir then
    return ask(ctx, heir, "/promote")
  end
  return true
end

local function join(ctx, m)
  if ctx.params.reconfigures and not m.observed.voter then
    return ask(ctx, m, "/add")
  end
  return true
end

local function leave(ctx, m)
  if ctx.params.reconfigures and m.observed.voter then
    return ask(ctx, m, "/remove")
  elseif ctx.params.empties and m.observed.holds then
    return ask(ctx, m, "/empty")
  end
  return true
end

local CLAIM = { accessModes = { "ReadWriteOnce" }, resources = { requests = { storage = "1Gi" } } }

return neap.policy({
  name = "flock",
  parent = {
    apiVersion = "specs.neap.dev/v1",
    kind = "Flock",
    spec = {
      type = "object",
      properties = { replicas = { type = "integer", minimum = 1 }, image = { type = "string" } },
    },
  },
  components = {
    members = members.component({
      guard = "open",
      retain = false,
      size = function(ctx)
        return ctx.spec.replicas
      end,
      member = function(ctx)
        return {
          pod = { spec = { containers = { { name = "main", image = ctx.spec.image } } } },
          claims = { { metadata = { name = "data" }, spec = CLAIM } },
        }
      end,
      observe = observe,
      can_disrupt = others_in_sync,
      before_disrupt = hand_over,
      join = join,
      leave = leave,
    }),
  },
})
