-- What the stock models share: members that start, catch up and lag, their disks, and the author's answers.
local shared = require("neap.models.shared")

local base = {}

---@class neap.models.Member
---@field name string
---@field ip string
---@field role? string
---@field in_sync boolean
---@field source? string replication: the address that it is told to follow.
---@field linked? boolean replication: it is connected to that.
---@field history? string replication: nil after a start, until it is linked or promoted.
---@field position? integer replication: how far it is in that history.

---@class neap.models.System
---@field members neap.models.Member[] Those that are up, by name.
---@field [string] any What each kind adds.

---@alias neap.models.Answer fun(request: table, member: neap.models.Member, system: neap.models.System): any, any, any

---@class neap.models.Options
---@field size? fun(parent: neap.Object): integer How many members the spec asks for; `spec.replicas` by default.
---@field is_member? fun(pod: neap.ModelPod): boolean Every Pod by default.
---@field labels? fun(member: neap.models.Member): table What the system puts on its Pods.
---@field http? neap.models.Answer Returns the status and the body.
---@field exec? neap.models.Answer Returns the exit code, the output and the errors.
---@field failover? boolean primary: it elects a new one by itself. True by default.
---@field reconfigure? boolean quorum: voters are added and removed by request.
---@field min_replicas? integer replication: the replicas in sync that a write needs; 1 by default.
---@field copies? integer shards: of each shard; 2 by default.
---@field minimum? integer shards: the copies in sync that a write needs; 1 by default.

---@class neap.models.Node
---@field ip string
---@field disk string The uid of its first claim, or else of its Pod.
---@field ephemeral? boolean
---@field up? boolean
---@field synced? boolean
---@field role? string
---@field writable? boolean
---@field unready? boolean Although it is up.

---Every kind has `advance`, `outcome` and `extend`.
---@class neap.models.Kind
---@field options table<string, string> The types of its own options.
---@field advance? fun(state: table, clock: table, options: neap.models.Options) Sets each node's `synced` and `role`.
---@field outcome? fun(state: table, size: integer, options: neap.models.Options): neap.ModelOutcome
---@field extend? fun(system: neap.models.System, state: table, options: neap.models.Options)
---@field promote? fun(state: table, name: string): string? A failover of the system's own. Returns why not.
---@field describe? fun(member: neap.models.Member, node: table) Adds its own fields.
---@field cut_off? fun(state: table, name: string, cut: boolean) Without it, a lost node is a crash.
---@field left? fun(state: table, name: string, options: neap.models.Options) neap has taken a member out of its set.

local START, CATCH_UP = 3, 8
local OPTIONS =
  { size = "function", is_member = "function", labels = "function", http = "function", exec = "function" }

---A member is ready well before it has caught up.
---@param state table
---@param clock table
---@param name string
function base.catch_up(state, clock, name)
  local node = state.nodes[name]
  node.synced = node.up and not state.lagging[name] and (node.synced or shared.elapsed(clock, node, CATCH_UP))
    or nil
end

