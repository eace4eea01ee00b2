-- Whether the model's nodes can talk to each other, and what Kafka stores of users.
local security = {}

---@param state table
---@param name string
---@param node table
---@param other table
---@return string? problem
local function disagreement(state, name, node, other)
  local logged = (state.directories or {})[tostring(other.id)] and state.listeners[tostring(other.id)]
  if
    other.controller
    and not (other.listens[node.to_controller] and (logged or other.listens)[node.to_controller])
  then
    return ("%s cannot reach controller %d by the listener %s"):format(name, other.id, node.to_controller)
  elseif other.broker and node.to_broker and not other.listens[node.to_broker] then
    return ("%s cannot reach broker %d by the listener %s"):format(name, other.id, node.to_broker)
  elseif other.authorizes and not node.to_controller:find("TLS") then
    return ("node %d would deny %s, which shows no certificate"):format(other.id, name)
  end
  return nil
end

---@param state table
---@param name string
---@param node table
---@param config table<string, string>
function security.start(state, name, node, config)
  node.listens = {}
  for listener, port in config["listeners"]:gmatch("([^,:]+)://:(%d+)") do
    node.listens[listener] = tonumber(port)
  end
  node.to_controller, node.to_broker =
    config["controller.listener.names"]:match("[^,]+"), config["inter.broker.listener.name"]
  node.authorizes = config["authorizer.class.name"] and true
  local denies = config["allow.everyone.if.no.acl.found"] == "false"
  for peer, other in pairs(state.nodes) do
    state.broken = state.broken
      or disagreement(state, name, node, other)
      or disagreement(state, peer, other, node)
    if denies and not other.authorizes then
      state.broken = name .. " denies clients while their ACLs cannot have been stored"
    end
  end
end

---@param acl table
---@return string
local function key_of(acl)
  return ("%s %d %d %d %s"):format(acl.principal, acl.operation, acl.type, acl.pattern, acl.name)
end

local DISABLED = 54

---@type table<string, kafka.ModelHandler>
security.handlers = {}

function security.handlers.DescribeAcls(state, name)
  local resources = {}
  for _, acl in pairs(state.acls) do
    table.insert(resources, { type = acl.type, name = acl.name, pattern = acl.pattern, acls = { acl } })
  end
  return { error = not state.nodes[name].authorizes and DISABLED or nil, resources = resources }
end

function security.handlers.CreateAcls(state, _, request)
  for _, acl in ipairs(request.acls) do
    state.acls[key_of(acl)] = acl
  end
  return { results = {} }
end

function security.handlers.DeleteAcls(state, _, request)
  for _, acl in ipairs(request.acls) do
    state.acls[key_of(acl)] = nil
  end
  return { results = {} }
end

function security.handlers.DescribeUserScramCredentials(state)
  local results = {}
  for user in pairs(state.passwords) do
    table.insert(results, { name = user, credentials = { { mechanism = 2, iterations = 4096 } } })
  end
  return { results = results }
end

function security.handlers.AlterUserScramCredentials(state, _, request)
  for _, deletion in ipairs(request.deletions) do
    state.passwords[deletion.name] = nil
  end
  for _, upsert in ipairs(request.upserts) do
    state.passwords[upsert.name] = ("%08x"):format(string.unpack(">I4", upsert.salted))
  end
  return { results = {} }
end

return security
