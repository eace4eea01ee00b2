-- Whether the model's servers can talk to each other, and the permissions of its namespaces.
-- Those of the tenant `public` exist.
local neap = require("neap")

local security = {}

---@param container table
---@param configuration string
---@return table<string, boolean>
function security.read(container, configuration)
  local config = {}
  for name, value in configuration:gmatch("([^=\n]+)=([^\n]*)") do
    config[name] = value
  end
  local bookkeeper = config.tlsProviderFactoryClass ~= nil
  local speaks = {
    tls_to_zookeeper = table.concat(container.args or {}, " "):find("zookeeper.client.secure=true", 1, true)
      ~= nil,
    tls_to_bookies = container.name == "autorecovery" and bookkeeper
      or config.bookkeeperTLSClientAuthentication == "true",
    tls_to_brokers = config.brokerClientTlsEnabled == "true" or config.tlsEnabledWithBroker == "true",
    takes_tls = bookkeeper or config.webServicePortTls ~= nil,
    splices = config.tlsEnabledWithBroker
      and config.servicePort ~= ""
      and config.proxyZeroCopyModeEnabled ~= "false",
    needs_tls = config.webServicePort == "",
    shows_token = config.brokerClientAuthenticationPlugin ~= nil,
    needs_token = config.authorizationEnabled == "true",
  }
  for name, holds in pairs(speaks) do
    speaks[name] = holds or nil
  end
  return speaks
end

---@param client pulsar.ModelServer
---@param server pulsar.ModelServer
---@return boolean
local function reaches(client, server)
  local own, other = assert(client.speaks), server.speaks or {}
  if server.kind == "bookie" then
    return other.takes_tls or not own.tls_to_bookies
  elseif server.kind ~= "broker" or client.kind ~= "broker" and client.kind ~= "proxy" then
    return true
  end
  local connects = own.tls_to_brokers and other.takes_tls or not (own.tls_to_brokers or other.needs_tls)
  return connects and not own.splices and (own.shows_token or not other.needs_token)
end

---@param state table
function security.check(state)
  for name, client in pairs(state.servers) do
    for peer, server in pairs(client.speaks and state.servers or {}) do
      state.broken = not reaches(client, server) and ("%s cannot talk to %s"):format(name, peer)
        or state.broken
    end
    for peer, node in pairs(client.speaks and client.kind ~= "proxy" and state.zookeeper.nodes or {}) do
      local secure = client.speaks.tls_to_zookeeper
      if secure and not node.takes_clients or not secure and node.needs_certificate then
        state.broken = ("%s cannot talk to %s"):format(name, peer)
      end
    end
  end
end

---@param state table
---@param method string
---@param path string
---@param body string
---@return string response
function security.answer(state, method, path, body)
  local namespace, role = path:match("^(.-)/permissions/?(.*)$")
  if not namespace:find("^public/") then
    return "HTTP/1.1 404 Not Found\r\n\r\n"
  end
  state.grants = state.grants or {}
  state.grants[namespace] = state.grants[namespace] or {}
  if method == "GET" then
    return "HTTP/1.1 200 OK\r\n\r\n" .. neap.json.encode(state.grants[namespace])
  end
  state.grants[namespace][role] = method == "POST" and neap.json.decode(body) or nil
  return "HTTP/1.1 204 No Content\r\n\r\n"
end

return security
