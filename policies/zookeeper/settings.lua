-- The static part of zoo.cfg. The start script adds where the membership is, and a password.
local neap = require("neap")
local common = require("neap.settings")
local names = require("names")

local settings = {}

local WORDS = "4lw.commands.whitelist"

local DEFAULTS = {
  tickTime = 2000,
  initLimit = 10,
  syncLimit = 5,
  ["admin.enableServer"] = "false",
  ["autopurge.purgeInterval"] = 1,
  ["autopurge.snapRetainCount"] = 3,
  electionPortBindRetry = 0, -- for ever
  tcpKeepAlive = "true", -- a Pod on a lost node closes no connection
}

local FIXED = {
  dataDir = "/data",
  clientPort = names.CLIENT_PORT,
  reconfigEnabled = "true",
  standaloneEnabled = "false",
  quorumListenOnAllIPs = "true",
}

local COUNTS = { tickTime = true, initLimit = true, syncLimit = true }

---@type neap.SettingRules
settings.RULES = {
  managed = [[dataDir clientPort reconfigEnabled standaloneEnabled quorumListenOnAllIPs server.* group* weight*
    peerType dataLogDir dynamicConfigFile* clientPortAddress DigestAuthenticationProvider.superDigest]],
  ascii = true,
  fault = function(key, value)
    return COUNTS[key] and not value:find("^[1-9]%d*$") and "must be a positive integer" or nil
  end,
}

---Why a setting cannot be taken, if so.
---@param key string
---@param value string|integer
---@return string?
function settings.fault(key, value)
  return common.fault(settings.RULES, key, value)
end

settings.MONITORING = {
  ["metricsProvider.className"] = "org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider",
  ["metricsProvider.httpPort"] = names.METRICS_PORT,
}

---@param config table<string, string|integer>?
---@param more? neap.Settings Those of TLS and monitoring.
---@return string
function settings.render(config, more)
  local all = neap.merge(DEFAULTS, config, FIXED, more)
  all[WORDS] = "conf,mntr,ruok,srvr" .. (all[WORDS] and "," .. all[WORDS] or "")
  return common.properties(all)
end

return settings
