local neap = require("neap")
local members = require("neap.members")
local monitoring = require("monitoring")
local names = require("names")
local security = require("security.schema")
local settings = require("settings")
local workload = require("neap.workload")

local schema = {}

-- Each pass checks every certificate, within its limit of time.
local MAX_NODES, MAX_WITH_TLS = 250, 80

local RULES = "x-kubernetes-validations"

---@param description string
---@return table
local function config(description)
  local value = { ["x-kubernetes-int-or-string"] = true }
  return { type = "object", description = description, additionalProperties = value }
end

---@return table
local function jvm_options()
  return {
    type = "array",
    description = "Options of the Java runtime, one in each entry, such as -Xmx4g.",
    items = { type = "string", pattern = "^-" },
  }
end

---@param entry table The schema of an entry, which has a `name`.
---@param description string
---@return table
local function named_list(entry, description)
  return {
    type = "array",
    description = description,
    minItems = 1,
    items = entry,
    ["x-kubernetes-list-type"] = "map",
    ["x-kubernetes-list-map-keys"] = { "name" },
  }
end

---The API server then refuses at once what `schema.check` would. Rules that compare with the earlier spec are left
---out: they would also forbid taking back a mistake that an older CRD let in.
---@param ... { [1]: string, [2]: string } A CEL rule, and its message.
---@return table[]
local function rules(...)
  local list = {}
  for index, each in ipairs({ ... }) do
    list[index] = { rule = each[1], message = each[2] }
  end
  return list
end

---@param role string
---@return { [1]: string, [2]: string }
local function some_node_is(role)
  local rule = "self.exists(p, p.replicas > 0 && '%s' in p.roles)"
  return { rule:format(role), "at least one node must have the role " .. role }
end

local pool = {
  type = "object",
  required = { "name", "roles", "replicas" },
  properties = {
    name = { type = "string", maxLength = 20, pattern = "^[a-z]([a-z0-9-]*[a-z0-9])?$" },
    roles = {
      type = "array",
      description = "They cannot change.",
      minItems = 1,
      maxItems = 2,
      items = { type = "string", enum = { "controller", "broker" } },
      [RULES] = rules({ "size(self) < 2 || self[0] != self[1]", "has a role twice" }),
    },
    replicas = {
      type = "integer",
      minimum = 0,
      maximum = MAX_NODES,
      description = "That of a pool of controllers cannot change while the quorum is static.",
    },
    storage = neap.merge(
      workload.schema.storage("1Gi"),
      { default = neap.null, properties = { size = { default = neap.null } } }
    ),
    resources = workload.schema.resources(),
    config = config("Laid over spec.config."),
    jvmOptions = jvm_options(),
    pod = workload.schema.pod(),
  },
}

local listener = {
  type = "object",
  required = { "name", "port" },
  [RULES] = rules(
    {
      "!(self.name in ['controller', 'replication'])",
      "the name is that of one of the cluster's own listeners",
    },
    { "!(self.port in [9090, 9091])", "the ports 9090 and 9091 are the cluster's own" },
    { "!has(self.nodePort) || self.type != 'internal'", "nodePort does not apply to the type internal" },
    { "!has(self.advertisedHost) || self.type == 'nodeport'", "advertisedHost needs the type nodeport" },
    { "!has(self.sourceRanges) || self.type == 'loadbalancer'", "sourceRanges needs the type loadbalancer" },
    {
      "!has(self.authentication) || self.authentication != 'tls' || has(self.tls) && self.tls",
      "authentication: tls needs tls: true",
    }
  ),
  properties = {
    name = { type = "string", maxLength = 11, pattern = "^[a-z][a-z0-9]*$" },
    port = { type = "integer", minimum = 1024, maximum = 65535 },
    type = { type = "string", enum = { "internal", "nodeport", "loadbalancer" }, default = "internal" },
    tls = security.listener.tls,
    authentication = security.listener.authentication,
    nodePort = { type = "integer", minimum = 1, maximum = 65535, description = "Of the bootstrap Service." },
    advertisedHost = {
      type = "string",
      maxLength = 253,
      pattern = "^[A-Za-z0-9:]([A-Za-z0-9.:-]*[A-Za-z0-9])?$",
      description = "For a nodeport listener: a name that reaches the nodes, in place of each node's address.",
    },
    annotations = {
      type = "object",
      description = "For the listener's Services.",
      additionalProperties = { type = "string" },
    },
    sourceRanges = {
      type = "array",
      description = "For a loadbalancer listener: the networks that may connect.",
      items = { type = "string", format = "cidr" },
    },
  },
}

