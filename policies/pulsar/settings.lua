-- The configuration file of each tier but ZooKeeper's: defaults, then the spec's `config`, then what is fixed.
local neap = require("neap")
local common = require("neap.settings")
local ensemble = require("neap.policies.zookeeper.ensemble")
local names = require("names")
local security = require("security.settings")

local settings = { STATS = "org.apache.bookkeeper.stats.prometheus.PrometheusMetricsProvider" }

local QUORUMS =
  { "managedLedgerDefaultEnsembleSize", "managedLedgerDefaultWriteQuorum", "managedLedgerDefaultAckQuorum" }

local BOOKKEEPER = {
  nettyMaxFrameSizeBytes = 5253120, -- Pulsar's largest message, and its headers
  zkTimeout = 30000,
  lostBookieRecoveryDelay = 300, -- a bookie that restarts is not lost
  statsProviderClass = settings.STATS,
}

local DEFAULTS = {
  bookie = BOOKKEEPER,
  autoRecovery = BOOKKEEPER,
  broker = { [QUORUMS[1]] = 2, [QUORUMS[2]] = 2, [QUORUMS[3]] = 2 },
  proxy = {},
}

-- Other ways to say what is fixed.
local RESERVED = [[advertisedAddress advertisedListeners bookieId zkServers zkLedgersRootPath journalDirectory
  indexDirectories forceReadOnlyBookie zookeeperServers configurationStoreServers bookkeeperMetadataServiceUri]]

---The Service that has only the members that serve, three times. A client divides its session's timeout among the
---addresses, so with one, a single attempt to connect that gets no answer would cost the session.
---@param ctx neap.Context
---@param separator string
---@return string
local function zookeeper(ctx, separator)
  return ensemble.address(names.set(ctx, "zookeeper")):rep(3, separator)
end

---@param ctx neap.Context
---@return string
function settings.metadata_store(ctx)
  return "zk:" .. zookeeper(ctx, ",")
end

---@param ctx neap.Context
---@return string
function settings.ledger_store(ctx)
  return ("zk+hierarchical://%s/ledgers"):format(zookeeper(ctx, ";"))
end

---@type table<string, fun(ctx: neap.Context): table>
local fixed = {}

function fixed.autoRecovery(ctx)
  return {
    metadataServiceUri = settings.ledger_store(ctx),
    bookiePort = names.BOOKIE_PORT,
    httpServerEnabled = "true",
    httpServerPort = names.BOOKIE_HTTP_PORT,
    httpServerClass = "org.apache.bookkeeper.http.vertx.VertxHttpServer",
  }
end

function fixed.bookie(ctx)
  return neap.merge(fixed.autoRecovery(ctx), {
    journalDirectories = names.JOURNAL,
    ledgerDirectories = names.LEDGERS,
    ledgerStorageClass = "org.apache.bookkeeper.bookie.storage.ldb.DbLedgerStorage",
    readOnlyModeEnabled = "true",
    autoRecoveryDaemonEnabled = "false",
  })
end

function fixed.broker(ctx)
  return {
    clusterName = ctx.name,
    metadataStoreUrl = settings.metadata_store(ctx),
    configurationMetadataStoreUrl = settings.metadata_store(ctx),
    brokerServicePort = names.PULSAR_PORT,
    webServicePort = names.WEB_PORT,
    statusFilePath = names.CONFIGURATION, -- /status.html needs some file to exist
  }
end

function fixed.proxy(ctx)
  local service_url, web_service_url = names.urls(ctx, "broker")
  return {
    clusterName = ctx.name,
    brokerServiceURL = service_url,
    brokerWebServiceURL = web_service_url,
    -- A client tells the proxy where to connect.
    brokerProxyAllowedHostNames = "*." .. names.qualified(ctx, names.headless(names.set(ctx, "broker"))),
    servicePort = names.PULSAR_PORT,
    webServicePort = names.WEB_PORT,
    statusFilePath = names.CONFIGURATION,
  }
end

---Autorecovery is a client of the bookies, so it starts from their settings, such as those of authentication.
---@param ctx neap.Context
---@param tier pulsar.Tier
---@return table<string, string|integer>
local function chosen(ctx, tier)
  return neap.merge(
    DEFAULTS[tier],
    tier == "autoRecovery" and ctx.spec.bookie.config or nil,
    ctx.spec[tier].config
  )
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@param host? string What the server calls itself.
---@return string
function settings.render(ctx, tier, host)
  local own = neap.merge(fixed[tier](ctx), security.of(ctx, tier, host ~= nil), { advertisedAddress = host })
  return common.properties(neap.merge(chosen(ctx, tier), own))
end

---How many bookies a new ledger needs, unless its namespace or topic says otherwise.
---@param ctx neap.Context
---@return integer
function settings.ensemble_size(ctx)
  return math.tointeger(tonumber(chosen(ctx, "broker")[QUORUMS[1]])) or 0
end

---Names are told apart by letter case, but for the two by which BookKeeper's parser reads another file.
---@param name string
---@return string
local function key_of(name)
  local lower = name:lower()
  return (lower == "include" or lower == "includeoptional") and lower or name
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@return neap.SettingRules
local function rules(ctx, tier)
  local managed = { "include includeoptional", RESERVED }
  for name in pairs(fixed[tier](ctx)) do
    table.insert(managed, name)
  end
  for field, more in pairs(security.MANAGED_WITH) do
    managed[#managed + 1] = ctx.spec[field] and more
  end
  return { key = key_of, ascii = true, managed = table.concat(managed, " ") }
end

---@param ctx neap.Context
local function check_quorums(ctx)
  local config = chosen(ctx, "broker")
  for index, key in ipairs(QUORUMS) do
    local field, above = ("spec.broker.config[%q]"):format(key), QUORUMS[index - 1]
    if not tostring(config[key]):find("^[1-9]%d?%d?$") then
      ctx:refuse(field .. ": must be an integer from 1 to 999")
    elseif above and tonumber(config[key]) > tonumber(config[above]) then
      ctx:refuse(("%s: %s is more than %s, which is %s"):format(field, config[key], above, config[above]))
    end
  end
end

---@param ctx neap.Context
function settings.check(ctx)
  for tier in pairs(fixed) do
    common.check(ctx, rules(ctx, tier), ctx.spec[tier].config, ("spec.%s.config"):format(tier))
  end
  check_quorums(ctx)
end

return settings
