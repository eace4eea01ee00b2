-- The members and Services of the tiers after ZooKeeper. No Pod depends on another, so resizing restarts nobody.
local neap = require("neap")
local members = require("neap.members")
local names = require("names")
local pod = require("pod")
local scripts = require("scripts")
local security = require("security.pod")
local settings = require("settings")
local stages = require("security.stages")
local workload = require("neap.workload")

local servers = {}

local PULSAR_PORTS = { pulsar = names.PULSAR_PORT, http = names.WEB_PORT }

---@type table<string, { ports: table<string, integer>, ready: string, grace: integer, mounts?: table[] }>
local TIERS = {
  bookie = {
    ports = { bookie = names.BOOKIE_PORT, http = names.BOOKIE_HTTP_PORT },
    ready = "/api/v1/bookie/is_ready",
    grace = 120,
    mounts = {
      { name = "journal", mountPath = names.JOURNAL },
      { name = "ledgers", mountPath = names.LEDGERS },
    },
  },
  autoRecovery = { ports = { http = names.BOOKIE_HTTP_PORT }, ready = "/heartbeat", grace = 30 },
  broker = { ports = PULSAR_PORTS, ready = "/status.html", grace = 120 }, -- it hands its topics over
  proxy = { ports = PULSAR_PORTS, ready = "/status.html", grace = 30 },
}

local TLS_PORTS = { pulsarssl = names.PULSAR_TLS_PORT, https = names.WEB_TLS_PORT }

---@param ctx neap.Context
---@param tier pulsar.Tier
---@return table<string, integer>
local function ports_of(ctx, tier)
  local own, now = TIERS[tier].ports, stages.now(ctx)
  return own.pulsar and now.tls > 0 and neap.merge(TLS_PORTS, now.plaintext and own or nil) or own
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@param key "port"|"containerPort"
---@return table[]
local function ports(ctx, tier, key)
  local list = {}
  for name, port in pairs(ports_of(ctx, tier)) do
    table.insert(list, { name = name, [key] = port })
  end
  return list
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@return table
local function container(ctx, tier)
  local secure = not ports_of(ctx, tier).http
  ---@param period integer
  ---@param failures integer
  ---@return table
  local function probe(period, failures)
    return {
      httpGet = {
        port = secure and "https" or "http",
        path = TIERS[tier].ready,
        scheme = secure and "HTTPS" or nil,
      },
      periodSeconds = period,
      timeoutSeconds = 10,
      failureThreshold = failures,
    }
  end
  local main = {
    name = tier:lower(),
    ports = ports(ctx, tier, "containerPort"),
    startupProbe = probe(2, 1800), -- a bookie may replay a long journal
    volumeMounts = TIERS[tier].mounts,
  }
  if tier == "bookie" then
    -- One slow question holds up its whole HTTP server, and must not make a bookie that works look broken.
    main.readinessProbe = { tcpSocket = { port = "bookie" }, periodSeconds = 5, timeoutSeconds = 10 }
  else
    main.readinessProbe, main.livenessProbe = probe(5, 3), probe(20, 9)
  end
  return main
end

local SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"

---The Cluster Autoscaler otherwise keeps the node of a Pod that has an `emptyDir`.
---@type neap.Improvement
local MOVABLE = {
  name = "safe-to-evict",
  apply = function(improved)
    local annotations = assert(improved.metadata.annotations)
    annotations[SAFE_TO_EVICT] = annotations[SAFE_TO_EVICT] or "true"
  end,
}

local IMAGE_STATS = [[grep -s '^statsProviderClass=' /pulsar/conf/bookkeeper.conf >>"$conf" || true
exec ]]

---The class that serves BookKeeper's metrics differs between Pulsar's versions, and a wrong one stops the server.
---@type neap.Improvement
local STATS = {
  name = "image-stats",
  apply = function(improved)
    local main, line = improved.spec.containers[1], ("statsProviderClass=%s\n"):format(settings.STATS)
    for _, variable in ipairs(main.env) do
      local from, to = (variable.name == "CONFIGURATION" and variable.value or ""):find(line, 1, true)
      if from and main.command[3] == scripts[main.name == "bookie" and "bookie" or "autoRecovery"] then
        variable.value = variable.value:sub(1, from - 1) .. variable.value:sub(to + 1)
        main.command[3] = main.command[3]:gsub("\nexec ", "\n" .. IMAGE_STATS)
      end
    end
  end,
}

