-- The ConfigMaps in whose annotations Patroni keeps its state. Because the policy makes them, Patroni may touch
-- no others, and they go with the parent, so that a new cluster of the same name starts afresh.
local neap = require("neap")
local members = require("neap.members")
local parameters = require("parameters")
local workload = require("neap.workload")

local store = {
  KEYS = { "config", "failover", "leader", "sync", "failsafe" },
  ROLE_LABEL = "postgres.neap.dev/role",
  SCOPE_LABEL = "cluster-name",
}

---The labels by which Patroni finds its Pods and ConfigMaps.
---@param ctx neap.Context
---@return table<string, string>
function store.labels(ctx)
  return neap.merge(members.selector(ctx.name), { [store.SCOPE_LABEL] = ctx.name })
end

---Patroni hands over only to a sync_standby, and chooses those itself. So all replicas become one for the while.
---@param ctx neap.Context
---@return integer?
local function standbys_for_switchover(ctx)
  local op = ctx.spec.synchronous and ctx.operations.switchover
  return op and op.state.begun and op.args.to and ctx.spec.instances > 2 and ctx.spec.instances - 1 or nil
end

---@param ctx neap.Context
---@return table
local function shared_parameters(ctx)
  return neap.merge({
    password_encryption = "scram-sha-256",
    max_wal_senders = 40,
    max_replication_slots = 40,
    archive_timeout = ctx.spec.backup and 60,
  }, (parameters(ctx)))
end

---What Patroni calls the dynamic configuration. Members reload it as it changes.
---@param ctx neap.Context
---@return table
local function shared_configuration(ctx)
  local timing = ctx.spec.patroni
  return {
    ttl = timing.ttl,
    loop_wait = timing.loopWait,
    retry_timeout = timing.retryTimeout,
    maximum_lag_on_failover = timing.maximumLagOnFailover,
    check_timeline = true,
    failsafe_mode = true, -- without the API server, a primary that reaches every replica goes on
    synchronous_mode = ctx.spec.synchronous,
    synchronous_node_count = standbys_for_switchover(ctx),
    postgresql = {
      use_pg_rewind = true,
      use_slots = true,
      parameters = shared_parameters(ctx),
    },
  }
end

---@param ctx neap.Context
---@param key string
---@return table<string, string>
local function read(ctx, key)
  local object = ctx:get("v1/ConfigMap", ctx.name .. "-" .. key)
  return object and object.metadata.annotations or {}
end

---The Pod that holds the lock and takes clients.
---@param ctx neap.Context
---@return neap.Object?
function store.primary_pod(ctx)
  local holder = read(ctx, "leader").leader
  local pod = holder and holder ~= "" and ctx:get("v1/Pod", holder) or nil
  local serves = pod and not pod.metadata.deletionTimestamp and workload.ready_since(pod)
  return pod and serves and pod.metadata.labels[store.ROLE_LABEL] == "master" and pod or nil
end

---Whether Patroni has made a database here.
---@param ctx neap.Context
---@return boolean
function store.initialized(ctx)
  return read(ctx, "config").initialize ~= nil
end

---Whether the members' parameters are about to change.
---@param ctx neap.Context
---@return boolean
function store.changes_parameters(ctx)
  local stored = neap.json.decode(read(ctx, "config").config or "")
  local live = type(stored) == "table" and type(stored.postgresql) == "table" and stored.postgresql.parameters
  return live and neap.hash(live) ~= neap.hash(shared_parameters(ctx)) or false
end

---@param ctx neap.Context
---@return neap.Object[]
function store.desired(ctx)
  local objects = {}
  for index, key in ipairs(store.KEYS) do
    objects[index] = {
      apiVersion = "v1",
      kind = "ConfigMap",
      metadata = {
        name = ctx.name .. "-" .. key,
        labels = store.labels(ctx),
        annotations = key == "config" and { config = neap.json.encode(shared_configuration(ctx)) }
          or key == "leader" and { ["neap.dev/heartbeat"] = "renewTime,optime,slots" }
          or nil,
      },
      neap = { adopt = key == "failsafe" }, -- an extension may have let Patroni make it
    }
  end
  return objects
end

---Knows of a failover that happened while neap was not looking. The lock names the primary unless that stopped
---cleanly. The history lags, so it counts only if it is ahead of the timeline that neap last saw.
---@param ctx neap.Context
---@return string?
function store.last_primary(ctx)
  local holder = read(ctx, "leader").leader
  if holder and holder ~= "" then
    return holder
  end
  local history = neap.json.decode(read(ctx, "config").history or "[]")
  local last = type(history) == "table" and history[#history]
  if type(last) == "table" and type(last[1]) == "number" and last[1] >= (ctx.memory.timeline or 0) then
    return last[5]
  end
  return nil
end

return store
