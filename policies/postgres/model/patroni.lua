-- Patroni and replication. A client writes throughout, so the disk of an instance that is
-- not replicating falls behind. The invariants: no primary lacks a row that was acknowledged, and
-- one that returns from a dead node has lost its label.
--
-- Commands: `lag` {pod, bytes} (all replicas, without `pod`),
-- `mute` {pod, on} (its API does not answer), `decline` {on} (switchovers), `read` (from now on a client
-- also reads from the replicas).
local neap = require("neap")
local shared = require("neap.models.shared")

---@type neap.Model
local model = {}

local START, CONNECT, ELECT, CHOOSE_SYNC, TTL = 3, 1, 2, 10, 30
local ROLE_LABEL = "postgres.neap.dev/role"
local NOTICED = 4 -- questions to the new primary, after which neap must know that the old one is stranded
local ROW = 1 << 22 -- bytes of WAL
local TOO_FAR = 1 << 26 -- a replica so many bytes behind is not promoted

---@param state table
local function prepare(state)
  state.nodes, state.disks = state.nodes or {}, state.disks or {}
  state.hosts, state.stranded = state.hosts or {}, state.stranded or {}
  state.lags, state.muted = state.lags or {}, state.muted or {}
  state.rows, state.timeline, state.switchovers = state.rows or 0, state.timeline or 0, state.switchovers or 0
end

function model.started(state, pod, parent)
  prepare(state)
  state.scope = parent.metadata.name
  local labelled = (pod.object.metadata.labels or {})[ROLE_LABEL] == "master"
  if labelled and state.primary and (state.stranded[pod.name] or 0) >= NOTICED then
    state.broken = ("%s is back from a dead node, and gets the primary's clients"):format(pod.name)
  end
  state.hosts[pod.name], state.stranded[pod.name] = pod.node, nil
  state.nodes[pod.name] = { disk = pod.claims["data-" .. pod.name], status = "starting" }
end

---@param state table
---@param graceful boolean
local function release(state, graceful)
  state.primary, state.sync_due = nil, nil
  state.election = { after = graceful and ELECT or TTL }
  if graceful then
    state.lock = nil
  end
  for _, node in pairs(state.nodes) do
    node.streaming, node.due = nil, node.status == "starting" and node.due or nil
  end
end

function model.stopped(state, name, graceful)
  prepare(state)
  state.nodes[name] = nil
  if state.primary == name then
    release(state, graceful)
  elseif state.primary and state.sync == name then
    state.sync = nil
  end
end

function model.node_changed(state, node)
  prepare(state)
  for name, host in pairs(state.hosts) do
    for _, condition in ipairs(host == node.metadata.name and (node.status or {}).conditions or {}) do
      if condition.type == "Ready" and condition.status == "Unknown" and not state.nodes[name] then
        state.stranded[name] = state.stranded[name] or 0
      end
    end
  end
end

---For a parent that is made anew. What went with a claim that was deleted along with the old one is not its loss.
---@param state table
---@return integer
local function rows_left(state)
  local most = 0
  for _, rows in pairs(state.disks) do
    most = math.max(most, rows)
  end
  return math.min(most, state.rows)
end

