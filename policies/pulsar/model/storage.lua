-- BookKeeper, for the model. A client writes throughout, so every writable bookie holds ledgers once a broker serves.
local storage = {}

---@class pulsar.ModelServer
---@field kind string The container's name.
---@field env table<string, string>
---@field config table<string, string>
---@field disk? string The uid of a bookie's journal claim.
---@field read_only? boolean
---@field misled? string A broker remembers this bookie, which is gone, until it restarts.
---@field due? number When it has started, or a Job's work is done.
---@field speaks? table<string, boolean> What its settings say of TLS and tokens.
---@field up? boolean
---@field exit? integer

---@param server pulsar.ModelServer
---@return string
local function id(server)
  return ("%s:%s"):format(server.config.advertisedAddress, server.config.bookiePort)
end

---A bookie starts only if its cookie is both on its disk and in ZooKeeper, or in neither.
---@param state table
---@param server pulsar.ModelServer
---@return boolean started
function storage.start(state, server)
  local disk = state.disks[server.disk]
  if state.cookies[id(server)] ~= (disk and server.disk) then
    return false
  end
  state.cookies[id(server)], state.disks[server.disk] = server.disk, disk or {}
  server.read_only = disk and disk.leaving
  return true
end

---@param state table
---@return pulsar.ModelServer[]
local function writable(state)
  local found = {}
  for name, server in pairs(state.servers) do
    if server.kind == "bookie" and server.up and not (server.read_only or state.full[name]) then
      table.insert(found, server)
    end
  end
  return found
end

---@param state table
---@param broker pulsar.ModelServer
function storage.write(state, broker)
  local targets, ensemble = writable(state), tonumber(broker.config.managedLedgerDefaultEnsembleSize)
  if #targets >= ensemble then
    state.widest = math.max(state.widest, ensemble)
    for _, server in ipairs(targets) do
      state.disks[server.disk].holds = true
    end
  end
end

---@param state table
---@return boolean
local function is_emptying(state)
  for _, server in pairs(state.servers) do
    if server.kind == "bookie" and server.up and server.read_only then
      return true
    end
  end
  return false
end

---A ledger is on as many bookies as its ensemble, and any of them may share one.
---@param state table
---@param bookies integer How many the spec asks for.
---@return string? loss
---@return string? outage
function storage.outcome(state, bookies)
  local wiped, ensemble, count = 0, math.huge, #writable(state)
  for _, disk in pairs(state.disks) do
    wiped = wiped + (disk.holds and disk.wiped and 1 or 0)
  end
  for _, server in pairs(state.servers) do
    ensemble = server.kind == "broker" and tonumber(server.config.managedLedgerDefaultEnsembleSize)
      or ensemble
  end
  -- With none to spare, a restart pauses writes. But a bookie that is made read-only does not come back.
  local short = count < ensemble and (bookies > ensemble or is_emptying(state))
  return wiped > 0 and wiped >= state.widest and ("%d bookies were wiped with their ledgers"):format(wiped)
    or nil,
    short and ("%d bookies are writable, and a ledger needs %d"):format(count, ensemble) or nil
end

---While ledgers are under-replicated, any bookie that holds some may have the last copy of an entry.
---@param state table
---@param outages table<string, string>
function storage.add_unreadable(state, outages)
  local online = {}
  for _, server in pairs(state.servers) do
    online[server.disk or ""] = server.up
  end
  for uid, disk in pairs(state.under_replicated and state.disks or {}) do
    outages[uid] = disk.holds and not online[uid] and "the last copy of a ledger cannot be read" or nil
  end
end

---@param state table
---@param bookie string Its id.
---@return boolean done
function storage.decommission(state, bookie)
  local disk = state.disks[state.cookies[bookie]]
  if disk and disk.holds and (state.stalled or #writable(state) < state.widest) then
    return false
  end
  for _, server in ipairs(writable(state)) do
    if id(server) == bookie then
      state.broken = ("%s was decommissioned while it was writable"):format(bookie)
    end
  end
  for _, server in pairs(disk and disk.holds and state.servers or {}) do
    server.misled = server.kind == "broker" and server.up and bookie or nil
  end
  if disk then
    disk.holds, state.cookies[bookie] = nil, nil
  end
  return true
end

---@param state table
---@param claim neap.Object
function storage.check_claim(state, claim)
  local left = (claim.metadata.annotations or {})["neap.dev/phase"] == "left"
  for bookie, uid in pairs(left and state.cookies or {}) do
    if uid == claim.metadata.uid then
      state.broken = ("%s has left with its %s"):format(
        bookie,
        state.disks[uid].holds and "ledgers" or "cookie"
      )
    end
  end
end

---@param state table
---@param request neap.ModelHttp
---@return integer status
---@return string|table body
function storage.http(state, request)
  local server = state.servers[request.pod]
  if request.path == "/api/v1/bookie/state" then
    local read_only = server.read_only or state.full[request.pod] or false
    return 200, { running = true, shuttingDown = false, readOnly = read_only }
  elseif request.path == "/api/v1/bookie/is_ready" then
    return 200, "OK"
  elseif request.path == "/api/v1/bookie/state/readonly" and request.method == "PUT" then
    server.read_only = request.body == '{"readOnly":true}'
    return 200, { readOnly = server.read_only }
  elseif request.path ~= "/api/v1/autorecovery/list_under_replicated_ledger" then
    return 404, "Not found"
  elseif state.under_replicated then
    return 200, "[ 7 ]"
  end
  return 404, "No under replicated ledgers found"
end

return storage
