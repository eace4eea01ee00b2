local neap = require("neap")
local members = require("neap.members")
local listeners = require("listeners")
local moves = require("moves")
local names = require("names")
local nodes = require("nodes")

---@param m neap.Member
---@param host string?
---@param port integer?
---@return string?
local function address(m, host, port)
  if host == names.NODE_ADDRESS then
    host = ((m.pod or {}).status or {}).hostIP
  end
  return host and port and listeners.join(host, port)
end

---A node port is open on every node; those that run brokers are the ones that the policy knows.
---@param ctx neap.Context
---@param listener table
---@param brokers neap.Member[]
---@return string?
local function bootstrap(ctx, listener, brokers)
  local name = listeners.bootstrap_name(ctx, listener)
  if listener.type == "internal" then
    return listeners.join(("%s.%s.svc"):format(name, ctx.namespace), listener.port)
  end
  local list, seen = {}, {}
  for _, m in ipairs(brokers) do
    local each = address(m, listeners.external(ctx, listener, name))
    if each and not seen[each] then
      list[#list + 1], seen[each] = each, true
    end
  end
  table.sort(list)
  return list[1] and table.concat(list, ",")
end

---@param ctx neap.Context
---@param listener table
---@param brokers neap.Member[]
---@return table
local function describe(ctx, listener, brokers)
  local rows = neap.array({})
  for index, m in ipairs(brokers) do
    rows[index] = { id = m.id, address = address(m, listeners.advertised(ctx, listener, m)) }
  end
  return { name = listener.name, bootstrapServers = bootstrap(ctx, listener, brokers), brokers = rows }
end

---@param set neap.Set
---@param role "controller"|"broker"
---@return integer
local function healthy(set, role)
  return #set:where(function(m)
    return m.healthy and nodes.is(m, role)
  end)
end

---@param ctx neap.Context
---@return table
return function(ctx)
  local set = members.get(ctx.name)
  if not (set and set.entries) then
    return {}
  end
  local described, brokers = {}, nodes.with_role(set, "broker")
  for index, listener in ipairs(ctx.spec.listeners) do
    described[index] = describe(ctx, listener, brokers)
  end
  return {
    clusterId = set.entries[1].cluster,
    quorum = nodes.is_dynamic(set) and "dynamic" or "static",
    partitionsToMove = moves.left,
    healthyControllers = healthy(set, "controller"),
    healthyBrokers = healthy(set, "broker"),
    listeners = described,
  }
end