function model.changed(state, object, deleted)
  prepare(state)
  local annotations = object.metadata.annotations or {}
  local scope = (object.metadata.labels or {})["cluster-name"]
  local key = object.kind == "ConfigMap" and scope and object.metadata.name:sub(#scope + 2)
  if object.kind == "PersistentVolumeClaim" and deleted then
    state.disks[object.metadata.uid] = nil
  elseif key == "config" and deleted then
    state.initialized, state.history, state.lock, state.sync, state.request = nil, nil, nil, nil, nil
  elseif key == "config" then
    state.rows = state.initialized and state.rows or rows_left(state)
    local config = neap.json.decode(annotations.config or "{}") or {}
    state.synchronous, state.all_sync = config.synchronous_mode, (config.synchronous_node_count or 1) > 1
  elseif key == "failover" and not deleted and (annotations.member or "") ~= "" then
    state.request = { leader = annotations.leader, member = annotations.member }
  end
end

---@param state table
---@param name string
local function promote(state, name)
  local disk = state.nodes[name].disk
  if (state.disks[disk] or 0) < state.rows then
    state.broken = ("%s became the primary without every acknowledged row"):format(name)
  end
  state.history = state.timeline > 0 and { { state.timeline, 0, "", "", name } } or nil
  state.primary, state.lock, state.timeline, state.initialized = name, name, state.timeline + 1, true
  state.last = name
  state.disks[disk], state.sync, state.election, state.heir = state.disks[disk] or 0, nil, nil, nil
  state.nodes[name].status, state.nodes[name].due, state.audience = "running", nil, nil
end

---@param state table
---@param name string
---@return boolean
local function too_far_behind(state, name)
  return name ~= state.last and (state.lags[name] or 0) >= TOO_FAR
end

---Patroni passes over a stale replica only while its store remembers how far the last primary had come.
---@param state table
---@return string?
local function winner(state)
  local best, most = nil, state.initialized and state.rows or -1
  for name, node in pairs(state.nodes) do
    local rows = node.status == "running" and not too_far_behind(state, name) and state.disks[node.disk]
    if rows and (rows > most or rows == most and (not best or name == (state.heir or state.sync))) then
      best, most = name, rows
    end
  end
  return best
end

---@param state table
---@param clock table
local function elect(state, clock)
  local holder = state.nodes[state.lock or ""]
  local name = holder and holder.status == "running" and state.lock or winner(state)
  local election = state.election or { after = ELECT }
  state.election = election
  election.over = election.over or shared.elapsed(clock, election, election.after)
  if name and (election.over or name == state.lock) then
    promote(state, name)
  end
end

---@param state table
---@param name string
local function demote_for(state, name)
  local old = state.nodes[state.primary]
  release(state, true)
  old.status, old.readable, state.heir, state.switchovers = "starting", nil, name, state.switchovers + 1
end

---@param state table
---@param name string
---@return boolean
local function is_sync(state, name)
  return state.sync == name or state.sync ~= nil and state.all_sync
end

---A person has given up the rows that the candidate lacks, and the other disks are rewound to it.
---@param state table
local function fail_over(state)
  local name = state.request.member
  local node = state.nodes[name]
  if node and node.status == "running" and (not state.election or state.election.over) then
    state.rows, state.lags[name] = state.disks[node.disk], nil
    for disk, rows in pairs(state.disks) do
      state.disks[disk] = math.min(rows, state.rows)
    end
    state.request, state.answered = nil, (state.answered or 0) + 1
    promote(state, name)
  end
end

---@param state table
local function answer_request(state)
  local request = state.request
  local heir = state.nodes[request.member]
  local fit = heir and heir.streaming and (not state.synchronous or is_sync(state, request.member))
  state.request, state.answered = nil, (state.answered or 0) + 1
  if request.leader == state.primary and fit and not state.declining then
    demote_for(state, request.member)
  end
end

---@param state table
---@param clock table
local function start_nodes(state, clock)
  for name, node in pairs(state.nodes) do
    local can_start = state.disks[node.disk] or state.primary or not state.initialized
    if node.status == "starting" and can_start and not node.unfit and shared.elapsed(clock, node, START) then
      node.status = "running"
      if not state.disks[node.disk] and not state.primary then
        state.rows = next(state.disks) and state.rows or 0
        promote(state, name)
      end
      state.disks[node.disk] = state.disks[node.disk] or state.rows
    end
  end
end

---A row is written whenever the set of disks that receive it changes.
---@param state table
---@param clock table
local function replicate(state, clock)
  local audience, standby = {}, nil
  for name, node in pairs(state.nodes) do
    if name ~= state.primary and node.status == "running" then
      node.streaming = node.streaming or shared.elapsed(clock, node, CONNECT)
      node.readable = node.readable or node.streaming
      standby = standby or node.streaming and name
    end
    audience[#audience + 1] = (node.streaming or name == state.primary) and node.disk or nil
  end
  if table.concat(audience, " ") ~= state.audience then
    state.audience, state.rows = table.concat(audience, " "), state.rows + 1
    for _, disk in ipairs(audience) do
      state.disks[disk] = state.rows
    end
  end
  if
    state.synchronous
    and standby
    and not state.sync
    and shared.elapsed(clock, state, CHOOSE_SYNC, "sync_due")
  then
    state.sync = standby
  end
end

---@param state table
---@return neap.Object[]
local function stored(state)
  local annotations = {
    leader = { leader = state.lock or "" },
    config = { initialize = "1", history = neap.json.encode(state.history or neap.array({})) },
    failover = state.answered and { leader = "", member = "", answered = tostring(state.answered) },
  }
  local objects = {}
  for key, values in pairs(state.initialized and annotations or {}) do
    local metadata = { name = state.scope .. "-" .. key, annotations = values }
    table.insert(objects, { apiVersion = "v1", kind = "ConfigMap", metadata = metadata })
  end
  return objects
end

function model.step(state, now)
  prepare(state)
  local clock, pods = { now = now }, {}
  if state.request and state.primary then
    answer_request(state)
  end
  start_nodes(state, clock)
  if not state.primary and next(state.nodes) then
    elect(state, clock)
    if not state.primary and state.request and state.request.leader == "" then
      fail_over(state)
    end
    start_nodes(state, clock)
  end
  if state.primary then
    replicate(state, clock)
  end
  for name, node in pairs(state.nodes) do
    local running, primary = node.status == "running", name == state.primary
    pods[name] = {
      ready = running,
      role = primary and "primary" or running and "replica" or nil,
      labels = { [ROLE_LABEL] = primary and "master" or running and "replica" or neap.null },
    }
  end
  return { pods = pods, objects = stored(state), wake = clock.wake }
end

---@param state table
---@return table[]
local function senders(state)
  local list = neap.array({})
  for name, node in pairs(state.nodes) do
    local sync_state = state.synchronous and is_sync(state, name) and "sync" or "async"
    list[#list + 1] = node.streaming
        and { application_name = name, state = "streaming", sync_state = sync_state }
      or nil
  end
  return list
end

function model.http(state, request)
  local name = request.pod
  local node = state.nodes[name]
  if not node or request.port ~= 8008 or state.muted[name] then
    return nil
  elseif node.status ~= "running" then
    return 503, { state = node.status, role = "replica" }
  end
  local position = (state.disks[node.disk] or 0) * ROW + (1 << 40)
  if name == state.primary then
    for other, asked in pairs(state.stranded) do
      state.stranded[other] = math.min(asked + 1, NOTICED)
    end
    local xlog = { location = position }
    return 200,
      {
        state = "running",
        role = "primary",
        timeline = state.timeline,
        xlog = xlog,
        replication = senders(state),
        pending_restart = node.pending,
      }
  end
  local xlog = { replayed_location = position - (state.lags[name] or 0) }
  local answer = { state = "running", role = "replica", xlog = xlog, pending_restart = node.pending }
  answer.sync_standby = is_sync(state, name) or nil
  return 503, answer
end

function model.command(state, command)
  prepare(state)
  if command.name == "primary" and command.pod ~= state.primary then
    if not (state.nodes[command.pod] or {}).streaming then
      return ("%s is not replicating from a primary"):format(command.pod)
    end
    demote_for(state, command.pod)
  elseif command.name == "lag" and command.pod then
    state.lags[command.pod] = command.bytes
  elseif command.name == "lag" then
    state.lags = {}
    for name in pairs(state.nodes) do
      state.lags[name] = name ~= state.primary and command.bytes or nil
    end
  elseif command.name == "mute" then
    state.muted[command.pod] = command.on ~= false
  elseif command.name == "read" then
    state.reading = true
  elseif command.name == "decline" then
    state.declining = command.on ~= false
  elseif command.name ~= "primary" then
    return ("there is no command %q"):format(command.name)
  end
  return nil
end

function model.check(state)
  return state.broken
end

---@param state table
---@return boolean
local function has_successor(state)
  for name, node in pairs(state.nodes) do
    local trusted = not state.synchronous or name == state.sync or name == state.heir or name == state.last
    local whole = (state.disks[node.disk] or -1) >= state.rows and not too_far_behind(state, name)
    if node.status == "running" and trusted and whole then
      return true
    end
  end
  return false
end

---Two instances have no replica to spare. Of more, one is to serve reads that are not far behind. It goes on doing
---so without a primary.
---@param state table
---@param instances integer
---@return string?
local function read_outage(state, instances)
  local disks = 0
  for _ in pairs(state.disks) do
    disks = disks + 1
  end
  for name, node in pairs(state.nodes) do
    if node.readable and name ~= state.primary and not too_far_behind(state, name) then
      return nil
    end
  end
  return state.reading and math.min(instances, disks) > 2 and "no replica is fit to read from" or nil
end

function model.outcome(state, parent)
  local kept = state.rows == 0
  for _, rows in pairs(state.disks) do
    kept = kept or rows >= state.rows
  end
  local served = state.primary or parent.spec.instances < 2 or has_successor(state)
  return {
    losses = { rows = not kept and "no disk has every acknowledged row" or nil },
    outages = {
      writes = not served and "there is no primary, and no replica can take over" or nil,
      reads = read_outage(state, parent.spec.instances),
    },
    elections = state.timeline,
  }
end

function model.offers(state)
  local offers = {}
  for name, node in pairs(state.nodes or {}) do
    if node.streaming and not too_far_behind(state, name) then
      local undo = { name = "lag", pod = name, bytes = 0 }
      table.insert(
        offers,
        { command = { name = "lag", pod = name, bytes = 9000000000 }, undo = undo, weight = 2 }
      )
    end
  end
  if offers[1] then
    table.insert(
      offers,
      { command = { name = "lag", bytes = 9000000000 }, undo = { name = "lag", bytes = 0 }, weight = 2 }
    )
  end
  if not state.declining then
    shared.offer(offers, { name = "decline" })
  end
  offers[#offers + 1] = not state.reading and { command = { name = "read" }, first = true } or nil
  return offers
end

return model