---A client writes throughout, so the disk of a member that is not in sync falls behind.
---@param state table
---@param clock table
function base.replicate(state, clock)
  local audience = {}
  state.lagging[state.primary], state.nodes[state.primary].synced = nil, true
  for name, node in pairs(state.nodes) do
    base.catch_up(state, clock, name)
    audience[#audience + 1] = node.synced and node.disk or nil
  end
  if table.concat(audience, " ") ~= state.audience then
    state.audience, state.writes = table.concat(audience, " "), state.writes + 1
  end
  for _, disk in ipairs(audience) do
    state.disks[disk] = state.writes
  end
end

---@param state table
---@return string?
function base.lost_writes(state)
  for _, writes in pairs(state.disks) do
    if writes >= state.writes then
      return nil
    end
  end
  return state.writes > 0 and "no disk has every acknowledged write" or nil
end

---Of the members that are up and that `eligible` admits, the one with the most writes.
---@param state table
---@param eligible? table<string, any>
---@return string? name
---@return boolean whole It has every acknowledged write.
function base.furthest(state, eligible)
  local best, most = nil, -1
  for name, node in pairs(state.nodes) do
    local writes = state.disks[node.disk] or 0
    if node.up and (not eligible or eligible[name]) and writes > most then
      best, most = name, writes
    end
  end
  return best, most >= state.writes
end

---@param state table
local function prepare(state)
  for _, key in ipairs({ "nodes", "disks", "owners", "lagging" }) do
    state[key] = state[key] or {}
  end
  state.writes = state.writes or 0
end

---@param kind neap.models.Kind
---@param state table
---@param name string
---@return neap.models.Member
local function member_of(kind, state, name)
  local node = state.nodes[name]
  local member = { name = name, ip = node.ip, role = node.role, in_sync = node.synced == true }
  if kind.describe then
    kind.describe(member, node)
  end
  return member
end

---@param model neap.Model
---@param kind neap.models.Kind
---@param options neap.models.Options
local function add_life(model, kind, options)
  function model.started(state, pod)
    prepare(state)
    if not options.is_member or options.is_member(pod) then
      local _, claim = next(pod.claims)
      local disk = claim or pod.object.metadata.uid
      state.nodes[pod.name] = { ip = pod.ip, disk = disk, ephemeral = not claim or nil }
      state.disks[disk], state.owners[disk] = state.disks[disk] or 0, pod.name
    end
  end

  function model.stopped(state, name)
    prepare(state)
    local node = state.nodes[name]
    if node and node.ephemeral then
      state.disks[node.disk], state.owners[node.disk] = nil, nil
    end
    state.nodes[name], state.primary = nil, state.primary ~= name and state.primary or nil
  end

  function model.changed(state, object, deleted)
    prepare(state)
    local disk, phase = object.metadata.uid, (object.metadata.annotations or {})["neap.dev/phase"]
    if state.owners[disk] and phase == "left" and kind.left then
      kind.left(state, state.owners[disk], options)
    end
    if deleted then
      state.disks[disk], state.owners[disk] = nil, nil
    end
  end

  function model.step(state, now)
    prepare(state)
    local clock, pods = { now = now }, {}
    for _, node in pairs(state.nodes) do
      node.up = node.up or shared.elapsed(clock, node, START)
    end
    kind.advance(state, clock, options)
    for name, node in pairs(state.nodes) do
      local labels = options.labels and options.labels(member_of(kind, state, name))
      local ready = node.up == true and not node.unready
      pods[name] = { ready = ready, role = node.role, writable = node.writable, labels = labels }
    end
    return { pods = pods, wake = clock.wake }
  end
end

---@param model neap.Model
---@param kind neap.models.Kind
local function add_commands(model, kind)
  function model.command(state, command)
    prepare(state)
    if command.name == "lag" and type(command.pod) == "string" then
      state.lagging[command.pod] = command.on ~= false or nil
      return nil
    elseif command.name == "primary" and kind.promote then
      return kind.promote(state, command.pod)
    end
    return "the command is `lag`, with a `pod`" .. (kind.promote and "; or `primary`" or "")
  end

  function model.offers(state)
    local offers = {}
    for name, node in pairs(state.nodes or {}) do
      if node.synced and name ~= state.primary then
        shared.offer(offers, { name = "lag", pod = name })
      end
    end
    return offers
  end
end

---@param kind neap.models.Kind
---@param options neap.models.Options
---@param answer neap.models.Answer
---@return function
local function answering(kind, options, answer)
  return function(state, request)
    prepare(state)
    local system = { members = {} }
    for name, node in pairs(state.nodes) do
      system.members[#system.members + 1] = node.up and member_of(kind, state, name) or nil
    end
    if not (state.nodes[request.pod] or {}).up then
      return nil
    end
    kind.extend(system, state, options)
    return answer(request, member_of(kind, state, request.pod), system)
  end
end

---@param kind neap.models.Kind
---@param options neap.models.Options
---@return neap.Model
function base.build(kind, options)
  for key, value in pairs(options) do
    local wanted = OPTIONS[key]
      or kind.options[key]
      or error(("this model has no option `%s`"):format(key), 2)
    if type(value) ~= wanted then
      error(("the option `%s` must be a %s"):format(key, wanted), 2)
    end
  end
  local model = {
    cut_off = kind.cut_off,
    http = options.http and answering(kind, options, options.http),
    exec = options.exec and answering(kind, options, options.exec),
  }
  add_life(model, kind, options)
  add_commands(model, kind)
  function model.outcome(state, parent)
    local size = options.size and options.size(parent) or parent.spec.replicas
    assert(math.type(size) == "integer", "the spec has no `replicas`: give the model a `size` function")
    return kind.outcome(state, size, options)
  end
  return model
end

return base
