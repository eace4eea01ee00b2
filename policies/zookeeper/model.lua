-- ZooKeeper, for `neap simulate`. A client writes throughout, so the disk of a member that is not following falls
-- behind. The invariants: no leader lacks an acknowledged write, and no second ensemble can form.
--
-- Servers whose settings for TLS differ by more than a stage cannot talk to each other, which breaks the run.
--
-- Commands: `lag` {pod, on} (it serves, but the leader does not count it as in sync), `mute` {pod, on} (exec
-- fails), `decline` {on} (reconfigurations).
--
-- It ignores other Pods, so the model of a policy that has an ensemble can pass every call on, with a table of
-- its state. `state.leader` is set while there is a quorum.
local shared = require("neap.models.shared")
local with_tls = require("neap.models.tls")

---@type neap.Model
local model = {}

local START, ELECT, SYNC = 3, 1, 1

---@param state table
local function prepare(state)
  state.nodes, state.disks = state.nodes or {}, state.disks or {}
  state.lagging, state.muted = state.lagging or {}, state.muted or {}
  state.writes, state.elections, state.changes = state.writes or 0, state.elections or 0, state.changes or 0
  state.outages = state.outages or 0 -- how often too few voters were left running
end

---@param text string
---@return table<string, string> lines By id.
local function servers_in(text)
  local voters = {}
  for line, id in text:gmatch("(server%.(%d+)=[^\n]*)") do
    voters[id] = line
  end
  return voters
end

---@param state table
---@param name string
---@param config string Its zoo.cfg.
local function check_peers(state, name, config)
  local node = state.nodes[name]
  node.sends_tls = config:find("\nsslQuorum=true\n") ~= nil or nil
  node.takes_both = config:find("\nportUnification=true\n") ~= nil or nil
  node.takes_clients = config:find("\nclient.portUnification=true\n") and "tls" or nil
  node.needs_certificate = config:find("\nenforce.auth.enabled=true\n") ~= nil or nil
  for peer, other in pairs(state.nodes) do
    if node.sends_tls ~= other.sends_tls and not (node.takes_both and other.takes_both) then
      state.broken = ("%s and %s do not agree on TLS"):format(name, peer)
    end
  end
end

function model.started(state, pod)
  prepare(state)
  local line, seed, config
  for _, variable in ipairs(pod.object.spec.containers[1].env or {}) do
    line = variable.name == "SERVER_LINE" and variable.value or line
  end
  for _, data in pairs(pod.config) do
    seed, config = data.servers or seed, data["zoo.cfg"] or config
  end
  if not (line and seed) then
    return
  end
  local id, uid = line:match("%d+"), pod.claims["data-" .. pod.name] or pod.object.metadata.uid
  local disk = state.disks[uid] or { writes = 0, config = { voters = {} } }
  if not disk.config.voters[id] then
    disk.config = { version = 0, voters = servers_in(seed .. line) }
  end
  state.disks[uid], state.nodes[pod.name] = disk, { id = id, disk = uid }
  check_peers(state, pod.name, config or "")
end

function model.stopped(state, name)
  prepare(state)
  state.nodes[name], state.lagging[name] = nil, nil
end

function model.changed(state, object, deleted)
  prepare(state)
  local disk = deleted and state.disks[object.metadata.uid]
  if disk then
    disk.wiped = true
  end
end

---@param state table
---@param voters table<string, string>
---@param counts fun(node: table): any
---@return boolean
local function majority(state, voters, counts)
  local all, present = 0, 0
  for _ in pairs(voters) do
    all = all + 1
  end
  for _, node in pairs(state.nodes) do
    present = present + (voters[node.id] and counts(node) and 1 or 0)
  end
  return 2 * present > all
end

---@param node table
---@return boolean
local function is_up(node)
  return node.up
end

---@param state table
local function depose(state)
  state.leader, state.audience = nil, nil
  for _, node in pairs(state.nodes) do
    node.serving = nil
  end
end

---Members tell each other of newer configurations. Among the voters of the newest, the longest log wins.
---@param state table
---@return string? winner
---@return table? config
local function ballot(state)
  local config, winner, best
  for _, node in pairs(state.nodes) do
    local own = state.disks[node.disk].config
    if node.up and (not config or own.version > config.version) then
      config = own
    end
  end
  if not config or not majority(state, config.voters, is_up) then
    return nil
  end
  for name, node in pairs(state.nodes) do
    local rank = state.disks[node.disk].writes * 256 + tonumber(node.id)
    if node.up and config.voters[node.id] and (not best or rank > best or name == state.heir) then
      winner, best = name, name == state.heir and math.huge or rank
    end
  end
  return winner, config
end

---@param state table
---@param clock table
local function elect(state, clock)
  local winner, config = ballot(state)
  if not (winner and config) then
    state.due = nil
  elseif shared.elapsed(clock, state, ELECT) then
    local disk = state.disks[state.nodes[winner].disk]
    if disk.writes < state.writes then
      state.broken = ("%s became the leader without every acknowledged write"):format(winner)
    end
    state.config = { version = math.max(config.version, 1), voters = config.voters }
    state.leader, state.heir, state.elections = winner, nil, state.elections + 1
    for _, node in pairs(state.nodes) do
      node.serving = node.up and config.voters[node.id] ~= nil or nil
    end
  end
end

