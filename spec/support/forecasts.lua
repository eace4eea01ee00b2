--- Reading forecasts and histories from a simulated run.
local cli = require("spec.support.cli")
local neap = require("spec.support.neap")

local forecasts = { APPROVE = { approve = true } }

---@param step? integer the last by default
---@return table? forecast of the first parent that has one at the end of that step
function forecasts.at(run, step)
  return run.steps[step or #run.steps].forecasts[1]
end

---@param list table[] a forecast's steps, or a history's entries
---@return string[] such as "restart db-0"
function forecasts.lines(list)
  local lines = {}
  for index, step in ipairs(list) do
    lines[index] = step.verb .. " " .. step.name
  end
  return lines
end

---@return table[] entries as `neap history` gives them
function forecasts.history(parent)
  return neap.json({ "history", "-f", cli.file({ parent }) }).entries
end

--- A step that sets `neap.dev/KEY` on the parent, and with it the fields of `spec`.
function forecasts.rule(key, value, spec, expect)
  return {
    patch = { metadata = { annotations = { ["neap.dev/" .. key] = value } }, spec = spec },
    expect = expect,
  }
end

return forecasts
