-- What a broker's partitions say about stopping it.
local metadata = require("metadata")

local partitions = {}

local NAMED = 5

---@param ids integer[]
---@param id integer
---@return boolean
local function has(ids, id)
  for _, each in ipairs(ids) do
    if each == id then
      return true
    end
  end
  return false
end

---The first few, in an order that does not depend on Kafka's.
---@param list kafka.Partition[]
---@return string
local function name(list)
  table.sort(list, function(a, b)
    return a.topic < b.topic or a.topic == b.topic and a.index < b.index
  end)
  local texts = {}
  for index = 1, math.min(#list, NAMED) do
    texts[index] = ("%s-%d"):format(list[index].topic, list[index].index)
  end
  return table.concat(texts, ", ") .. (#list > NAMED and (" and %d more"):format(#list - NAMED) or "")
end

---@param list kafka.Partition[]
---@param test fun(partition: kafka.Partition): boolean
---@return kafka.Partition[]
local function where(list, test)
  local found = {}
  for _, partition in ipairs(list) do
    found[#found + 1] = test(partition) and partition or nil
  end
  return found
end

---@param list kafka.Partition[]
---@param m neap.Member
---@return kafka.Partition[]
local function on_broker(list, m)
  return where(list, function(partition)
    return has(partition.replicas, m.id)
  end)
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return kafka.Partition[]?
---@return string? reason
local function held_by(ctx, m, set)
  local seen, reason = metadata.held_by(ctx, set, { m.id })
  if seen and seen.cut then
    return nil, ("%s holds more partitions than can be listed"):format(m.name)
  end
  return seen and on_broker(seen.partitions, m), reason
end

---Has every partition that is under-replicated. Each of the others can do without any one broker.
---@param ctx neap.Context
---@param set neap.Set
---@return kafka.Partition[]?
---@return string? reason
local function at_risk(ctx, set)
  local seen, reason = metadata.overview(ctx, set)
  if seen and seen.cut then
    return nil, "more partitions are under-replicated than can be listed"
  end
  return seen and seen.partitions, reason
end

---@param list kafka.Partition[] Those that object.
---@param reason string A format for their names.
---@return boolean
---@return string?
local function verdict(list, reason)
  return #list == 0, list[1] and reason:format(name(list))
end

---@param partition kafka.Partition
---@param id integer
---@return integer
local function others_in_sync(partition, id)
  return #partition.isr - (has(partition.isr, id) and 1 or 0)
end

---Names the partitions that fail a test against their topic's `min.insync.replicas`.
---@param ctx neap.Context
---@param set neap.Set
---@param list kafka.Partition[]
---@param short fun(partition: kafka.Partition, minimum: integer): boolean
---@return kafka.Partition[]?
---@return string? reason
local function short_of_minimum(ctx, set, list, short)
  local topics = {}
  for _, partition in ipairs(list) do
    topics[partition.topic] = true
  end
  local minimums, reason = metadata.minimums(ctx, set, topics)
  return minimums and where(list, function(partition)
    return short(partition, minimums[partition.topic])
  end),
    reason
end

---A partition with no replica beyond its minimum refuses writes during any restart. It must still keep all the rest.
---@param ctx neap.Context
---@param set neap.Set
---@param list kafka.Partition[]
---@param id? integer The broker that would stop. By default, one that is in sync.
---@return boolean
---@return string?
local function can_lose(ctx, set, list, id)
  local needy, reason = short_of_minimum(ctx, set, list, function(partition, minimum)
    return others_in_sync(partition, id or partition.isr[1]) < math.min(minimum, #partition.replicas - 1)
  end)
  if not needy then
    return false, reason
  end
  return verdict(needy, "too few replicas would be in sync for %s")
end

---Whether each partition of the broker can do without it.
---@type neap.MemberHook
function partitions.can_spare(ctx, m, set)
  local list, unknown = at_risk(ctx, set)
  if not list then
    return false, unknown
  end
  return can_lose(ctx, set, on_broker(list, m), m.id)
end

---Only these can be short of their minimum, so a cluster that is well is asked for no setting.
---@param partition kafka.Partition
---@return boolean
local function under_replicated(partition)
  return #partition.isr < #partition.replicas
end

---Whether each partition can do without any one broker.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
---@return string?
function partitions.can_spare_any(ctx, set)
  local list, unknown = at_risk(ctx, set)
  if not list then
    return false, unknown
  end
  return can_lose(ctx, set, where(list, under_replicated))
end

---Which partitions are known to refuse a producer that asks for `acks=all`.
---@param ctx neap.Context
---@param set neap.Set
---@return string? message
function partitions.refusing(ctx, set)
  local suspects = where((metadata.overview(ctx, set) or {}).partitions or {}, under_replicated)
  local short = short_of_minimum(ctx, set, suspects, function(partition, minimum)
    return #partition.isr < math.min(minimum, #partition.replicas)
  end)
  return select(2, verdict(short or {}, "too few replicas are in sync for %s"))
end

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@return integer? in_sync For how many partitions the broker is. Nil if that is unknown.
---@return integer held
function partitions.count(ctx, m, set)
  local seen = metadata.overview(ctx, set)
  local load = seen and seen.loads[m.id] or { held = 0, in_sync = 0 }
  return seen and load.in_sync, load.held
end

---Whether the broker's disk may be emptied. A copy that is in sync goes only while no other is missing, so a second
---broker is not emptied while the first is still being filled.
---@type neap.MemberHook
function partitions.have_copies(ctx, m, set)
  local held, unknown = held_by(ctx, m, set)
  if not held then
    return false, unknown
  end
  local alone = where(held, function(partition)
    return others_in_sync(partition, m.id) == 0
  end)
  if alone[1] then
    return verdict(alone, "no other broker is in sync for %s")
  end
  local filling = where(held, function(partition)
    return has(partition.isr, m.id) and under_replicated(partition)
  end)
  return verdict(filling, "another replica is not in sync for %s")
end

---Whether each partition of the broker has another replica, in sync or not.
---@type neap.MemberHook
function partitions.are_replicated(ctx, m, set)
  local single = where(held_by(ctx, m, set) or {}, function(partition)
    return #partition.replicas == 1
  end)
  return verdict(single, "it has the only replica of %s")
end

---@type neap.MemberHook
function partitions.are_gone(ctx, m, set)
  local seen, unknown = metadata.overview(ctx, set)
  local load = seen and seen.loads[m.id]
  if not (seen and load) then
    return seen ~= nil, unknown
  end
  local which = seen.all and name(on_broker(seen.partitions, m)) or load.held .. " partitions"
  return false, ("%s still holds %s"):format(m.name, which)
end

return partitions
