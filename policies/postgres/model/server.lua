-- PostgreSQL's own part: its version, its settings, and SQL. An instance keeps max_connections, and each static
-- setting, until it restarts. It never starts with a lower max_connections than its primary has.
--
-- Commands: `version` {image, major}; `reject` {parameter} (PostgreSQL does not take it); `static` {parameter} (it
-- needs a restart); `sql` {error} (every script ends in that error; none without it).
local neap = require("neap")

local MAJOR, LIMIT = 15, 100

---@type postgres.ModelPart
local server = { scripts = {}, commands = {} }

---@param state table
---@return integer limit
---@return string? static
local function wanted(state)
  local parameters, static = state.parameters or {}, {}
  for name in pairs(state.static or {}) do
    static[name] = parameters[name]
  end
  return math.tointeger(tonumber(parameters.max_connections)) or LIMIT, next(static) and neap.hash(static)
end

function server.started(state, pod)
  local node = (state.nodes or {})[pod.name]
  if node then
    node.major = (state.majors or {})[pod.object.spec.containers[1].image] or MAJOR
    state.major = state.initialized and (state.major or MAJOR) or node.major
    node.unfit = node.major ~= state.major or nil
  end
end

function server.changed(state, object)
  local config = object.kind == "ConfigMap" and (object.metadata.annotations or {}).config
  state.parameters = config and ((neap.json.decode(config) or {}).postgresql or {}).parameters
    or state.parameters
end

function server.step(state)
  local limit, static = wanted(state)
  for name, node in pairs(state.nodes) do
    if node.status == "starting" or not node.limit then
      node.limit, node.static = math.max(limit, state.initialized and state.limit or 0), static
    end
    node.pending = node.limit ~= limit or node.static ~= static or nil
    state.limit = name == state.primary and node.limit or state.limit
  end
end

function server.scripts.version(state, pod)
  return 0, ("%d\npostgres (PostgreSQL) %d.1\n"):format(state.major, state.nodes[pod].major)
end

function server.scripts.vet(state, _, _, ...)
  for _, setting in ipairs({ ... }) do
    local name = setting:match("^[^=]*")
    if (state.rejected or {})[name] then
      return 0, ('%s\nFATAL:  unrecognized configuration parameter "%s"\n'):format(name, name)
    end
  end
  return 0, ""
end

function server.scripts.restart(state, pod)
  local node = state.nodes[pod]
  if node.pending then
    node.limit, node.static = wanted(state)
    state.restarts = (state.restarts or 0) + 1
  end
  return 0, ""
end

function server.scripts.roles(state, pod)
  if pod ~= state.primary or state.sql_error then
    return 1, "", "ERROR:  " .. (state.sql_error or "cannot execute ALTER ROLE in a read-only transaction")
  end
  state.scripts = (state.scripts or 0) + 1
  return 0, ""
end

function server.commands.version(state, command)
  state.majors = neap.merge(state.majors or {}, { [command.image] = command.major })
end

function server.commands.reject(state, command)
  state.rejected = neap.merge(state.rejected or {}, { [command.parameter] = true })
end

function server.commands.static(state, command)
  state.static = neap.merge(state.static or {}, { [command.parameter] = true })
end

function server.commands.sql(state, command)
  state.sql_error = command.error
end

return server
