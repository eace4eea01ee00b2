-- Pulsar, for `neap simulate`. A server or Job gets going only when what it needs is there. The invariants, beside
-- ZooKeeper's: no bookie is decommissioned while it is writable, none leaves with ledgers or a cookie, and
-- the tiers take a new image in the order that Pulsar supports, and each server can talk to those that it needs.
--
-- Commands, beside ZooKeeper's: `ledgers` {ensemble} (the widest that any ledger has), `under-replicated` {on},
-- `full` {pod, on} (a bookie is read-only for lack of space), `writable` {pod} (someone makes it so), `stall` {on}
-- (ledgers cannot be copied), `garble` {path, status, body} (the bookies' answer; with no `path`, they recover).
local shared = require("neap.models.shared")
local zookeeper = require("neap.policies.zookeeper.model").plain
local names = require("names")
local scripts = require("scripts")
local security = require("model.security")
local storage = require("model.storage")
local with_tls = require("neap.models.tls")

---@type neap.Model
local model = {}

local START = 3

---@param state table
local function prepare(state)
  for _, key in ipairs({ "zookeeper", "servers", "disks", "cookies", "full", "images", "running" }) do
    state[key] = state[key] or {}
  end
  state.widest = state.widest or 0
end

-- Whose client each kind is.
local CLIENT_OF = { bookie = "zookeeper", broker = "bookie", proxy = "broker" }

---A client must not be newer than its servers.
---@param state table
---@param name string
---@param container table
---@param spec table
local function check_upgrade(state, name, container, spec)
  local kind, image = container.name, container.image
  local served_by, first = CLIENT_OF[kind], not state.images[kind .. " " .. image]
  local common = first and served_by and image == spec.image and not (spec[served_by] or {}).image
  for other, running in pairs(common and state.running or {}) do
    if running.kind == served_by and running.image ~= image then
      state.broken = ("%s was upgraded before %s"):format(name, other)
    end
  end
  state.images[kind .. " " .. image], state.running[name] = true, { kind = kind, image = image }
end

function model.started(state, pod, parent)
  prepare(state)
  -- A simulation may start from a cluster whose Jobs have long ended.
  local components = ((parent.status or {}).neap or {}).components or {}
  if (components["init-pulsar"] or {}).ready then
    state.bookkeeper, state.pulsar = true, true
  end
  local container = pod.object.spec.containers[1]
  check_upgrade(state, pod.name, container, parent.spec or {})
  if container.name == "zookeeper" then
    zookeeper.started(state.zookeeper, pod, parent)
    return security.check(state)
  end
  local server = { kind = container.name, env = {}, config = {}, disk = pod.claims["journal-" .. pod.name] }
  for name, script in pairs(container.name == "job" and scripts or {}) do
    server.kind = script == container.command[3] and name or server.kind
  end
  for _, variable in ipairs(container.env) do
    server.env[variable.name] = variable.value
  end
  for _, key in ipairs({ "advertisedAddress", "bookiePort", "managedLedgerDefaultEnsembleSize" }) do
    server.config[key] = ("\n" .. (server.env.CONFIGURATION or "")):match("\n" .. key .. "=([^\n]*)")
  end
  server.speaks = container.name ~= "job" and security.read(container, server.env.CONFIGURATION or "") or nil
  server.env.CONFIGURATION, server.job = nil, container.name == "job" or nil
  state.servers[pod.name] = server
  security.check(state)
end

function model.stopped(state, name, graceful)
  prepare(state)
  state.servers[name], state.running[name] = nil, nil
  zookeeper.stopped(state.zookeeper, name, graceful)
end

function model.changed(state, object, deleted)
  prepare(state)
  zookeeper.changed(state.zookeeper, object, deleted)
  local disk = deleted and state.disks[object.metadata.uid]
  if disk then
    disk.wiped = true
  end
  storage.check_claim(state, object)
end

---Whether a server of each kind can start, or a Job succeed, given a ZooKeeper with a quorum.
---@type table<string, fun(state: table, server: pulsar.ModelServer): boolean?>
local WORK = {
  init_bookkeeper = function(state)
    state.bookkeeper = true
    return true
  end,
  init_pulsar = function(state)
    state.pulsar = state.bookkeeper
    return state.pulsar
  end,
  bookie = function(state, server)
    server.exit = state.bookkeeper and not storage.start(state, server) and 1 or nil
    return state.bookkeeper and not server.exit
  end,
  autorecovery = function(state)
    return state.bookkeeper
  end,
  broker = function(state)
    return state.pulsar
  end,
  proxy = function()
    return true
  end,
  survey = function(state, server)
    return state.widest <= tonumber(server.env.BOOKIES)
  end,
  decommission = function(state, server)
    return storage.decommission(state, server.env.BOOKIE)
  end,
}

function model.step(state, now)
  prepare(state)
  local view = zookeeper.step(state.zookeeper, now) --[[@as neap.ModelView]]
  for name, server in pairs(state.servers) do
    server.due = server.due or now + START
    if server.due > now + 0.001 then
      view.wake = math.min(view.wake or math.huge, server.due - now)
    elseif not (server.up or server.exit) and state.zookeeper.leader and WORK[server.kind](state, server) then
      server.up, server.exit = true, server.job and 0 or nil
    end
    view.pods[name] = { ready = server.up == true and not server.job, exit = server.exit }
  end
  for _, server in pairs(state.servers) do
    if server.kind == "broker" and server.up then
      storage.write(state, server)
    end
  end
  return view
end

function model.http(state, request)
  prepare(state)
  local server, garbled = state.servers[request.pod], state.garbled
  if not (server and server.up) then
    return nil
  elseif server.kind ~= "bookie" then
    return request.path == "/status.html" and 200 or 404
  elseif garbled and request.path:find(garbled.path, 1, true) then
    return garbled.status, garbled.body
  end
  return storage.http(state, request)
end

function model.exec(state, request)
  prepare(state)
  local server = state.servers[request.pod]
  if not server then
    return zookeeper.exec(state.zookeeper, request)
  elseif request.command[4] == "admin" then
    return 0, server.up and security.answer(state, table.unpack(request.command, 5)) or ""
  end
  local disk = state.disks[server.disk] or {}
  disk.leaving = disk.leaving or request.command[1] == "touch" or nil
  return disk.leaving and 0 or 1
end

function model.command(state, command)
  prepare(state)
  local on = command.on ~= false
  if command.name == "ledgers" then
    state.widest = command.ensemble
  elseif command.name == "under-replicated" then
    state.under_replicated = on
  elseif command.name == "full" then
    state.full[command.pod] = on
  elseif command.name == "writable" and state.servers[command.pod] then
    state.servers[command.pod].read_only = nil
  elseif command.name == "stall" then
    state.stalled = on
  elseif command.name == "garble" then
    state.garbled = command.path
      and { path = command.path, status = command.status or 200, body = command.body }
  else
    return zookeeper.command(state.zookeeper, command)
  end
  return nil
end

function model.check(state, settled)
  for name, server in pairs(settled and state.servers or {}) do
    if server.misled then
      return ("%s still looks for ledgers on %s"):format(name, server.misled)
    end
  end
  return state.broken or zookeeper.check(state.zookeeper or {}, settled)
end

function model.outcome(state, parent)
  local spec = parent.spec
  local outcome, brokers = zookeeper.outcome(state.zookeeper, { spec = spec.zookeeper or {} }), 0
  for _, server in pairs(state.servers) do
    brokers = brokers + (server.kind == "broker" and server.up and 1 or 0)
  end
  outcome.outages.brokers = brokers == 0 and spec.broker.replicas > 1 and "no broker is up" or nil
  outcome.losses.ledgers, outcome.outages.bookies = storage.outcome(state, spec.bookie.replicas)
  storage.add_unreadable(state, outcome.outages)
  return outcome
end

function model.offers(state)
  prepare(state)
  local offers = zookeeper.offers(state.zookeeper)
  for name, server in pairs(state.servers) do
    if server.kind == "bookie" and not state.full[name] then
      shared.offer(offers, { name = "full", pod = name }, 2)
    end
  end
  if not state.under_replicated then
    shared.offer(offers, { name = "under-replicated" }, 6)
  end
  if not state.stalled then
    shared.offer(offers, { name = "stall" }, 3)
  end
  return offers
end

return with_tls(model, {
  restarts = names.reads_certificate_once,
  reloads = function(request)
    return request.command and request.command[4] == "reload"
  end,
})
