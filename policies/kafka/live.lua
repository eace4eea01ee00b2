-- Settings that a running broker can take. A node whose file differs from the spec only in these keeps its file, and so
-- its revision. Kafka gets the new values as that broker's own dynamic settings.
local neap = require("neap")
local admin = require("admin")
local nodes = require("nodes")
local protocol = require("protocol")
local revision = require("neap.members.revision")
local settings = require("settings")

local live = {}

---@param text string
---@return table<string, true>
local function words(text)
  local set = {}
  for word in text:gmatch("%S+") do
    set[word] = true
  end
  return set
end

local LIVE = words([[compression.type compression.gzip.level compression.lz4.level compression.zstd.level
  log.cleaner.backoff.ms log.cleaner.delete.retention.ms log.cleaner.io.max.bytes.per.second
  log.cleaner.max.compaction.lag.ms log.cleaner.min.cleanable.ratio log.cleaner.min.compaction.lag.ms log.cleanup.policy
  log.flush.interval.messages log.flush.interval.ms log.index.interval.bytes log.index.size.max.bytes
  log.local.retention.bytes log.local.retention.ms
  log.message.timestamp.after.max.ms log.message.timestamp.before.max.ms
  log.message.timestamp.type log.preallocate log.retention.bytes log.retention.ms log.roll.jitter.ms log.roll.ms
  log.segment.bytes log.segment.delete.delay.ms max.connection.creation.rate max.connections max.connections.per.ip
  max.connections.per.ip.overrides message.max.bytes producer.id.expiration.ms]])

-- Kafka takes these only between half and twice what it has.
local THREADS = words([[background.threads log.cleaner.threads num.io.threads num.network.threads
  num.recovery.threads.per.data.dir num.replica.fetchers]])

-- From Kafka 4.1, a broker cannot have its own.
local MINIMUM = "min.insync.replicas"

-- `ctx.memory.live` has the names of the settings that have ever been changed in this way.

---@class neap.MemberRecord
---@field told? string A digest of the settings that Kafka has taken live.
---@field crashed? true The node never started on its file, and so must have the new one.

---@param text string
---@return table<string, string>
local function parse(text)
  local values = {}
  for name, value in text:gmatch("([^=\n]+)=([^\n]*)") do
    values[name] = value
  end
  return values
end

---@param ctx neap.Context
---@param name string
---@param old string?
---@param new string
---@return boolean
local function is_live(ctx, name, old, new)
  if THREADS[name] then
    local from, to = tonumber(old or ""), tonumber(new)
    return from ~= nil and to ~= nil and to <= 2 * from and from <= 2 * to
  end
  for _, pool in ipairs(name == MINIMUM and ctx.spec.pools or {}) do
    if (pool.config or {})[name] then
      return false
    end
  end
  return name == MINIMUM or LIVE[name] == true
end

---The settings that differ, if Kafka can take them all live. It cannot forget one that is in the file.
---@param ctx neap.Context
---@param old table<string, string>
---@param new table<string, string>
---@param fixed table Those that this node takes only from its file.
---@return string[]?
local function live_changes(ctx, old, new, fixed)
  local changed = {}
  for name in pairs(old) do
    if not new[name] then
      return nil
    end
  end
  for name, value in pairs(new) do
    if value ~= old[name] and (fixed[name] or not is_live(ctx, name, old[name], value)) then
      return nil
    end
    changed[#changed + 1] = value ~= old[name] and name or nil
  end
  return changed
end

---The text of a node's server.properties. A node that is only a controller has no use for the brokers' settings.
---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@param pool table
---@param wanted string What the spec makes of it.
---@return string
function live.file(ctx, m, set, pool, wanted)
  local stored = m.revision and revision.load(set, m)
  local text = stored and ((stored.objects[1] or {}).data or {})["server.properties"]
  local fixed = not nodes.is(m, "broker") and pool.config or {}
  local changed = text and text ~= wanted and live_changes(ctx, parse(text), parse(wanted), fixed)
  if not (text and changed) then
    return wanted
  end
  m.record.crashed = m.record.untried and (m.stuck or m.record.crashed) and true or nil
  for _, name in ipairs(not m.record.crashed and changed or {}) do
    ctx.memory.live = ctx.memory.live or {}
    ctx.memory.live[name] = true
  end
  return m.record.crashed and wanted or text
end

---Until a broker has its new file, deleting a setting would bring back the value of the old one.
---@param ctx neap.Context
---@param m neap.Member
---@param names table<string, true>
---@return table[] resources
local function wanted_by(ctx, m, names)
  local chosen, own = settings.chosen(ctx, (nodes.pool(ctx, m.entry.pool))), {}
  for name in pairs(names) do
    if name ~= MINIMUM and (chosen[name] or m.current) then
      local value = chosen[name] and tostring(chosen[name])
      table.insert(own, { name = name, operation = value and protocol.SET or protocol.DELETE, value = value })
    end
  end
  local minimum = { name = MINIMUM, value = tostring((ctx.spec.config or {})[MINIMUM] or 1) }
  local resources = { own[1] and { type = protocol.BROKER_RESOURCE, name = tostring(m.id), configs = own } }
  resources[#resources + 1] = names[MINIMUM]
    and { type = protocol.BROKER_RESOURCE, name = "", configs = { minimum } }
  return resources
end

---Each broker is told itself, since it checks the values and the controller does not.
---@param ctx neap.Context
---@param set neap.Set
function live.apply(ctx, set)
  for _, m in ipairs(ctx.memory.live and nodes.with_role(set, "broker") or {}) do
    local record, resources = m.record, wanted_by(ctx, m, ctx.memory.live)
    local digest = neap.hash(resources):sub(1, 6)
    if resources[1] and record.told ~= digest and m.healthy and not (ctx.held or nodes.departs(m)) then
      local done, reason, refused = admin.change(ctx, set, {
        { protocol.IncrementalAlterConfigs, { resources = resources } },
        key = m.id .. (record.told or ""),
        broker = m,
        reason = ("change the settings of %s"):format(m.name),
      })
      record.told = done and digest or record.told
      if refused then
        record.told = "" -- it may have taken a part
        ctx:condition({ type = "Degraded", status = true, reason = "SettingRefused", message = reason })
      end
      if not done then
        ctx:wait(reason)
      end
    end
  end
end

return live