---A write is made whenever the set of disks that receive it changes.
---@param state table
---@param clock table
local function replicate(state, clock)
  local audience = {}
  state.lagging[state.leader] = nil
  for _, node in pairs(state.nodes) do
    node.serving = node.serving or node.up and shared.elapsed(clock, node, SYNC) or nil
    audience[#audience + 1] = node.serving and node.disk or nil
  end
  if table.concat(audience, " ") ~= state.audience then
    state.audience, state.writes = table.concat(audience, " "), state.writes + 1
  end
  for _, uid in ipairs(audience) do
    state.disks[uid].writes, state.disks[uid].config = state.writes, state.config
  end
end

---Members on empty disks, cut off from the rest, would elect a leader if their seed let them.
---@param state table
local function check_newcomers(state)
  ---@param node table
  ---@return boolean
  local function newcomer(node)
    return state.disks[node.disk].writes == 0 and not state.config.voters[node.id]
  end
  for name, node in pairs(state.config and state.nodes or {}) do
    if newcomer(node) and majority(state, state.disks[node.disk].config.voters, newcomer) then
      state.broken = ("%s could form a second ensemble"):format(name)
    end
  end
end

function model.step(state, now)
  prepare(state)
  local clock, pods = { now = now }, {}
  for _, node in pairs(state.nodes) do
    node.up = node.up or shared.elapsed(clock, node, START)
  end
  check_newcomers(state)
  local quorum = state.leader and majority(state, state.config.voters, is_up)
  if state.leader and not (quorum and (state.nodes[state.leader] or {}).serving) then
    state.outages = state.outages + (quorum and 0 or 1)
    depose(state)
  end
  if not state.leader then
    elect(state, clock)
  end
  if state.leader then
    replicate(state, clock)
  end
  for name, node in pairs(state.nodes) do
    local role = node.serving and (name == state.leader and "leader" or "follower") or nil
    pods[name] = { ready = role ~= nil, role = role }
  end
  return { pods = pods, wake = clock.wake }
end

---@param state table
---@return string
local function leader_report(state)
  local synced, guests, lines = 0, 0, {}
  for name, node in pairs(state.nodes) do
    if node.serving and name ~= state.leader and not state.lagging[name] then
      synced, guests = synced + 1, guests + (state.config.voters[node.id] and 0 or 1)
    end
  end
  for _, line in pairs(state.config.voters) do
    table.insert(lines, line)
  end
  local report = "Mode: leader\nzk_synced_followers\t%d\nzk_synced_non_voting_followers\t%d\n%s\nversion=%x\n"
  return report:format(synced, guests, table.concat(lines, "\n"), state.config.version)
end

---@param state table
---@param version string
---@param option string
---@param operand string
---@return string? refusal
local function reconfigure(state, version, option, operand)
  local voters, id = {}, operand:match("%d+")
  for other, line in pairs(state.config.voters) do
    voters[other] = line
  end
  voters[id] = option == "-add" and operand or nil
  local viable = majority(state, voters, function(node)
    return node.serving
  end)
  if tonumber(version, 16) ~= state.config.version then
    return "version No is not valid"
  elseif state.declining or not viable then
    return "No quorum of new config is connected"
  end
  state.config, state.changes = { version = state.config.version + 1, voters = voters }, state.changes + 1
  for _, node in pairs(state.nodes) do
    if node.serving then
      state.disks[node.disk].config = state.config
    end
  end
  if not voters[state.nodes[state.leader].id] then
    depose(state)
  end
  return nil
end

function model.exec(state, request)
  prepare(state)
  local node, command = state.nodes[request.pod], request.command
  if not (node and node.up) or state.muted[request.pod] then
    return 1, "", "connection refused"
  elseif command[2] == "/etc/neap/reconfigure.sh" then
    local refusal = not node.serving and "KeeperErrorCode = ConnectionLoss"
      or reconfigure(state, table.unpack(command, 4))
    return refusal and 1 or 0, refusal
  elseif not node.serving then
    return 0, "This ZooKeeper instance is not currently serving requests\n"
  end
  return 0, request.pod == state.leader and leader_report(state) or "Mode: follower\n"
end

function model.command(state, command)
  prepare(state)
  if command.name == "primary" and command.pod ~= state.leader then
    local node = state.nodes[command.pod]
    if not (node and node.serving and state.config.voters[node.id]) then
      return ("%s is not a voter that follows the leader"):format(command.pod)
    end
    depose(state)
    state.heir = command.pod
  elseif command.name == "lag" then
    state.lagging[command.pod] = command.on ~= false
  elseif command.name == "mute" then
    state.muted[command.pod] = command.on ~= false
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
---@return string?
local function outage(state)
  local voters, present = 0, 0
  for _ in pairs(state.config and state.config.voters or {}) do
    voters = voters + 1
  end
  for name, node in pairs(voters > 0 and state.nodes or {}) do
    present = present + (state.config.voters[node.id] and node.up and not state.lagging[name] and 1 or 0)
  end
  return voters > 2 and 2 * present <= voters and ("%d of %d voters are in sync"):format(present, voters)
    or nil
end

---Only `parent.spec.replicas` is read.
function model.outcome(state, parent)
  local kept = state.writes == 0
  for _, disk in pairs(state.disks) do
    kept = kept or not disk.wiped and disk.writes >= state.writes
  end
  return {
    losses = { writes = not kept and "no disk has every acknowledged write" or nil },
    outages = { quorum = parent.spec.replicas ~= 0 and outage(state) or nil },
    elections = state.elections - state.outages, -- without a majority to spare, every restart costs one
  }
end

function model.offers(state)
  local offers = {}
  for name, node in pairs(state.nodes or {}) do
    if node.serving and name ~= state.leader and not state.lagging[name] then
      shared.offer(offers, { name = "lag", pod = name }, 2)
    end
  end
  if not state.declining then
    shared.offer(offers, { name = "decline" }, 2)
  end
  return offers
end

-- The model of another policy has Pods of its own that hold certificates, so it adds them itself.
local secured = { plain = model }
for name, handler in pairs(model) do
  secured[name] = handler
end

return with_tls(secured, {
  reloads = function(request)
    return request.command and request.command[4] == "reload"
  end,
})
