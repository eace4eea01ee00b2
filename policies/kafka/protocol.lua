-- The requests that the policy makes, in versions that every Kafka 4 accepts.
-- A boolean is an int8, and bytes are a string.
local wire = require("wire")

---@class kafka.Api
---@field key integer
---@field version integer
---@field request kafka.Type
---@field response kafka.Type
---@field old_header? boolean The header of its response has no tagged fields.

local protocol = {
  TOPIC_RESOURCE = 2,
  BROKER_RESOURCE = 4,
  SET = 0,
  DELETE = 1,
  BROKER_ENDPOINTS = 1,
  METADATA_LOG = "__cluster_metadata",
  NO_DIRECTORY = ("\0"):rep(16),

  -- Errors.
  UNKNOWN_TOPIC = 3,
  NOT_LEADER = 6,
  TIMED_OUT = 7,
  NOT_CONTROLLER = 41,
  UNKNOWN_BROKER = 102,
}

local CORRELATION = 0x6E656170

---@param ... table Fields.
---@return kafka.Type
local function list(...)
  return { each = { ... } }
end

local IDS = { each = "int32" }

local THROTTLE, ERROR, MESSAGE = { "throttle", "int32" }, { "error", "int16" }, { "message", "string" }
local NAME, INDEX, TIMEOUT = { "name", "string" }, { "index", "int32" }, { "timeout", "int32" }
local VERDICT = { THROTTLE, ERROR, MESSAGE }

local REPLICA_STATES = list(
  { "id", "int32" },
  { "directory", "uuid" },
  { "end_offset", "int64" },
  { "fetched_at", "int64" },
  { "caught_up_at", "int64" }
)

---@type kafka.Api
protocol.Metadata = {
  key = 3,
  version = 12,
  request = {
    { "topics", list({ "id", "uuid" }, { "name", "string" }) }, -- null means all
    { "create", "int8" },
    { "with_operations", "int8" },
  },
  response = {
    { "throttle", "int32" },
    { "brokers", list({ "id", "int32" }, { "host", "string" }, { "port", "int32" }, { "rack", "string" }) },
    { "cluster", "string" },
    { "controller", "int32" },
    {
      "topics",
      list({ "error", "int16" }, { "name", "string" }, { "id", "uuid" }, { "internal", "int8" }, {
        "partitions",
        list(
          { "error", "int16" },
          { "index", "int32" },
          { "leader", "int32" },
          { "epoch", "int32" },
          { "replicas", IDS },
          { "isr", IDS },
          { "offline", IDS }
        ),
      }, { "operations", "int32" }),
    },
  },
}

local CONFIGS = list(
  { "name", "string" },
  { "value", "string" },
  { "read_only", "int8" },
  { "source", "int8" },
  { "sensitive", "int8" },
  { "synonyms", list({ "name", "string" }, { "value", "string" }, { "source", "int8" }) },
  { "type", "int8" },
  { "documentation", "string" }
)

---@type kafka.Api
protocol.DescribeConfigs = {
  key = 32,
  version = 4,
  request = {
    { "resources", list({ "type", "int8" }, { "name", "string" }, { "keys", { each = "string" } }) },
    { "with_synonyms", "int8" },
    { "with_documentation", "int8" },
  },
  response = {
    { "throttle", "int32" },
    {
      "results",
      list(
        { "error", "int16" },
        { "message", "string" },
        { "type", "int8" },
        { "name", "string" },
        { "configs", CONFIGS }
      ),
    },
  },
}

local QUORUMS = list(
  INDEX,
  ERROR,
  MESSAGE,
  { "leader", "int32" },
  { "epoch", "int32" },
  { "high_watermark", "int64" },
  { "voters", REPLICA_STATES },
  { "observers", REPLICA_STATES }
)

local LISTENERS = { "listeners", list(NAME, { "host", "string" }, { "port", "uint16" }) }

---@type kafka.Api
protocol.DescribeQuorum = {
  key = 55,
  version = 2,
  request = { { "topics", list(NAME, { "partitions", list(INDEX) }) } },
  response = {
    ERROR,
    MESSAGE,
    { "topics", list(NAME, { "partitions", QUORUMS }) },
    { "nodes", list({ "id", "int32" }, LISTENERS) },
  },
}

---@type kafka.Api
protocol.DescribeCluster = {
  key = 60,
  version = 2,
  request = { { "with_operations", "int8" }, { "endpoints", "int8" }, { "with_fenced", "int8" } },
  response = {
    { "throttle", "int32" },
    { "error", "int16" },
    { "message", "string" },
    { "endpoints", "int8" },
    { "cluster", "string" },
    { "controller", "int32" },
    {
      "brokers",
      list(
        { "id", "int32" },
        { "host", "string" },
        { "port", "int32" },
        { "rack", "string" },
        { "fenced", "int8" }
      ),
    },
    { "operations", "int32" },
  },
}

---@param key integer
---@param version integer
---@param request kafka.Type
---@param response kafka.Type
---@return kafka.Api
local function define(key, version, request, response)
  return { key = key, version = version, request = request, response = response }
end

local CLUSTER, ID, DIRECTORY = { "cluster", "string" }, { "id", "int32" }, { "directory", "uuid" }

protocol.UnregisterBroker = define(64, 0, { ID }, VERDICT)
protocol.AddRaftVoter = define(80, 0, { CLUSTER, TIMEOUT, ID, DIRECTORY, LISTENERS }, VERDICT)
protocol.RemoveRaftVoter = define(81, 0, { CLUSTER, ID, DIRECTORY }, VERDICT)

