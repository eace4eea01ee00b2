-- A node's Pod, claim, ConfigMap and Services.
local neap = require("neap")
local members = require("neap.members")
local endpoints = require("endpoints")
local listeners = require("listeners")
local live = require("live")
local monitoring = require("monitoring")
local names = require("names")
local nodes = require("nodes")
local rack = require("rack")
local security = require("security.schema")
local settings = require("settings")
local stages = require("security.stages")
local start = require("start")
local tls = require("security.tls")
local voters = require("voters")
local workload = require("neap.workload")

local pod = {}

local CONFIGURATION = "kafka.neap.dev/configuration"

local LOGGING = [[
appender.out.type=Console
appender.out.name=out
appender.out.layout.type=PatternLayout
appender.out.layout.pattern=[%d] %p %m (%c)%n
rootLogger.level=${sys:kafka.log.level:-INFO}
rootLogger.appenderRef.out.ref=out
]]

---@param ctx neap.Context
---@param pool table
---@param resources table?
---@return string[]
local function jvm_options(ctx, pool, resources)
  local limited = ((resources or {}).limits or {}).memory
  local options = {
    limited and "-XX:MaxRAMPercentage=50" or "-Xmx1g", -- Kafka needs the rest for the page cache
    "-XX:+ExitOnOutOfMemoryError",
    -- A node's name moves to a new address at each restart.
    "-Dsun.net.inetaddr.ttl=2",
    "-Dsun.net.inetaddr.negative.ttl=1",
  }
  for _, list in ipairs({ ctx.spec.jvmOptions or {}, pool.jvmOptions or {} }) do
    for _, option in ipairs(list) do
      table.insert(options, (option:gsub("%$", "$$"))) -- or the kubelet would expand $(NAME)
    end
  end
  return options
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@param pool table
---@param listening kafka.Endpoint[]
---@return table
local function container(ctx, entry, pool, listening)
  local resources, ports = pool.resources or ctx.spec.resources, {}
  for index, endpoint in ipairs(listening) do
    ports[index] = { name = endpoint.name, containerPort = endpoint.port }
  end
  local script = start.script({
    tls = stages.now.tls > 0,
    named = entry.broker and tls.names_nodes(ctx),
    rack = entry.broker and ctx.spec.rack ~= nil,
    dynamic = not entry.voters,
    controller = entry.controller,
    monitoring = ctx.spec.monitoring ~= nil,
  })
  return {
    name = names.CONTAINER,
    image = ctx.spec.image,
    imagePullPolicy = ctx.spec.imagePullPolicy,
    command = { "bash", "-c", script, "kafka" },
    args = jvm_options(ctx, pool, resources),
    env = {
      { name = "CLASSPATH", value = "/opt/kafka/libs/*" },
      { name = "CLUSTER_ID", value = entry.cluster },
      workload.field_env("CONFIGURATION", ("metadata.annotations['%s']"):format(CONFIGURATION)),
      workload.field_env("NODE_ADDRESS", "status.hostIP"),
    },
    ports = ports,
    resources = resources,
    -- A broker opens its ports once it has recovered its logs and the controller has unfenced it.
    -- There is no liveness probe, since that recovery can take hours.
    readinessProbe = {
      tcpSocket = { port = endpoints.own(entry.broker and "replication" or "controller")[1].name },
      periodSeconds = 2,
      timeoutSeconds = 5,
    },
    securityContext = workload.restricted(),
    volumeMounts = {
      { name = "data", mountPath = names.VOLUME },
      { name = "config", mountPath = "/etc/kafka/neap", readOnly = true },
      { name = "tmp", mountPath = "/tmp" },
    },
  }
end

---@param ctx neap.Context
---@param entry kafka.Entry
---@param main table The container.
---@param config neap.Object
---@return table
local function template(ctx, entry, main, config)
  local role = entry.controller and names.CONTROLLER_LABEL or names.BROKER_LABEL
  return {
    metadata = {
      labels = {
        ["app.kubernetes.io/name"] = "kafka",
        ["app.kubernetes.io/instance"] = ctx.name,
        [names.POOL_LABEL] = entry.pool,
        [names.CONTROLLER_LABEL] = entry.controller and "true",
        [names.BROKER_LABEL] = entry.broker and "true",
      },
      annotations = {
        [CONFIGURATION] = config.data.hash,
        ["kubectl.kubernetes.io/default-container"] = names.CONTAINER,
      },
    },
    spec = {
      subdomain = names.headless(ctx),
      automountServiceAccountToken = false,
      enableServiceLinks = false,
      terminationGracePeriodSeconds = 300,
      securityContext = workload.run_as(1000, ctx.spec.fixedIds),
      affinity = workload.spread(neap.merge(members.selector(ctx.name), { [role] = "true" })),
      containers = { main },
      volumes = {
        { name = "config", configMap = { name = config.metadata.name } },
        { name = "tmp", emptyDir = {} },
      },
    },
  }
end

