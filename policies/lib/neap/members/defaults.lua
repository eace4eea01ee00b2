-- The hooks and settings that a policy gets unless it gives its own.
local defaults = { interval = 10, patience = 300, ordered = false, retain = true, adopt = true }

---@param ctx neap.Context
---@return string
function defaults.name(ctx)
  return ctx.name
end

---Those that are not serving, then the others, and the primary last; by id within each group.
---@param _ neap.Context
---@param outdated neap.Member[]
---@param set neap.Set
---@return neap.Member[]
function defaults.order(_, outdated, set)
  ---@param m neap.Member
  ---@return integer
  local function rank(m)
    return m == set.last_primary and 3 or m.healthy == false and 1 or 2
  end
  local order = table.move(outdated, 1, #outdated, 1, {})
  table.sort(order, function(a, b)
    return rank(a) < rank(b) or rank(a) == rank(b) and a.id < b.id
  end)
  return order
end

---One that has lost its Pod, node or claim, else one that is not healthy, else one that is to be replaced, else the
---highest id. The primary only if there is no other.
---@param _ neap.Context
---@param set neap.Set
---@return neap.Member?
function defaults.victim(_, set)
  local victim, worst = nil, -1
  for _, m in ipairs(set.candidates) do
    local ruined = not m.pod or m.condition == "stranded" or m.disk == "doomed"
    local unwell = m.healthy == false and (m.condition == "serving" and 3 or 4)
    local rank = m == set.last_primary and 0 or ruined and 5 or unwell or m.replace and 2 or 1
    if rank >= worst then
      victim, worst = m, rank
    end
  end
  return victim
end

return defaults
