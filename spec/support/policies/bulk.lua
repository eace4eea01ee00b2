--- For spec/bench/limits: something of a given shape and size. Round 2 changes half of it and drops the rest.
local function object(kind, name, fields)
  fields.apiVersion, fields.kind = kind == "Deployment" and "apps/v1" or "v1", kind
  fields.metadata = { name = name }
  return fields
end

local function children(directives)
  return function(count, value)
    local objects = {}
    for index = 1, count do
      objects[index] = object("ConfigMap", "child-" .. index, { data = { value = value }, neap = directives })
    end
    return objects
  end
end

local shapes =
  { children = children(), once = children({ update = "once" }), adopt = children({ adopt = true }) }

function shapes.lists(count, value, ctx)
  local objects = children()(count, value)
  for _, child in ipairs(objects) do
    child.metadata.labels = { app = "bulk", id = child.metadata.name }
    assert(#ctx:list("v1/ConfigMap", { selector = child.metadata.labels }) <= 1)
  end
  return objects
end

function shapes.bytes(count, value)
  return { object("ConfigMap", "large", { data = { text = ("line " .. value .. "\n"):rep(count // 7) } }) }
end

function shapes.keys(count, value)
  local map = {}
  for index = 1, count do
    map["key-" .. index] = value
  end
  return { object("ConfigMap", "wide", { data = map }), object("Secret", "wide", { stringData = map }) }
end

function shapes.items(count, value)
  local env, labels = {}, { app = "long" }
  for index = 1, count do
    env[index] = { name = "NAME_" .. index, value = value }
  end
  local template =
    { metadata = { labels = labels }, spec = { containers = { { name = "main", image = "a", env = env } } } }
  return {
    object(
      "Deployment",
      "long",
      { spec = { replicas = 0, selector = { matchLabels = labels }, template = template } }
    ),
  }
end

return require("neap").policy({
  name = "bulk",
  parent = {
    apiVersion = "specs.neap.dev/v1",
    kind = "Bulk",
    spec = {
      type = "object",
      properties = { shape = { type = "string" }, size = { type = "integer" }, round = { type = "integer" } },
    },
  },
  owns = { "v1/ConfigMap", "v1/Secret", "apps/v1/Deployment" },
  components = {
    main = {
      desired = function(ctx)
        return shapes[ctx.spec.shape](ctx.spec.size // ctx.spec.round, tostring(ctx.spec.round), ctx)
      end,
    },
  },
})
