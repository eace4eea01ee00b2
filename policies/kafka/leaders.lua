-- Moves the leadership of partitions off a broker before it stops, and back once it is in sync again.
local neap = require("neap")
local admin = require("admin")
local metadata = require("metadata")
local nodes = require("nodes")
local transport = require("transport")

local leaders = {}

-- Seconds after a broker's start for which it gets its partitions back. After that, neap leaves leaders alone.
local RETURN = 900

-- Partitions in one request. The controller takes no more than 10,000 changes at once.
local AT_ONCE = 2000

---The replicas with another one first: the first that is in sync, and is not about to go if there is such a one.
---@param partition kafka.Partition
---@param going table<integer, boolean>
---@return integer[]?
local function reordered(partition, going)
  local in_sync, heir = {}, nil
  for _, id in ipairs(partition.isr) do
    in_sync[id] = id ~= partition.leader
  end
  for _, id in ipairs(partition.replicas) do
    heir = in_sync[id] and (not heir or going[heir] and not going[id]) and id or heir
  end
  local order = { heir }
  for _, id in ipairs(partition.replicas) do
    order[#order + 1] = id ~= heir and id or nil
  end
  return heir and order
end

---Kafka elects only a partition's first replica. So one command reorders the replicas, elects, and restores the order,
---and nothing has to be remembered. It is tried once: what is left moves in Kafka's own orderly shutdown.
---@type neap.MemberHook
function leaders.hand_over(ctx, m, set)
  local led, moves, going = {}, {}, {}
  local seen = nodes.is(m, "broker") and metadata.held_by(ctx, set, { m.id })
  for _, partition in ipairs(seen and seen.partitions or {}) do
    led[#led + 1] = partition.leader == m.id and partition.isr[2] and #led < AT_ONCE and partition or nil
  end
  local busy = led[1] and admin.reassigning(ctx, set)
  for _, other in ipairs(set.members) do
    going[other.id] = other.draining or nodes.departs(other)
  end
  for _, partition in ipairs(busy and led or {}) do
    local order = not assert(busy)[("%s-%d"):format(partition.topic, partition.index)]
      and reordered(partition, going)
    moves[#moves + 1] = order
        and { topic = partition.topic, index = partition.index, from = partition.replicas, to = order }
      or nil
  end
  if not moves[1] then
    return true
  end
  local last = ctx:act({
    key = "hand-over/" .. m.pod.metadata.uid,
    reason = ("move the leadership of %d partitions off %s"):format(#moves, m.name),
    exec = transport.exec(
      assert(admin.led(ctx, set)).leader,
      "controller",
      admin.reassignment(moves, "to"),
      admin.election(moves),
      admin.reassignment(moves, "from")
    ),
  })
  return last ~= nil, "it is handing its partitions to other leaders"
end

---@param ctx neap.Context
---@param m neap.Member
---@return boolean
local function is_back(ctx, m)
  local stays = m.healthy and m.current and not (m.restart or m.replace or m.draining or nodes.departs(m))
  local since = stays and nodes.is(m, "broker") and neap.time(nodes.up_since(m))
  return since and not ctx:reached(since + RETURN) or false
end

---@param ctx neap.Context
---@param set neap.Set
function leaders.give_back(ctx, set)
  local back, due = {}, {}
  for _, m in ipairs(set.guard and set.members or {}) do
    back[m.id] = is_back(ctx, m) or nil
  end
  local seen = next(back) and metadata.overview(ctx, set)
  for _, partition in ipairs(seen and seen.partitions or {}) do
    local first = partition.replicas[1]
    for _, id in ipairs(back[first] and partition.leader ~= first and partition.isr or {}) do
      due[#due + 1] = id == first and #due < AT_ONCE and partition or nil
    end
  end
  if due[1] then
    admin.change(
      ctx,
      set,
      { admin.election(due), reason = ("give %d partitions their first replica as leader"):format(#due) }
    )
  end
end

return leaders
