-- Who is the primary, and who was the last. The evidence, from the strongest: what the members say now, the
-- system's own record, and then whichever of memory and the claims has the higher term.
local format = require("neap.members.format")
local live = require("neap.members.live")

local primary = {}

---The term in which the member was last the primary, by its claims: 0 if they say that it is a replica.
---@param m neap.Member
---@return integer?
local function term_on_claims(m)
  local highest
  for _, claim in pairs(m.claims) do
    local role = live.annotation(claim, format.ROLE)
    local term = math.tointeger(tonumber(live.annotation(claim, format.TERM) or "")) or 1
    highest = role and math.max(highest or 0, role == "primary" and term or 0) or highest
  end
  return highest
end

---@param set neap.Set
---@return integer? term The highest on any claim.
---@return neap.Member[] holders
local function latest_on_claims(set)
  local highest, holders = nil, {}
  for _, m in ipairs(set.members) do
    local term = term_on_claims(m)
    if term and term > (highest or -1) then
      highest, holders = term, {}
    end
    holders[#holders + 1] = term and term > 0 and term == highest and m or nil
  end
  return highest, holders
end

---Reads the claims. They are ahead of memory when the parent was made anew, or restored from an older backup.
---@param set neap.Set
function primary.recall(set)
  local term, holders = latest_on_claims(set)
  local memory = set.memory
  if term and term > (memory.term or -1) then
    if holders[2] then
      set.unclear = ("the claims of both %s and %s say that it was the last primary"):format(
        holders[1].name,
        holders[2].name
      )
    elseif term == 0 and set.members[2] and set:setting("ordered") then
      set.unclear = "the claims are all replicas', and the last primary's is gone"
    else
      memory.primary, memory.term = holders[1] and holders[1].name, term
    end
  end
  set.last_primary = not set.unclear and set.by_name[memory.primary] or nil
end

---Two members that both claim the role make the primary as unknown as none does.
---@param set neap.Set
function primary.find(set)
  local memory = set.memory
  local claimants = set:where(function(m)
    return m.primary
  end)
  set.primary = #claimants == 1 and claimants[1] or nil
  local last = set.primary
  if #claimants == 0 and set.hooks.recall and #set.members > 0 and not memory.asleep then
    last = set.by_name[set.hooks.recall(set.ctx, set)]
  end
  if last and (set.unclear or last.name ~= memory.primary) and (last.primary or last.phase ~= "left") then
    memory.primary, memory.term = last.name, math.max(memory.term or 0, latest_on_claims(set) or 0) + 1
    set.unclear = nil
  end
  set.last_primary = not set.unclear and set.by_name[memory.primary] or nil
  set.roles = memory.term ~= nil or set.unclear ~= nil or #set:where(function(m)
    return m.role
  end) > 0
end

---Why the set cannot be sure of its data, if so.
---@param set neap.Set
---@return string?
function primary.doubt(set)
  if not set.roles then
    return nil
  elseif not set.primary then
    return "the primary is unknown"
  elseif set.primary.condition ~= "serving" then
    return ("the primary %s %s"):format(set.primary.name, set.primary.problem)
  end
  return nil
end

---In teardown no object is written, so the last primary's claims are patched if they do not name it.
---@param set neap.Set
---@return boolean done
function primary.mark_claims(set)
  local m, term, holders = set.last_primary, latest_on_claims(set)
  if not m or holders[1] == m and not holders[2] then
    return true
  end
  local marks, done = { [format.ROLE] = "primary", [format.TERM] = tostring((term or 0) + 1) }, true
  for _, claim in pairs(m.claims) do
    local name = claim.metadata.name
    set.ctx:act({
      key = "mark/" .. name,
      reason = ("%s was the last primary"):format(m.name),
      patch = { kind = format.CLAIM, name = name, body = { metadata = { annotations = marks } } },
    })
    done = false
  end
  return done
end

return primary
