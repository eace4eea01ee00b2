-- Reads `size`, and says which members are missing and which are too many.
local size = {}

local MOST = 1000

---@param set neap.Set
---@param id integer
---@return string
function size.name(set, id)
  return ("%s-%d"):format(set.name, id)
end

---A member's name is its host name and a label's value.
---@param set neap.Set
---@param name string
local function check_name(set, name)
  if #name > 63 or not name:find("^[a-z0-9][a-z0-9-]*$") or name:find("%-$") then
    local rule = "at most 63 lower-case letters, digits and dashes"
    set.ctx:refuse(("metadata.name: the member name %q must be %s"):format(name, rule))
  end
end

---@param set neap.Set
---@param list neap.Entry[]
local function read_list(set, list)
  local ids, names = {}, {}
  set.size, set.entries = #list, {}
  for index, entry in ipairs(list) do
    assert(math.type(entry.id) == "integer" and entry.id >= 0, "size: each entry needs an id from 0 up")
    local name = entry.name or size.name(set, entry.id)
    check_name(set, name)
    assert(not ids[entry.id] and not names[name], ("size: the id or name of %s is used twice"):format(name))
    ids[entry.id], names[name], set.entries[index] = true, entry, entry
  end
  for _, m in ipairs(set.members) do
    m.entry, m.surplus = names[m.name] or m.entry, not names[m.name]
  end
end

---@param set neap.Set
function size.read(set)
  local wanted = set.hooks.size(set.ctx, set)
  local many = type(wanted) == "table" and #wanted or type(wanted) == "number" and wanted or 0
  if many > MOST then
    set.ctx:refuse(("%s would have %s members, and a set may have %d"):format(set.name, many, MOST))
  elseif type(wanted) == "table" then
    return read_list(set, wanted)
  end
  local count = type(wanted) == "number" and math.tointeger(wanted)
  if not count then
    error(("size must return a whole number or a list, not %s"):format(wanted), 0)
  elseif count < 0 then
    set.ctx:refuse(("the size of %s cannot be %d"):format(set.name, count))
  end
  set.size = count
  check_name(set, size.name(set, math.max(count - 1, 0)))
end

---@class neap.Vacancy
---@field id integer
---@field name string
---@field entry? neap.Entry

---A replaced member takes its own place again; other newcomers get the lowest free ids.
---@param set neap.Set
---@param count integer
---@return neap.Vacancy[]
local function free_ids(set, count)
  local found, used, returning = {}, {}, { set.memory.replacing }
  for _, m in ipairs(set.members) do
    used[m.id] = true
  end
  for _, m in pairs(set.remains) do
    returning[#returning + 1] = m.replace and m or nil
  end
  for _, m in ipairs(returning) do
    if m.id and not used[m.id] and #found < count then
      found[#found + 1], used[m.id] = { id = m.id, name = m.name }, true
    end
  end
  local id = 0
  while #found < count do
    if not (used[id] or set.reserved[id]) then
      table.insert(found, { id = id, name = size.name(set, id) })
    end
    id = id + 1
  end
  return found
end

---The members to add. One that is leaving holds its place until it is gone, unless it is retired.
---@param set neap.Set
---@return neap.Vacancy[]
function size.vacancies(set)
  if not set.entries then
    return free_ids(set, set.size - #set:where(function(m)
      return not m.retired
    end))
  end
  local found, used = {}, {}
  for _, m in ipairs(set.members) do
    used[m.id] = true
  end
  for _, entry in ipairs(set.entries) do
    local name = entry.name or size.name(set, entry.id)
    if not set.by_name[name] and not used[entry.id] then
      table.insert(found, { id = entry.id, name = name, entry = entry })
    end
  end
  return found
end

---The members of which one must leave: none if the set is not too large.
---@param set neap.Set
---@return neap.Member[]
function size.candidates(set)
  local found = set:where(function(m)
    return (m.phase == "joining" or m.phase == "active") and not m.retired and (m.surplus or not set.entries)
  end)
  return (set.entries or #found > set.size) and found or {}
end

return size
