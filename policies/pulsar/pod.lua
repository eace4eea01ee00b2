-- What the Pods of all tiers and Jobs have in common. The configuration is part of the Pod, as a variable, so a
-- container never starts on that of another revision.
local neap = require("neap")
local security = require("security.pod")
local workload = require("neap.workload")

local pod = {}

-- Both ends of a ZooKeeper connection must allow the large nodes that Pulsar writes.
pod.JUTE_BUFFER = "-Djute.maxbuffer=10485760"

local JVM = {
  "-XX:+ExitOnOutOfMemoryError",
  pod.JUTE_BUFFER,
  "-Dzookeeper.clientTcpKeepAlive=true",
  "-Dio.netty.tryReflectionSetAccessible=true",
  -- A member's name moves to a new address at each restart.
  "-Dsun.net.inetaddr.ttl=2",
  "-Dsun.net.inetaddr.negative.ttl=1",
}
for package in
  ([[java.base/java.io java.base/java.lang java.base/java.nio java.base/java.util.zip java.base/sun.net
  java.base/jdk.internal.misc java.base/jdk.internal.platform java.management/sun.management
  jdk.management/com.sun.management.internal]]):gmatch("%S+")
do
  table.insert(JVM, ("--add-opens=%s=ALL-UNNAMED"):format(package))
end

---@param ... string[]
---@return string[]
local function joined(...)
  local all = {}
  for _, list in ipairs({ ... }) do
    table.move(list, 1, #list, #all + 1, all)
  end
  return all
end

---Keeps the kubelet from expanding $(NAME).
---@param text string
---@return string
local function literal(text)
  return (text:gsub("%$", "$$"))
end

---A section of the spec, laid over what the spec says for all Pods.
---@param ctx neap.Context
---@param section pulsar.Tier|"jobs"
---@return table
function pod.spec(ctx, section)
  local all, own = ctx.spec, ctx.spec[section]
  local shared = {
    image = all.image,
    imagePullPolicy = all.imagePullPolicy,
    disruption = all.disruption,
    fixedIds = all.fixedIds,
    pod = all.pod,
  }
  local spec = neap.merge(shared, own)
  spec.jvmOptions = joined(all.jvmOptions or {}, own.jvmOptions or {})
  return spec
end

---The JVM allows as much direct memory as heap, and these servers use both.
---@param ctx neap.Context
---@param spec table
---@return string[]
local function jvm_options(ctx, spec)
  local limited = ((spec.resources or {}).limits or {}).memory
  local options = joined(
    { limited and "-XX:MaxRAMPercentage=35" or "-Xmx2g" },
    JVM,
    security.jvm_options(ctx),
    spec.jvmOptions
  )
  for index, option in ipairs(options) do
    options[index] = literal(option)
  end
  return options
end

---@class pulsar.Process
---@field name string Of the container.
---@field script string
---@field env table<string, string>

---@param ctx neap.Context
---@param spec table
---@param process pulsar.Process
---@return table
local function container(ctx, spec, process)
  local env = { { name = "CLASSPATH", value = "/pulsar/lib/*" } }
  for name, value in pairs(process.env) do
    table.insert(env, { name = name, value = literal(value) })
  end
  return {
    name = process.name,
    image = spec.image,
    imagePullPolicy = spec.imagePullPolicy,
    command = { "bash", "-c", process.script, process.name },
    args = jvm_options(ctx, spec),
    env = env,
    workingDir = "/tmp",
    resources = spec.resources,
    securityContext = neap.merge(workload.restricted(), { readOnlyRootFilesystem = true }),
    volumeMounts = { { name = "tmp", mountPath = "/tmp" } },
  }
end

---@param ctx neap.Context
---@param spec table What `pod.spec` gave.
---@param process pulsar.Process
---@param more table Laid over the Pod.
---@return table pod Without the spec's overrides.
function pod.plain(ctx, spec, process, more)
  local plain = {
    metadata = {
      labels = {
        ["app.kubernetes.io/name"] = "pulsar",
        ["app.kubernetes.io/instance"] = ctx.name,
        ["app.kubernetes.io/component"] = process.name,
      },
      annotations = { ["kubectl.kubernetes.io/default-container"] = process.name },
    },
    spec = {
      automountServiceAccountToken = false,
      enableServiceLinks = false,
      securityContext = workload.run_as(10000, spec.fixedIds),
      containers = { container(ctx, spec, process) },
      volumes = { { name = "tmp", emptyDir = {} } },
    },
  }
  return neap.merge(plain, more)
end

---@param ctx neap.Context
---@param section pulsar.Tier|"jobs"
---@return neap.Override[]
function pod.overrides(ctx, section)
  return {
    { field = "spec.pod", value = ctx.spec.pod },
    { field = ("spec.%s.pod"):format(section), value = ctx.spec[section].pod },
  }
end

---The Pod of a Job. It is never rolled, so it has the improvements at once.
---@param ctx neap.Context
---@param spec table What `pod.spec` gave.
---@param process pulsar.Process
---@param more table Laid over the Pod, before the spec's overrides.
---@return table
function pod.build(ctx, spec, process, more)
  local options = { overrides = pod.overrides(ctx, "jobs") }
  local blueprint = workload.blueprint(
    ctx,
    nil,
    { pod = neap.merge(pod.plain(ctx, spec, process, more), security.of_job(ctx)) },
    options
  )
  for _, improvement in ipairs(blueprint.improvements) do
    improvement.apply(blueprint.pod)
  end
  return blueprint.pod
end

return pod
