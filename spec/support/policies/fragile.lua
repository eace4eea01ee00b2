-- A policy with one Pod, whose parts fail on request: `spec.bug`, or the label `bug`, names the part.
local neap = require("neap")

local function bug(ctx)
  return ctx.spec.bug or (ctx.parent.metadata.labels or {}).bug
end

local function pod(ctx, image, source)
  return {
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = ctx.name, annotations = { source = source } },
    spec = { containers = { { name = "main", image = image } } },
    neap = { update = "manual", repair = true },
  }
end

local function config(name, data, directives)
  return { apiVersion = "v1", kind = "ConfigMap", metadata = { name = name }, data = data, neap = directives }
end

local function settings(ctx)
  assert(bug(ctx) ~= "settings", "a bug in settings")
  return { config("settings", { image = ctx.spec.image }), config("token", {}, { update = "once" }) }
end

local function server(ctx)
  assert(bug(ctx) ~= "server" and bug(ctx) ~= "both", "a bug in server")
  while bug(ctx) == "loop" do
    ctx.memory.spinning = true
  end
  if ctx.spec.image == "late" then
    ctx:refuse("spec.image: the server refuses it")
  end
  ctx.memory.image = ctx.held and ctx.memory.image or ctx.spec.image
  ctx.memory.ballast = bug(ctx) == "memory" and ("x"):rep(20000) or nil
  if neap.asked(ctx.parent, "evict") and ctx.memory.first == nil then
    ctx.memory.first = ctx:get("v1/Pod", ctx.name).metadata.uid
  end
  local live = ctx:get("v1/Pod", ctx.name)
  if live and live.metadata.uid == ctx.memory.first then
    ctx:act({ key = "evict", reason = "it is broken", evict = live, repair = true })
  end
  return { pod(ctx, bug(ctx) == "object" and 7 or ctx.spec.image, "desired") }
end

local function repair(ctx)
  assert(bug(ctx) ~= "both", "a bug in repair")
  ctx:act({ key = "evict", reason = "this is no repair", evict = ctx.name })
  return { pod(ctx, ctx.memory.image, "repair"), config("extra", {}) }
end

local function finalize(ctx)
  assert(ctx.spec.bug ~= "finalize", "a bug in finalize")
  return ctx.spec.image ~= "typo"
end

return neap.policy({
  name = "fragile",
  parent = {
    apiVersion = "specs.neap.dev/v1",
    kind = "Fragile",
    spec = { properties = { image = { type = "string" }, bug = { type = "string" } } },
    validate = function(ctx)
      if ctx.spec.image == "typo" then
        ctx:refuse("spec.image: there is no such image")
      end
    end,
  },
  owns = { "v1/ConfigMap", "v1/Pod" },
  rbac = {
    { apiGroups = { "" }, resources = { "pods/eviction" }, verbs = { "create" } },
  },
  components = {
    settings = { desired = settings, finalize = finalize },
    server = { after = { "settings" }, desired = server, repair = repair },
  },
  status = function(ctx)
    assert(bug(ctx) ~= "status", "a bug in status")
    local live = ctx:get("v1/Pod", ctx.name)
    return { source = live and live.metadata.annotations.source }
  end,
})
