-- A majority of the voters elects a leader, and acknowledges each write.
local base = require("neap.models.base")
local shared = require("neap.models.shared")

---@type neap.models.Kind
local kind = { options = { reconfigure = "boolean" } }

local ELECT = 1

---@param state table
---@return integer present Voters that are up and can keep up.
---@return integer all
local function count(state)
  local present, all = 0, 0
  for name in pairs(state.voters or {}) do
    all = all + 1
    present = present + ((state.nodes[name] or {}).up and not state.lagging[name] and 1 or 0)
  end
  return present, all
end

---@param state table
---@param options neap.models.Options
local function enrol(state, options)
  state.voters = state.voters or {}
  for name, node in pairs(state.nodes) do
    if node.up and not (options.reconfigure and next(state.voters)) then
      state.voters[name] = true
    end
  end
end

function kind.advance(state, clock, options)
  enrol(state, options)
  local present, all = count(state)
  if 2 * present <= all or not state.voters[state.primary or ""] then
    state.primary = nil
  end
  local heir, whole = base.furthest(state, state.voters)
  local electable = heir and 2 * present > all and (whole or base.lost_writes(state))
  if not state.primary and electable and shared.elapsed(clock, state, ELECT) then
    state.primary, state.audience = heir, nil
  end
  if state.primary then
    base.replicate(state, clock)
  end
  for name, node in pairs(state.nodes) do
    node.role = node.up and state.primary and (name == state.primary and "leader" or "follower") or nil
  end
end

function kind.outcome(state, size)
  local present, all = count(state)
  local short = size > 2 and all > 2 and 2 * present <= all
  return {
    losses = { writes = base.lost_writes(state) },
    outages = { quorum = short and ("%d of %d voters are up and can keep up"):format(present, all) or nil },
  }
end

function kind.left(state, name, options)
  if not options.reconfigure then
    state.voters[name] = nil
  end
end

function kind.promote(state, name)
  if not (state.primary and state.voters[name] and (state.nodes[name] or {}).synced) then
    return ("%s is not a voter in sync with a leader"):format(name)
  end
  state.primary = name
  return nil
end

function kind.extend(system, state)
  system.leader, system.voters = state.primary, require("neap").array({})
  for name in pairs(state.voters) do
    table.insert(system.voters, name)
  end
  ---@param voter true?
  ---@return fun(name: string): boolean
  local function change(voter)
    return function(name)
      if state.primary then
        state.voters[name] = voter
      end
      return state.primary ~= nil
    end
  end
  system.add, system.remove = change(true), change(nil)
  function system.promote(name)
    return kind.promote(state, name) == nil
  end
end

return kind
