-- Lengths of time as people write them in a spec, such as "1h30m" or "90d".
local duration = {}

local SECONDS = { s = 1, m = 60, h = 3600, d = 86400 }

---@param description string
---@return table
function duration.schema(description)
  return { type = "string", pattern = "^([0-9]{1,6}[dhms]){1,4}$", description = description }
end

---@param value string|integer A number counts seconds.
---@return integer
function duration.seconds(value)
  local total = type(value) == "number" and value or 0
  for count, unit in (type(value) == "string" and value or ""):gmatch("(%d+)([dhms])") do
    total = total + tonumber(count) * SECONDS[unit]
  end
  return total
end

return duration
