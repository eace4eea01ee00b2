-- One member takes the writes, and the others copy them.
local base = require("neap.models.base")
local shared = require("neap.models.shared")

---@type neap.models.Kind
local kind = { options = { failover = "boolean" } }

local ELECT = 2

---@param state table
---@param name string
local function crown(state, name)
  local disk = state.nodes[name].disk
  if state.disks[disk] < state.writes then
    state.discarded = ("%s became the primary without every acknowledged write"):format(name)
  end
  state.primary, state.last, state.due, state.audience = name, disk, nil, nil
  state.elections = (state.elections or 0) + 1
end

---The last primary takes its role up again. Without failover nobody else does, but for the very first.
---@param state table
---@param options neap.models.Options
---@return string?
local function successor(state, options)
  local name, whole = base.furthest(state)
  local last = state.nodes[state.owners[state.last or ""] or ""]
  if last and last.up and last.disk == state.last then
    return state.owners[state.last]
  end
  return (options.failover ~= false or not state.last) and (whole or base.lost_writes(state)) and name or nil
end

function kind.advance(state, clock, options)
  local heir = not state.primary and successor(state, options)
  if heir and shared.elapsed(clock, state, ELECT) then
    crown(state, heir)
  end
  if state.primary then
    base.replicate(state, clock)
  end
  for name, node in pairs(state.nodes) do
    node.role = node.up and (name == state.primary and "primary" or "replica") or nil
  end
end

function kind.outcome(state, size, options)
  local served = state.primary or size < 2 or successor(state, options)
  return {
    losses = { writes = state.discarded or base.lost_writes(state) },
    outages = { writes = not served and "there is no primary, and none will be elected" or nil },
    elections = state.elections,
  }
end

function kind.promote(state, name)
  if not (state.primary and (state.nodes[name] or {}).synced) then
    return ("%s is not in sync with a primary"):format(name)
  end
  crown(state, name)
  return nil
end

function kind.extend(system, state)
  system.primary = state.primary
  function system.promote(name)
    local up = (state.nodes[name] or {}).up == true
    if up and name ~= state.primary then
      crown(state, name)
    end
    return up
  end
end

return kind
