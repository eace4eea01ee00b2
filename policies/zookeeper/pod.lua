-- A member's Pod, claim and ConfigMap. Nothing here depends on the other members, so resizing restarts nobody.
local neap = require("neap")
local names = require("names")
local rollout = require("neap.pki.rollout")
local scripts = require("scripts")
local settings = require("settings")
local tls = require("tls")
local workload = require("neap.workload")

local pod = {}

---@param command string[]
---@param period integer
---@param failures integer
---@return table
local function probe(command, period, failures)
  return {
    exec = { command = command },
    periodSeconds = period,
    timeoutSeconds = 10,
    failureThreshold = failures,
  }
end

---@param spec table
---@return string[]
local function command(spec)
  local limited = ((spec.resources or {}).limits or {}).memory
  local argv = { "bash", "/etc/neap/start.sh", limited and "-XX:MaxRAMPercentage=50" or nil }
  for _, option in ipairs(spec.jvmOptions or {}) do
    table.insert(argv, (option:gsub("%$", "$$"))) -- or the kubelet would expand $(NAME)
  end
  return argv
end

---@param set neap.Set
---@param m neap.Member
---@param spec table
---@return table
local function container(set, m, spec)
  return {
    name = names.CONTAINER,
    image = spec.image,
    imagePullPolicy = spec.imagePullPolicy,
    command = command(spec),
    env = {
      { name = "SERVER_ID", value = tostring(names.id(m)) },
      { name = "SERVER_HOST", value = names.host(set, m) },
      { name = "SERVER_LINE", value = names.server(set, m) },
      workload.field_env("POD_IP", "status.podIP"),
    },
    ports = {
      { name = "client", containerPort = names.CLIENT_PORT },
      { name = "quorum", containerPort = names.QUORUM_PORT },
      { name = "election", containerPort = names.ELECTION_PORT },
    },
    resources = spec.resources,
    -- `ruok` is answered without a quorum, which suits liveness: a restart would not bring one back.
    startupProbe = probe(scripts.alive, 3, 200),
    livenessProbe = probe(scripts.alive, 20, 6),
    readinessProbe = probe(scripts.serving, 5, 2),
    securityContext = neap.merge(workload.restricted(), { readOnlyRootFilesystem = true }),
    volumeMounts = {
      { name = "data", mountPath = "/data" },
      { name = "config", mountPath = "/etc/neap", readOnly = true },
      { name = "ensemble", mountPath = "/etc/neap-ensemble", readOnly = true },
      { name = "tmp", mountPath = "/tmp" },
    },
  }
end

---@param set neap.Set
---@param m neap.Member
---@param spec table
---@param files table<string, string>
---@return table
local function build(set, m, spec, files)
  return {
    metadata = {
      labels = { ["app.kubernetes.io/name"] = "zookeeper", ["app.kubernetes.io/instance"] = set.name },
      annotations = {
        ["zookeeper.neap.dev/config"] = neap.hash(files),
        ["kubectl.kubernetes.io/default-container"] = names.CONTAINER,
      },
    },
    spec = {
      automountServiceAccountToken = false,
      enableServiceLinks = false,
      securityContext = workload.run_as(1000, spec.fixedIds),
      affinity = workload.spread(set:labels()),
      containers = { container(set, m, spec) },
      volumes = {
        { name = "config", configMap = { name = m.name .. "-config" } },
        { name = "ensemble", configMap = { name = names.seed(set) } },
        { name = "tmp", emptyDir = {} },
        spec.ephemeral and { name = "data", emptyDir = {} } or nil,
      },
    },
  }
end

---@param set neap.Set
---@param m neap.Member
---@param spec table
---@param field string
---@param features? zookeeper.Features
---@return neap.Blueprint
function pod.blueprint(set, m, spec, field, features)
  local secure, monitored = (features or {}).tls, (features or {}).monitoring
  local more = neap.merge(secure and tls.settings(secure) or {}, monitored and settings.MONITORING or nil)
  local files = neap.merge(scripts.files, { ["zoo.cfg"] = settings.render(spec.config, more) })
  files["start.sh"] = monitored and scripts.monitored_start or files["start.sh"]
  files = secure and tls.scripts(files) or files
  local own = build(set, m, spec, files)
  if secure then
    own =
      neap.merge(own, { metadata = { annotations = rollout.annotations(secure.stage, secure.plaintext) } })
  end
  if monitored then
    own = neap.merge(own, { metadata = { annotations = workload.scraped(names.METRICS_PORT) } })
    table.insert(own.spec.containers[1].ports, { name = "metrics", containerPort = names.METRICS_PORT })
  end
  local blueprint = workload.blueprint(set.ctx, m, {
    pod = own,
    claims = not spec.ephemeral and { workload.claim("data", spec.storage, field .. ".storage") } or nil,
    objects = { workload.config_map(m.name .. "-config", files) },
  }, { overrides = { { field = field .. ".pod", value = spec.pod } }, ndots = 5 })
  blueprint.pod.spec.subdomain = names.peers(set)
  return secure and tls.mount(set, m, blueprint) or blueprint
end

---A Pod's successor must have its name in DNS and its claim, or the roll would cost the quorum or the data.
---@param _ neap.Context
---@param orphan neap.Object
---@param set neap.Set
---@return boolean
---@return string?
function pod.can_adopt(_, orphan, set)
  if orphan.spec.subdomain ~= names.peers(set) then
    return false, "its StatefulSet's serviceName was not " .. names.peers(set)
  end
  local claim = "data-" .. orphan.metadata.name
  for _, volume in ipairs(orphan.spec.volumes or {}) do
    if (volume.persistentVolumeClaim or {}).claimName == claim then
      return true
    end
  end
  return false, "it does not use the claim " .. claim
end

return pod