---@param ctx neap.Context
---@param tier pulsar.Tier
---@return neap.Improvement[]
local function improvements(ctx, tier)
  local list = { tier ~= "bookie" and MOVABLE or nil }
  local chosen = (ctx.spec.bookie.config or {}).statsProviderClass
    or (ctx.spec[tier].config or {}).statsProviderClass
  list[#list + 1] = not (TIERS[tier].ports.pulsar or chosen) and STATS or nil
  return list
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@param m neap.Member? Nil only checks the overrides.
---@param config string
---@param more table Laid over the Pod.
---@return neap.Blueprint
local function blueprint(ctx, tier, m, config, more)
  local spec = pod.spec(ctx, tier)
  local process = { name = tier:lower(), script = scripts[tier], env = { CONFIGURATION = config } }
  return workload.blueprint(ctx, m, {
    pod = pod.plain(
      ctx,
      spec,
      process,
      neap.merge(more, { spec = { containers = { container(ctx, tier) } } })
    ),
    claims = tier == "bookie" and {
      workload.claim("journal", spec.journal, "spec.bookie.journal"),
      workload.claim("ledgers", spec.ledgers, "spec.bookie.ledgers"),
    } or nil,
    improvements = improvements(ctx, tier),
  }, {
    overrides = pod.overrides(ctx, tier),
    ndots = 5, -- a broker's name has three dots, and musl tries the search list only below this many
  })
end

---Refuses overrides that would take a bookie's data off its claims.
---@param ctx neap.Context
function servers.check(ctx)
  blueprint(ctx, "bookie", nil, "", {})
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@param m neap.Member
---@param set neap.Set
---@return neap.Blueprint
function servers.blueprint(ctx, tier, m, set)
  local host = names.host(set, m)
  local config = settings.render(ctx, tier, tier == "broker" and names.qualified(ctx, host) or host)
  local ensemble_size = tier == "broker" and tostring(settings.ensemble_size(ctx)) or nil
  local open = ports_of(ctx, tier)
  local annotations = ctx.spec.monitoring
      and workload.scraped(
        open.http or open.https,
        not open.http and "https" or nil,
        TIERS[tier].ports.pulsar and "/metrics/"
      )
    or {}
  annotations[names.ENSEMBLE_SIZE] = ensemble_size
  local plain = blueprint(ctx, tier, m, config, {
    metadata = { annotations = annotations },
    spec = {
      subdomain = names.headless(set.name),
      terminationGracePeriodSeconds = TIERS[tier].grace,
      affinity = workload.spread(set:labels()),
    },
  })
  return security.secure(ctx, tier, m, set, plain)
end

---Bookies and brokers find each other through ZooKeeper, and one may serve while its Pod is unready. So it is asked.
---@param ctx neap.Context
---@param tier pulsar.Tier
---@param set neap.Set
---@return table<string, neap.Observation>
function servers.observe(ctx, tier, set)
  local seen, requests = {}, {}
  for _, m in ipairs(set.members) do
    seen[m.name] = { healthy = members.main_ready(m) }
    if m.running and not (m.stranded_since or seen[m.name].healthy) then
      local secure = TIERS[tier].ports.pulsar and stages.tls:of(m.pod) > 0 and { insecure = true } or nil
      local port = secure and names.WEB_TLS_PORT or TIERS[tier].ports.http
      requests[m.name] = { http = { pod = m.pod, port = port, path = TIERS[tier].ready, tls = secure } }
    end
  end
  for name, answer in pairs(ctx:probe(requests)) do
    seen[name].healthy = answer.status == 200
  end
  return seen
end

---A broker is given topics, and a bookie ledgers, as soon as it registers: before its Pod is ready. So members'
---names resolve from the start, and clients have a Service of their own with only the members that are ready.
---@param ctx neap.Context
---@param tier pulsar.Tier
---@param set neap.Set
---@return neap.Object[]
function servers.services(ctx, tier, set)
  if set.size == 0 then
    return {}
  end
  local all = ports(ctx, tier, "port")
  local list = { workload.headless(names.headless(set.name), set:selector(), all) }
  if TIERS[tier].ports.pulsar then
    local own = ctx.spec[tier].service or {}
    local more = { metadata = { annotations = own.annotations }, spec = { type = own.type } }
    table.insert(list, workload.service(set.name, set:selector(), all, more))
  end
  return list
end

return servers
