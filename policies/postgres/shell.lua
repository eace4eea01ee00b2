-- Runs the policy's scripts in an instance. A script is fixed text; whatever varies is an argument or its input.
local shell = {}

---@param pod neap.Object
---@param name string The script's `$0`, by which process lists and the model know it.
---@param script string
---@param arguments? string[]
---@return neap.Exec
function shell.command(pod, name, script, arguments)
  local command = table.move(arguments or {}, 1, #(arguments or {}), 5, { "sh", "-c", script, name })
  return { pod = pod, container = pod.spec.containers[1].name, command = command }
end

---What went wrong, in one line that does not vary with the time.
---@param result neap.Result
---@return string
function shell.complaint(result)
  local text = result.error or result.stderr or ""
  local line = text:match("ERROR: +([^\n]*)") or text:match("FATAL: +([^\n]*)") or text:match("[^\n]+")
  return line and line:sub(1, utf8.offset(line, 300) or -1):gsub("[\194-\244]$", "")
    or "it failed without a message"
end

---@param pod neap.Object?
---@param volume string
---@return boolean
function shell.has_volume(pod, volume)
  for _, candidate in ipairs(pod and pod.spec.volumes or {}) do
    if candidate.name == volume then
      return true
    end
  end
  return false
end

return shell
