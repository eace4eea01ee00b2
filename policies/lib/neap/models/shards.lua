-- Each shard has copies on several members. `holders` maps each of them to the disk that has every acknowledged
-- write, or to false while its copy is behind.
local neap = require("neap")
local base = require("neap.models.base")

---@type neap.models.Kind
local kind = { options = { copies = "number", minimum = "number" } }

---@param state table
---@param holders table<string, string|false>
---@return string[] names Those that serve the shard.
local function in_sync(state, holders)
  local names = neap.array({})
  for name, disk in pairs(holders) do
    local node = state.nodes[name] or {}
    names[#names + 1] = disk and node.up and node.disk == disk and name or nil
  end
  return names
end

---Members that are up and may take a shard, those with the fewest first.
---@param state table
---@return string[] names
---@return table<string, integer> loads
local function candidates(state)
  local names, loads = {}, {}
  for name, node in pairs(state.nodes) do
    names[#names + 1] = node.up and not node.emptied and name or nil
    loads[name] = 0
    for _, holders in ipairs(state.shards) do
      loads[name] = loads[name] + (holders[name] ~= nil and 1 or 0)
    end
  end
  table.sort(names, function(a, b)
    return loads[a] < loads[b] or loads[a] == loads[b] and a < b
  end)
  return names, loads
end

---A member that holds nothing gets a new shard, so every member matters.
---@param state table
---@param copies integer
local function place(state, copies)
  local names, loads = candidates(state)
  while #names >= copies and loads[names[1]] == 0 do
    local holders = {}
    for index = 1, copies do
      holders[names[index]] = state.nodes[names[index]].disk
    end
    table.insert(state.shards, holders)
    names, loads = candidates(state)
  end
end

---Writes go on without a copy that is away, unless it is the last.
---@param state table
---@param holders table<string, string|false>
local function replicate(state, holders)
  local live = false
  for _, name in ipairs(in_sync(state, holders)) do
    live = live or not state.lagging[name]
  end
  for name, disk in pairs(live and holders or {}) do
    local node = state.nodes[name] or {}
    local keeps_up = node.synced or node.up and node.disk == disk and not state.lagging[name]
    holders[name] = keeps_up and node.disk or false
  end
end

function kind.advance(state, clock, options)
  state.shards = state.shards or neap.array({})
  for name in pairs(state.nodes) do
    base.catch_up(state, clock, name)
  end
  place(state, options.copies or 2)
  for _, holders in ipairs(state.shards) do
    replicate(state, holders)
  end
end

function kind.outcome(state, size, options)
  local outcome, copies = { losses = {}, outages = {} }, options.copies or 2
  local needed = math.min(options.minimum or 1, copies - 1)
  for index, holders in ipairs(state.shards) do
    local name, kept, live = "shard " .. index, false, #in_sync(state, holders)
    for _, disk in pairs(holders) do
      kept = kept or disk and state.disks[disk] ~= nil
    end
    outcome.losses[name] = not kept and ("no disk has all of %s"):format(name) or nil
    outcome.outages[name] = size > 0 and live < needed and ("%s has %d copies in sync"):format(name, live)
      or nil
  end
  return outcome
end

---@param state table
---@param holders table<string, string|false>
---@param from string
---@return boolean moved
local function hand_over(state, holders, from)
  for _, name in ipairs(#in_sync(state, holders) > 0 and candidates(state) or {}) do
    if holders[name] == nil and name ~= from and state.nodes[name].synced then
      holders[name], holders[from] = state.nodes[name].disk, nil
      return true
    end
  end
  return false
end

function kind.extend(system, state)
  system.shards = neap.array({})
  for index, holders in ipairs(state.shards) do
    local names = neap.array({})
    for name in pairs(holders) do
      table.insert(names, name)
    end
    system.shards[index] = { holders = names, in_sync = in_sync(state, holders) }
  end
  function system.empty(name)
    local done = true
    if state.nodes[name] then
      state.nodes[name].emptied = true
    end
    for _, holders in ipairs(state.shards) do
      done = (holders[name] == nil or hand_over(state, holders, name)) and done
    end
    return done
  end
end

return kind
