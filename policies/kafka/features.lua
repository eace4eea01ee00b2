-- The operations that raise one of Kafka's feature levels. Neither can be undone.
local admin = require("admin")
local nodes = require("nodes")
local protocol = require("protocol")

local features = {}

local UPGRADE = 1

-- Voters tell a new leader what they support some seconds after its election. Until then it refuses a migration.
local VOTERS_REPORT_SECONDS = 30

---The nodes, once each runs its revision and serves.
---@param ctx neap.Context
---@param op neap.Operation
---@return neap.Set?
local function settled(ctx, op)
  local set = nodes.set(ctx)
  local busy = set
    and set:where(function(m)
      return not (m.healthy and m.current and m.phase == "active")
    end)[1]
  if not set or busy then
    op:progress(set and (set.deferred or set.waiting) or "not every node is up to date and serving")
    return nil
  end
  return set
end

---@param ctx neap.Context
---@param set neap.Set
---@param op neap.Operation
---@param name string
---@param level integer
---@param patience? integer For how many seconds a refusal is asked again.
local function raise(ctx, set, op, name, level, patience)
  local body = { timeout = 5000, updates = { { name = name, level = level, type = UPGRADE } } }
  local key = ("%s %d"):format(op.id, op.state.refusals or 0)
  local change =
    { { protocol.UpdateFeatures, body }, key = key, reason = ("raise %s to %d"):format(name, level) }
  local _, reason, refused = admin.change(ctx, set, change)
  if refused then
    op.state.refusals, op.state.refused = (op.state.refusals or 0) + 1, op.state.refused or ctx:now()
    if ctx:now() - op.state.refused >= (patience or 0) then
      return op:fail(reason)
    end
  end
  op:progress(reason)
  ctx:requeue(2)
end

---@param list { name: string, level: integer }[]?
---@return integer?
local function metadata_level(list)
  for _, feature in ipairs(list or {}) do
    if feature.name == "metadata.version" then
      return feature.level
    end
  end
  return nil
end

---@type neap.OperationSpec
features.raise_metadata_version = {
  description = "Raises metadata.version, after which no older Kafka can run.",
  destructive = true,
  args = {
    properties = {
      level = {
        type = "integer",
        minimum = 1,
        maximum = 32767,
        description = "By default, the highest that Kafka has.",
      },
    },
  },
  run = function(ctx, op)
    local set = settled(ctx, op)
    if not set then
      return
    end
    local reply, reason =
      admin.ask(ctx, set, { protocol.ApiVersions, { name = "neap", version = "1" } }, "the features are")
    local now = reply and metadata_level(reply.finalized)
    local wanted = op.args.level or reply and metadata_level(reply.supported)
    op.state.from = op.state.from or now
    if not (now and wanted) then
      op:progress(reason or "the active controller names no metadata.version")
    elseif now == wanted then
      op:succeed(("metadata.version is at level %d"):format(now), { from = op.state.from, to = now })
    elseif now > wanted then
      op:fail(("metadata.version is at level %d, and cannot be lowered"):format(now))
    else
      raise(ctx, set, op, "metadata.version", wanted)
    end
  end,
}

---The settings follow as soon as the quorum has changed, even if the operation has been cancelled by then.
---@param ctx neap.Context
---@param set neap.Set
function features.follow_migration(ctx, set)
  if ctx.memory.quorum == "migrating" and (admin.led(ctx, set) or {}).dynamic then
    ctx.memory.quorum = "dynamic"
    ctx:requeue(1)
  end
end

---@type neap.OperationSpec
features.migrate_quorum = {
  description = "Makes a static quorum dynamic, and then restarts every node. It needs Kafka 4.1.",
  destructive = true,
  run = function(ctx, op)
    local set = settled(ctx, op)
    if set and nodes.is_dynamic(set) then
      op:succeed("the quorum is dynamic")
    elseif set and (admin.led(ctx, set) or {}).dynamic then
      ctx.memory.quorum = "dynamic"
      ctx:requeue(1)
    elseif set then
      ctx.memory.quorum = "migrating"
      raise(ctx, set, op, "kraft.version", 1, VOTERS_REPORT_SECONDS)
    end
  end,
}

return features
