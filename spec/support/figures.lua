--- Times that a story measures on its way. They are printed for people to read, and never asserted.
local figures = {}

---@param what string
---@param seconds number
function figures.note(what, seconds)
  io.stdout:write(("  note %s: %.1f s\n"):format(what, seconds))
  io.stdout:flush()
end

--- The longest time between two acknowledgements in the log of the Pod `writer`, by that log's clock.
---@param ns spec.Kubectl
---@param pattern string matches the line of an acknowledgement
---@param first integer the acknowledgement to start from
---@return number seconds, integer acknowledgements
function figures.longest_gap(ns, pattern, first)
  local log, times = ns:kubectl("logs", "writer", "--timestamps"), {}
  for hours, minutes, seconds in log:gmatch("T(%d+):(%d+):([%d.]+)[^\n]*" .. pattern) do
    table.insert(times, hours * 3600 + minutes * 60 + seconds)
  end
  local longest = 0
  for index = first + 1, #times do
    longest = math.max(longest, (times[index] - times[index - 1]) % 86400)
  end
  return longest, #times
end

return figures
