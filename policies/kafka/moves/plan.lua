-- Chooses where replicas go. A move keeps a partition's number of replicas, and the number of racks that they are on.
local plan = { BATCH = 10 }

---@class kafka.Broker
---@field id integer
---@field rack? string
---@field departs? boolean
---@field serves? boolean
---@field load integer How many replicas it holds.
---@field leads integer Of how many partitions it is the first replica.

---@class kafka.Move
---@field topic string
---@field index integer
---@field from integer[]
---@field to integer[]

---@alias kafka.Brokers table<integer, kafka.Broker>

---@param ids integer[]
---@param brokers kafka.Brokers
---@return integer count
---@return table<string, true> racks
local function racks_of(ids, brokers)
  local count, racks = 0, {}
  for _, id in ipairs(ids) do
    local rack = (brokers[id] or {}).rack
    if rack and not racks[rack] then
      count, racks[rack] = count + 1, true
    end
  end
  return count, racks
end

---@param ids integer[]
---@param id integer
---@return integer?
local function position(ids, id)
  for index, each in ipairs(ids) do
    if each == id then
      return index
    end
  end
  return nil
end

---@param brokers kafka.Brokers
---@return kafka.Broker[]
local function that_stay(brokers)
  local staying = {}
  for _, broker in pairs(brokers) do
    staying[#staying + 1] = not broker.departs and broker or nil
  end
  return staying
end

---The one broker whose partitions `plan.evacuate` needs to see, if there is one.
---@param brokers kafka.Brokers
---@return integer[]
function plan.next_to_empty(brokers)
  local last
  for id, broker in pairs(brokers) do
    last = broker.departs and broker.load > 0 and math.max(id, last or id) or last
  end
  return { last }
end

---The brokers whose partitions `plan.rebalance` needs to see: the fullest on each rack.
---@param brokers kafka.Brokers
---@return integer[]
function plan.fullest(brokers)
  local by_rack, ids = {}, {}
  for _, broker in ipairs(that_stay(brokers)) do
    local best = by_rack[broker.rack or ""]
    by_rack[broker.rack or ""] = best and best.load >= broker.load and best or broker
  end
  for _, broker in pairs(by_rack) do
    table.insert(ids, broker.id)
  end
  return ids
end

---On a rack that the partition lacks; else serving; else with the fewest replicas.
---@param kept integer[]
---@param staying kafka.Broker[]
---@param brokers kafka.Brokers
---@param any boolean Only the rack matters.
---@return kafka.Broker?
local function best_target(kept, staying, brokers, any)
  local _, racks = racks_of(kept, brokers)
  local best, least
  for _, broker in ipairs(staying) do
    local new_rack = broker.rack and not racks[broker.rack]
    local cost = (new_rack and 0 or 1 << 41) + (broker.serves and 0 or 1 << 40) + broker.load
    if (not least or cost < least) and not position(kept, broker.id) then
      best, least = broker, cost
      if any and (new_rack or not broker.rack and not next(racks)) then
        break
      end
    end
  end
  return best
end

---@param partition kafka.Partition
---@param staying kafka.Broker[]
---@param brokers kafka.Brokers
---@param any boolean It is only asked whether the partition could move.
---@return integer[]? replicas
---@return string|boolean objection Or, with replicas, whether they all serve.
local function relocate(partition, staying, brokers, any)
  local to, kept, serving = {}, {}, true
  for _, id in ipairs(partition.replicas) do
    kept[#kept + 1] = not (brokers[id] or {}).departs and id or nil
  end
  for place, id in ipairs(partition.replicas) do
    to[place] = id
    if (brokers[id] or {}).departs then
      local target = best_target(kept, staying, brokers, any)
      if not target then
        local message = "the topic %s has %d replicas, and the brokers that stay are %d"
        return nil, message:format(partition.topic, #partition.replicas, #staying)
      end
      to[place], kept[#kept + 1], target.load = target.id, target.id, target.load + 1
      serving = serving and target.serves == true
    end
  end
  local before, after = racks_of(partition.replicas, brokers), racks_of(to, brokers)
  if after < before then
    return nil, ("the topic %s is on %d racks, and would be on %d"):format(partition.topic, before, after)
  end
  return to, serving
end

---@param partition kafka.Partition
---@param brokers kafka.Brokers
---@return boolean
local function is_affected(partition, brokers)
  for _, id in ipairs(partition.replicas) do
    if brokers[id] and brokers[id].departs then
      return true
    end
  end
  return false
end

---How many partitions are on brokers that depart.
---@param partitions kafka.Partition[]
---@param brokers kafka.Brokers
---@return integer
function plan.count(partitions, brokers)
  local count = 0
  for _, partition in ipairs(partitions) do
    count = count + (is_affected(partition, brokers) and 1 or 0)
  end
  return count
end

---Empties the brokers that depart. If one partition cannot go, none does.
---@param partitions kafka.Partition[]
---@param brokers kafka.Brokers
---@return kafka.Move[]? batch Of those that can move now.
---@return integer|string left How many partitions have to move; or, without a batch, why they cannot.
function plan.evacuate(partitions, brokers)
  local staying, batch, left = that_stay(brokers), {}, 0
  for _, partition in ipairs(partitions) do
    if is_affected(partition, brokers) then
      local to, verdict = relocate(partition, staying, brokers, #batch == plan.BATCH)
      if not to then
        return nil, verdict --[[@as string]]
      elseif verdict and partition.leader >= 0 and #batch < plan.BATCH then
        table.insert(
          batch,
          { topic = partition.topic, index = partition.index, from = partition.replicas, to = to }
        )
      end
      left = left + 1
    end
  end
  return batch, left
end

---Whether a partition is on as many racks when its replica has gone from one broker to the other.
---@param replicas integer[]
---@param source kafka.Broker
---@param target kafka.Broker
---@param brokers kafka.Brokers
---@return boolean
local function keeps_racks(replicas, source, target, brokers)
  local loses, gains = source.rack ~= nil, target.rack ~= nil
  for _, id in ipairs(replicas) do
    local rack = id ~= source.id and brokers[id] and brokers[id].rack
    loses, gains = loses and rack ~= source.rack, gains and rack ~= target.rack
  end
  return gains or not loses
end

---A replica that can go from one broker to the other. It is a first replica if that evens out the leaders too.
---@param held kafka.Partition[] By the source.
---@param source kafka.Broker
---@param target kafka.Broker
---@param brokers kafka.Brokers
---@param taken table<kafka.Partition, true>
---@return kafka.Move?
local function shift(held, source, target, brokers, taken)
  local found
  for _, partition in ipairs(held) do
    local from = partition.replicas
    if keeps_racks(from, source, target, brokers) and not (taken[partition] or position(from, target.id)) then
      found = partition
      if (from[1] == source.id) == (source.leads > target.leads + 1) then
        break
      end
    end
  end
  if not found then
    return nil
  end
  local replicas = table.move(found.replicas, 1, #found.replicas, 1, {})
  replicas[assert(position(replicas, source.id))] = target.id
  local leads = found.replicas[1] == source.id and 1 or 0
  source.load, source.leads, target.load, target.leads =
    source.load - 1, source.leads - leads, target.load + 1, target.leads + leads
  taken[found] = true
  return { topic = found.topic, index = found.index, from = found.replicas, to = replicas }
end

---@param staying kafka.Broker[]
---@param try fun(source: kafka.Broker, target: kafka.Broker): kafka.Move?
---@return kafka.Move?
local function from_fullest_to_emptiest(staying, try)
  table.sort(staying, function(a, b)
    return a.load < b.load
  end)
  for _, target in ipairs(staying) do
    for index = #staying, 1, -1 do
      local move = staying[index].load > target.load + 1 and try(staying[index], target)
      if move then
        return move
      end
    end
  end
  return nil
end

---Evens out the number of replicas on the brokers that stay, as far as the racks allow.
---@param partitions kafka.Partition[]
---@param brokers kafka.Brokers
---@return kafka.Move[] batch Empty when they are even.
function plan.rebalance(partitions, brokers)
  local staying, held, taken, batch = that_stay(brokers), {}, {}, {}
  for _, partition in ipairs(partitions) do
    for _, id in ipairs(partition.replicas) do
      held[id] = held[id] or {}
      table.insert(held[id], partition)
    end
  end
  local barred = {} -- if a broker has nothing for the emptiest on a rack, the others there are not tried
  for index = 1, plan.BATCH do
    batch[index] = from_fullest_to_emptiest(staying, function(source, target)
      local way = ("%d %s"):format(source.id, target.rack)
      local move = not barred[way] and shift(held[source.id] or {}, source, target, brokers, taken) or nil
      barred[way] = not move
      return move
    end)
    if not batch[index] then
      break
    end
  end
  return batch
end

return plan