schema.spec = {
  type = "object",
  required = { "image", "pools", "listeners" },
  [RULES] = rules({ "!has(self.users) || has(self.tls)", "users need tls" }),
  properties = {
    image = workload.schema.image(),
    imagePullPolicy = workload.schema.pull_policy(),
    pools = neap.merge(
      named_list(pool, "Groups of nodes that are alike."),
      { [RULES] = rules(some_node_is("controller"), some_node_is("broker")) }
    ),
    listeners = named_list(listener, "How clients reach the brokers."),
    storage = workload.schema.storage("10Gi"),
    resources = workload.schema.resources(),
    config = config("Settings of server.properties."),
    jvmOptions = jvm_options(),
    tls = security.spec.tls,
    users = security.spec.users,
    movePartitions = { type = "boolean", description = "Empties a broker that is to leave." },
    moveRate = {
      type = "string",
      pattern = "^[1-9][0-9]{0,5}(Ki|Mi|Gi|k|M|G)$",
      description = "Bytes a second that a broker sends or takes for moves: 50Mi by default.",
    },
    rack = {
      type = "string",
      maxLength = 317,
      pattern = "^([a-z0-9][-.a-z0-9]*/)?[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$",
      description = "The label of a broker's node that gives its rack, such as topology.kubernetes.io/zone.",
    },
    monitoring = monitoring.schema,
    disruption = members.disruption.schema(),
    fixedIds = workload.schema.fixed_ids(),
    pod = workload.schema.pod(),
  },
}

---@param ctx neap.Context
local function check_pools(ctx)
  local total, count = 0, { controller = 0, broker = 0 }
  for index, each in ipairs(ctx.spec.pools) do
    local field = ("spec.pools[%d]"):format(index - 1)
    if each.roles[1] == each.roles[2] then
      ctx:refuse(("%s.roles: has %s twice"):format(field, each.roles[1]))
    end
    settings.check(ctx, each.config, field .. ".config")
    total = total + each.replicas
    for _, role in ipairs(each.roles) do
      count[role] = count[role] + each.replicas
    end
  end
  for role, replicas in pairs(count) do
    if replicas == 0 then
      ctx:refuse(("spec.pools: at least one node must have the role %s"):format(role))
    end
  end
  if total > MAX_NODES then
    ctx:refuse(("spec.pools: there can be at most %d nodes, not %d"):format(MAX_NODES, total))
  elseif total > MAX_WITH_TLS and ctx.spec.tls then
    ctx:refuse(("spec.pools: with tls there can be at most %d nodes, not %d"):format(MAX_WITH_TLS, total))
  end
end

local ONLY_FOR = {
  nodePort = { nodeport = true, loadbalancer = true },
  advertisedHost = { nodeport = true },
  sourceRanges = { loadbalancer = true },
}

---@param ctx neap.Context
local function check_listeners(ctx)
  local ports = { [names.CONTROLLER_PORT] = "controller", [names.REPLICATION_PORT] = "replication" }
  ports[names.CONTROLLER_TLS_PORT] = ctx.spec.tls and "controller-tls"
  ports[names.REPLICATION_TLS_PORT] = ctx.spec.tls and "replication-tls"
  ports[names.METRICS_PORT] = ctx.spec.monitoring and "for metrics"
  for index, each in ipairs(ctx.spec.listeners) do
    local field = ("spec.listeners[%d]"):format(index - 1)
    if each.name == "controller" or each.name == "replication" then
      ctx:refuse(("%s.name: %s is the name of one of the cluster's own listeners"):format(field, each.name))
    elseif ports[each.port] then
      ctx:refuse(("%s.port: the listener %s has %d"):format(field, ports[each.port], each.port))
    end
    ports[each.port] = each.name
    for key, types in pairs(ONLY_FOR) do
      if each[key] and not types[each.type] then
        ctx:refuse(("%s.%s: does not apply to the type %s"):format(field, key, each.type))
      end
    end
  end
end

---Refuses what the schema cannot.
---@param ctx neap.Context
function schema.check(ctx)
  -- With the longest pool, id and listener, a broker's Service then has a name of 63 characters.
  if #ctx.name > 26 or not ctx.name:find("^[a-z][a-z0-9-]*$") then
    ctx:refuse("metadata.name: must start with a letter, and be at most 26 letters, digits and dashes")
  end
  check_pools(ctx)
  check_listeners(ctx)
  security.check(ctx)
  settings.check(ctx, ctx.spec.config, "spec.config")
end

return schema
