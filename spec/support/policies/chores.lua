-- Operations of every sort, on a parent with one ConfigMap. Its spec may give a schedule for `tally`.
local neap = require("neap")

local function config_map(name, data)
  return { apiVersion = "v1", kind = "ConfigMap", metadata = { name = name }, data = data }
end

local function scratch(ctx)
  local claim = {
    apiVersion = "v1",
    kind = "PersistentVolumeClaim",
    metadata = { name = ctx.name .. "-scratch" },
    spec = { accessModes = { "ReadWriteOnce" }, resources = { requests = { storage = "1Mi" } } },
  }
  return { claim, config_map(ctx.name .. "-scratch") }
end

local operations = {}

operations.echo = {
  args = {
    required = { "text" },
    properties = {
      text = { type = "string" },
      times = { type = "integer", minimum = 1, default = 1 },
      loud = { type = "boolean" },
      ids = { type = "array", items = { type = "integer" } },
    },
  },
  run = function(_, op)
    op:succeed(op.args.text:rep(op.args.times), op.args)
  end,
}

-- Counts its runs in memory, and so in the ConfigMap, which must end the same under faults.
operations.tally = {
  run = function(ctx, op)
    ctx.memory.runs = (ctx.memory.runs or 0) + 1
    op:succeed(nil, { run = ctx.memory.runs, schedule = op.schedule })
  end,
}

operations.slow = {
  args = { properties = { seconds = { type = "integer", default = 600 } } },
  run = function(ctx, op)
    op.state.token = op.state.token or ctx:now()
    if ctx:reached(op.state.token + op.args.seconds) then
      return op:succeed("done", { kept = op.state.token == op.started })
    end
    op:progress(("%d minutes in"):format((ctx:now() - op.started) // 60))
    return scratch(ctx)
  end,
}

operations.wipe = {
  destructive = true,
  run = function(ctx, op)
    local map = ctx:get("v1/ConfigMap", ctx.name)
    op.state.uid = op.state.uid or map.metadata.uid
    if not map or map.metadata.uid ~= op.state.uid then
      return op:succeed()
    end
    ctx:act({ key = "wipe", reason = "a person asked for it", delete = map })
  end,
}

operations.broken = {
  args = { properties = { how = { type = "string", default = "error" } } },
  run = function(ctx, op)
    local how = op.args.how
    while how == "loop" do
      op.state.spins = 1
    end
    op.state.large = how == "state" and ("x"):rep(9000) or nil
    if how == "secret" then
      local password = ctx:random(16)
      return op:fail("wrong password " .. password, { password = password })
    end
    assert(how ~= "error", "it broke")
    return how == "true" or how == "object" and { config_map("No Name") } or nil
  end,
}

return neap.policy({
  name = "chores",
  parent = {
    apiVersion = "test.neap.dev/v1",
    kind = "Chore",
    spec = {
      properties = {
        cron = { type = "string" },
        timeZone = { type = "string" },
        operation = { type = "string", default = "tally" },
        wrong = { type = "boolean" },
      },
    },
    validate = function(ctx)
      return ctx.spec.wrong and ctx:refuse("spec.wrong: it is") or nil
    end,
  },
  owns = { "v1/ConfigMap", "v1/PersistentVolumeClaim" },
  components = {
    config = {
      desired = function(ctx)
        return { config_map(ctx.name, { runs = tostring(ctx.memory.runs or 0) }) }
      end,
    },
  },
  operations = operations,
  schedules = function(ctx)
    local spec = ctx.spec
    return { often = spec.cron and { cron = spec.cron, timeZone = spec.timeZone, operation = spec.operation } }
  end,
  status = function(ctx)
    return { runs = ctx.memory.runs or 0 }
  end,
})
