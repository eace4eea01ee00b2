-- Changes to a Pod that restart nobody. A Pod's level says which it has: their names, and the hash of the result.
local neap = require("neap")

local improvements = {}

---@param plain neap.Object
---@param offered neap.Improvement[]
---@param only? table<string, true> By default, all.
---@return neap.Object pod A copy.
---@return string? level Nil if none was applied.
function improvements.apply(plain, offered, only)
  local pod, names = neap.merge(plain), {}
  for _, improvement in ipairs(offered) do
    local name = improvement.name
    assert(
      type(name) == "string" and name:find("^[%w-]+$"),
      "an improvement's name has letters, digits and dashes"
    )
    if not only or only[name] then
      improvement.apply(pod)
      table.insert(names, name)
    end
  end
  table.sort(names)
  return pod, names[1] and ("%s=%s"):format(table.concat(names, ","), neap.hash(pod):sub(1, 12))
end

---@param level string?
---@param offered neap.Improvement[]
---@return table<string, true> names
---@return boolean known The policy offers them all. After a rollback it may not.
function improvements.named(level, offered)
  local names, unknown = {}, {}
  for name in (level or ""):match("^[^=]*"):gmatch("[^,]+") do
    names[name], unknown[name] = true, true
  end
  for _, improvement in ipairs(offered) do
    unknown[improvement.name] = nil
  end
  return names, next(unknown) == nil
end

---The improvements that a Pod does not have, and that would change it.
---@param pod neap.Object
---@param offered neap.Improvement[]
---@param names table<string, true> Those that it has.
---@return string[]?
function improvements.lacking(pod, offered, names)
  local lacking, copy, before = {}, neap.merge(pod), neap.hash(pod)
  for _, improvement in ipairs(offered) do
    if not names[improvement.name] then
      improvement.apply(copy)
      local after = neap.hash(copy)
      lacking[#lacking + 1], before = after ~= before and improvement.name or nil, after
    end
  end
  return lacking[1] and lacking
end

return improvements