protocol.ApiVersions = define(18, 4, { NAME, { "version", "string" } }, {
  ERROR,
  { "apis", list({ "key", "int16" }, { "least", "int16" }, { "most", "int16" }) },
  THROTTLE,
  tags = {
    [0] = { "supported", list(NAME, { "least", "int16" }, { "level", "int16" }) },
    [2] = { "finalized", list(NAME, { "level", "int16" }, { "least", "int16" }) },
  },
})
protocol.ApiVersions.old_header = true

protocol.UpdateFeatures = define(
  57,
  2,
  { TIMEOUT, { "updates", list(NAME, { "level", "int16" }, { "type", "int8" }) }, { "validate", "int8" } },
  VERDICT
)

local TYPE = { "type", "int8" }

protocol.IncrementalAlterConfigs = define(44, 1, {
  {
    "resources",
    list(TYPE, NAME, { "configs", list(NAME, { "operation", "int8" }, { "value", "string" }) }),
  },
  { "validate", "int8" },
}, { THROTTLE, { "results", list(ERROR, MESSAGE, TYPE, NAME) } })

local BY_PARTITION = { "results", list(NAME, { "results", list(INDEX, ERROR, MESSAGE) }) }

-- Null replicas cancel a reassignment.
protocol.AlterPartitionReassignments = define(
  45,
  0,
  { TIMEOUT, { "topics", list(NAME, { "partitions", list(INDEX, { "replicas", IDS }) }) } },
  { THROTTLE, ERROR, MESSAGE, BY_PARTITION }
)

protocol.ListPartitionReassignments = define(
  46,
  0,
  { TIMEOUT, { "topics", list(NAME, { "partitions", IDS }) } },
  {
    THROTTLE,
    ERROR,
    MESSAGE,
    {
      "topics",
      list(NAME, { "partitions", list(INDEX, { "replicas", IDS }, { "adding", IDS }, { "removing", IDS }) }),
    },
  }
)

-- The type 0 elects the first replica.
protocol.ElectLeaders = define(
  43,
  2,
  { TYPE, { "topics", list(NAME, { "partitions", IDS }) }, TIMEOUT },
  { THROTTLE, ERROR, BY_PARTITION }
)

local MECHANISM, ITERATIONS = { "mechanism", "int8" }, { "iterations", "int32" }

protocol.DescribeUserScramCredentials = define(50, 0, { { "users", list(NAME) } }, {
  THROTTLE,
  ERROR,
  MESSAGE,
  { "results", list(NAME, ERROR, MESSAGE, { "credentials", list(MECHANISM, ITERATIONS) }) },
})

protocol.AlterUserScramCredentials = define(51, 0, {
  { "deletions", list(NAME, MECHANISM) },
  { "upserts", list(NAME, MECHANISM, ITERATIONS, { "salt", "string" }, { "salted", "string" }) },
}, { THROTTLE, { "results", list(NAME, ERROR, MESSAGE) } })

local PATTERN, PRINCIPAL, HOST = { "pattern", "int8" }, { "principal", "string" }, { "host", "string" }
local OPERATION, PERMISSION = { "operation", "int8" }, { "permission", "int8" }
local ACL = { TYPE, NAME, PATTERN, PRINCIPAL, HOST, OPERATION, PERMISSION }

protocol.DescribeAcls = define(29, 3, ACL, {
  THROTTLE,
  ERROR,
  MESSAGE,
  { "resources", list(TYPE, NAME, PATTERN, { "acls", list(PRINCIPAL, HOST, OPERATION, PERMISSION) }) },
})

protocol.CreateAcls = define(
  30,
  3,
  { { "acls", { each = ACL } } },
  { THROTTLE, { "results", list(ERROR, MESSAGE) } }
)

protocol.DeleteAcls = define(31, 3, { { "acls", { each = ACL } } }, {
  THROTTLE,
  { "results", list(ERROR, MESSAGE, { "matched", list(ERROR, MESSAGE, table.unpack(ACL)) }) },
})

---@param api kafka.Api
---@param body table
---@return string bytes With their length in front.
function protocol.request(api, body)
  local header = string.pack(">i2i2i4s2B", api.key, api.version, CORRELATION, "neap", 0)
  return string.pack(">s4", header .. wire.encode(api.request, body))
end

---@param api kafka.Api
---@param bytes string Without the length.
---@return table? body
function protocol.response(api, bytes)
  if bytes:sub(1, 4) ~= string.pack(">i4", CORRELATION) then
    return nil
  end
  return api.old_header and wire.decode(api.response, "\0" .. bytes:sub(5), 1)
    or not api.old_header and wire.decode(api.response, bytes, 5)
    or nil
end

---The first error in a reply, at any depth of its `results`.
---@param reply table
---@param ignored? table<integer, true> Errors that are none for this request.
---@return string? message
---@return integer? code
function protocol.refusal(reply, ignored)
  if (reply.error or 0) ~= 0 and not (ignored or {})[reply.error] then
    local message = reply.message and utf8.len(reply.message) and reply.message:match("[^\n]+")
    return message or ("error %d"):format(reply.error), reply.error
  end
  for _, result in ipairs(reply.results or {}) do
    local message, code = protocol.refusal(result, ignored)
    if message then
      return message, code
    end
  end
  return nil
end

return protocol
