-- Redis with a primary and replicas, and no Sentinel.
local neap = require("neap")
local pki = require("neap.pki")
local replication = require("neap.replication")
local workload = require("neap.workload")

local policy = neap.policy({
  name = "redis",
  parent = {
    apiVersion = "example.com/v1",
    kind = "Redis",
    plural = "redises",
    spec = {
      type = "object",
      required = { "image" },
      properties = {
        image = workload.schema.image(),
        replicas = { type = "integer", minimum = 2, default = 3 },
        storage = workload.schema.storage("1Gi"),
        pod = workload.schema.pod(),
        tls = pki.schema(),
      },
      ["x-kubernetes-validations"] = {
        { rule = "has(self.tls) == has(oldSelf.tls)", message = "tls cannot be turned on or off" },
      },
    },
  },
  owns = { "v1/Secret" },
  rbac = { { apiGroups = { "" }, resources = { "pods/exec" }, verbs = { "get", "create" } } },
  components = {},
})

policy.components.password = {
  desired = function(ctx)
    return workload.passwords(ctx, ctx.name, { "password" })
  end,
}

local POD = assert(neap.yaml.decode(neap.file("pod.yaml")))
local TLS = {
  "--port 0",
  "--tls-port 6379",
  "--tls-replication yes",
  "--tls-auth-clients no",
  "--tls-cert-file /tls/tls.crt",
  "--tls-key-file /tls/tls.key",
  "--tls-ca-cert-file /tls/ca.crt",
}

local function member(ctx, m, set)
  local values = { name = ctx.name, spec = ctx.spec, args = ctx.spec.tls and TLS or neap.null }
  values.affinity = workload.spread(set:labels())
  local claims = { workload.claim("data", ctx.spec.storage, "spec.storage") }
  local names = pki.names(ctx, { ctx.name, ctx.name .. "-replicas" })
  local own = pki.mount(
    ctx,
    m,
    { pod = neap.template(POD, values), claims = claims },
    { folder = "/tls", names = names }
  )
  return workload.blueprint(ctx, m, own, { overrides = { { field = "spec.pod", value = ctx.spec.pod } } })
end

local function cli(pod, ...)
  return { exec = { pod = pod, command = { "redis-cli", "-e", "-s", "/tmp/redis.sock", ... }, timeout = 5 } }
end

local function observe(ctx, set)
  local requests, seen = {}, {}
  for _, m in ipairs(set.members) do
    requests[m.name] = m.running and cli(m.pod, "INFO", "replication") or nil
  end
  for name, answer in pairs(ctx:probe(requests)) do
    local info = {}
    for key, value in (answer.stdout or ""):gmatch("([%w_]+):(%S+)") do
      info[key] = value
    end
    seen[name] = {
      role = ({ master = "primary", slave = "replica" })[info.role],
      source = info.master_host ~= "localhost" and info.master_host or nil,
      linked = info.master_link_status == "up",
      history = info.master_replid,
      position = tonumber(info.master_repl_offset),
    }
  end
  return seen
end

policy.components.servers = replication.component({
  after = { "password" },
  size = function(ctx)
    return ctx.spec.replicas
  end,
  member = member,
  observe = observe,
  max_lag = 16 * 1024 * 1024,
  promote = function(_, m)
    return cli(m.pod, "REPLICAOF", "NO", "ONE")
  end,
  follow = function(_, m, address)
    return cli(m.pod, "REPLICAOF", address or "localhost", address and "6379" or "0")
  end,
  hand_over = function(_, m, address)
    return cli(m.pod, "FAILOVER", "TO", address, "6379", "TIMEOUT", "3000")
  end,
  endpoints = function(ctx)
    return {
      { name = ctx.name, role = "primary", ports = { redis = 6379 } },
      { name = ctx.name .. "-replicas", role = "replica", ports = { redis = 6379 } },
    }
  end,
})

policy.components.tls = pki.component({
  served = pki.handshake(6379),
  reload = function(_, pod)
    return cli(pod, "CONFIG", "SET", "tls-cert-file", "/tls/tls.crt")
  end,
})

return policy