---Lays what each feature needs over the Pod.
---@param ctx neap.Context
---@param entry kafka.Entry
---@param plain table
---@return table
local function with_features(ctx, entry, plain)
  local annotations =
    neap.merge(stages.tls:annotations(stages.now.tls), stages.acls:annotations(stages.now.acls))
  annotations[security.LISTENERS] = entry.broker and security.secured(ctx) or nil
  local mount = { name = "quorum", mountPath = "/etc/kafka/quorum", readOnly = true }
  local dynamic = {
    containers = { { name = names.CONTAINER, volumeMounts = { mount } } },
    volumes = { { name = "quorum", configMap = { name = names.quorum(ctx) } } },
  }
  return neap.merge(
    plain,
    { metadata = { annotations = annotations }, spec = not entry.voters and dynamic or nil },
    entry.broker and ctx.spec.rack and rack.pod(ctx),
    ctx.spec.monitoring and monitoring.pod(ctx)
  )
end

---@param ctx neap.Context
---@param name string
---@param properties string
---@return neap.Object
local function config_map(ctx, name, properties)
  local data = { ["server.properties"] = properties, ["log4j2.properties"] = LOGGING }
  data["metrics.yaml"] = ctx.spec.monitoring and monitoring.FILE
  data.hash = neap.hash(data)
  return workload.config_map(name, data)
end

local JVM_VARIABLES = { JAVA_TOOL_OPTIONS = true, JDK_JAVA_OPTIONS = true, _JAVA_OPTIONS = true }

---Whether something may name a garbage collector. A JVM that is given two does not start.
---@param main table The container.
---@return boolean
local function may_name_collector(main)
  for _, option in ipairs(main.args or {}) do
    if
      option:find("^%-XX:[+-]Use%w+GC$")
      or option:find("^%-XX:Flags=")
      or option:find("^%-XX:VMOptionsFile=")
    then
      return true
    end
  end
  for _, variable in ipairs(main.env or {}) do
    if JVM_VARIABLES[variable.name] then
      return true
    end
  end
  return main.envFrom ~= nil
end

---Kafka's own start script picks G1. Left to itself, the JVM of a small Pod stops all threads for each collection.
---@type neap.Improvement
local G1 = {
  name = "g1",
  apply = function(improved)
    local main = improved.spec.containers[1]
    if start.is_own((main.command or {})[3]) and (main.args or {})[1] and not may_name_collector(main) then
      table.insert(main.args, 2, "-XX:+UseG1GC")
    end
  end,
}

---@param ctx neap.Context
---@param pool table
---@param path string The pool's field.
---@return neap.WorkloadOptions
local function overrides(ctx, pool, path)
  return {
    overrides = { { field = "spec.pod", value = ctx.spec.pod }, { field = path .. ".pod", value = pool.pod } },
    data = { names.LOGS },
    ndots = 5, -- a node's name has three dots, and musl tries the search list only below this many
  }
end

---Refuses overrides that would take a node's data off its claim.
---@param ctx neap.Context
function pod.check(ctx)
  for index, pool in ipairs(ctx.spec.pools) do
    local entry = { id = 0, name = "", pool = pool.name, cluster = "", voters = {} }
    local plain = template(ctx, entry, container(ctx, entry, pool, {}), config_map(ctx, "", ""))
    local blueprint = { pod = plain, claims = { workload.claim("data", ctx.spec.storage, "spec.storage") } }
    workload.blueprint(ctx, nil, blueprint, overrides(ctx, pool, ("spec.pools[%d]"):format(index - 1)))
  end
end

---The Service comes first, then its address goes into the configuration, and only then is there a Pod.
---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@param early neap.Object[]
---@return neap.Blueprint
local function describe(ctx, m, set, early)
  local entry = m.entry --[[@as kafka.Entry]]
  local pool, path = nodes.pool(ctx, entry.pool)
  if not (pool and path) then
    return { early = early } -- its pool is gone, so it runs as it is until it can leave
  end
  local storage = neap.merge(ctx.spec.storage, pool.storage)
  local claims =
    { workload.claim("data", storage, ((pool.storage or {}).size and path or "spec") .. ".storage") }
  local listening, waiting = endpoints.of(ctx, m)
  if not listening then
    return { early = early, claims = claims, waiting = waiting }
  end
  local properties = settings.properties(ctx, entry, pool, listening)
  local config = config_map(ctx, m.name, properties)
  if config.data.hash ~= (m.pod and m.pod.metadata.annotations or {})[CONFIGURATION] then
    config = config_map(ctx, m.name, live.file(ctx, m, set, pool, properties))
  end
  local plain =
    with_features(ctx, entry, template(ctx, entry, container(ctx, entry, pool, listening), config))
  local blueprint =
    { early = early, claims = claims, objects = { config }, pod = plain, improvements = { G1 } }
  return workload.blueprint(ctx, m, blueprint, overrides(ctx, pool, path))
end

---What the nodes share comes with each controller, so it exists before any Pod needs it.
---@param ctx neap.Context
---@param m neap.Member
---@param set? neap.Set
---@return neap.Blueprint?
function pod.blueprint(ctx, m, set)
  if not m.entry then
    return nil
  end
  set = set or assert(members.get(ctx.name))
  local early = m.entry.broker and listeners.broker_services(ctx, m) or {}
  if m.entry.controller and nodes.is_dynamic(set) then
    table.move(voters.objects(ctx, set), 1, 2, #early + 1, early)
  end
  if m.entry.broker and ctx.spec.rack then
    rack.check(ctx, m)
  end
  local blueprint = describe(ctx, m, set, early)
  return stages.tls:memory(ctx) and tls.mount(ctx, m, set, blueprint) or blueprint
end

return pod
