-- Finds the waits in a policy's source: the messages of `ctx:wait`, and those that follow `return false,`.
local SHORTEST = 8

---The longest part of a format that every message made from it contains.
---@param format string
---@return string
local function fixed_part(format)
  local longest = ""
  for part in format:gsub("%%[%d.]*%a", "\n"):gmatch("[^\n]+") do
    longest = #part > #longest and part or longest
  end
  return longest
end

---@param path string
---@return boolean
local function is_policy_code(path)
  return path:sub(-4) == ".lua"
    and not (path:find("^<neap>/lib/") or path:find("^model[./]") or path:find("^spec/"))
end

---@param files table<string, string> By path.
---@return { name: string, text: string }[]
return function(files)
  local waits = require("neap").array({})
  for path, source in pairs(files) do
    local number = 0
    for line in (is_policy_code(path) and source or ""):gmatch("[^\n]*") do
      number = number + 1
      for format in (line:match("return false,(.*)") or line:match(":wait%((.*)") or ""):gmatch('"([^"\\]*)"') do
        local text = fixed_part(format)
        if #text >= SHORTEST and text:find(" ") then
          table.insert(waits, { name = ("%s:%d: %s"):format(path, number, format), text = text })
        end
      end
    end
  end
  return waits
end
