-- The names and ports by which the tiers find each other.
local names = {
  BOOKIE_PORT = 3181,
  BOOKIE_HTTP_PORT = 8000,
  PULSAR_PORT = 6650,
  WEB_PORT = 8080,
  PULSAR_TLS_PORT = 6651,
  WEB_TLS_PORT = 8443,
  TLS = "/etc/tls",
  TOKENS = "/etc/tokens",
  CONFIGURATION = "/tmp/server.conf",
  JOURNAL = "/pulsar/data/bookkeeper/journal",
  LEDGERS = "/pulsar/data/bookkeeper/ledgers",
  ENSEMBLE_SIZE = "pulsar.neap.dev/ensemble-size",
  DEPARTING = "pulsar.neap.dev/departing",
  TASK = "pulsar.neap.dev/task",
}

---The file that makes a bookie start read-only. It is on a claim, so it lasts as long as the bookie does.
names.LEAVING = names.JOURNAL .. "/leaving"

---A tier's field in the spec.
---@alias pulsar.Tier "zookeeper"|"bookie"|"autoRecovery"|"broker"|"proxy"

---In the order of starting.
---@type pulsar.Tier[]
names.TIERS = { "zookeeper", "bookie", "autoRecovery", "broker", "proxy" }

---The name of a tier's member set, and of the Service for its clients.
---@param ctx neap.Context
---@param tier pulsar.Tier
---@return string
function names.set(ctx, tier)
  return ("%s-%s"):format(ctx.name, tier:lower())
end

---@param set string
---@return string
function names.headless(set)
  return set .. "-headless"
end

---Without the namespace: a bookie's name is stored with its ledgers, and must hold in a copy restored elsewhere.
---@param set neap.Set
---@param m neap.Member
---@return string
function names.host(set, m)
  return ("%s.%s"):format(m.name, names.headless(set.name))
end

---A name that resolves from other namespaces too.
---@param ctx neap.Context
---@param host string
---@return string
function names.qualified(ctx, host)
  return ("%s.%s.svc"):format(host, ctx.namespace)
end

---@param ctx neap.Context
---@param tier "broker"|"proxy"
---@param secure? boolean
---@return string service_url
---@return string web_service_url
function names.urls(ctx, tier, secure)
  local host = names.qualified(ctx, names.set(ctx, tier))
  if secure then
    return ("pulsar+ssl://%s:%d"):format(host, names.PULSAR_TLS_PORT),
      ("https://%s:%d"):format(host, names.WEB_TLS_PORT)
  end
  return ("pulsar://%s:%d"):format(host, names.PULSAR_PORT), ("http://%s:%d"):format(host, names.WEB_PORT)
end

---Pulsar's own processes read their certificates once, at least as clients.
---@param pod neap.Object
---@return boolean
function names.reads_certificate_once(pod)
  return pod.spec.containers[1].name ~= "zookeeper"
end

return names
