-- What TLS and tokens add to each tier's configuration file.
local neap = require("neap")
local names = require("names")
local rollout = require("neap.pki.rollout")
local stages = require("security.stages")

local settings = { BROKER_ROLE = "neap.broker", PROXY_ROLE = "neap.proxy", ANONYMOUS = "anonymous" }

local CERTIFICATE, KEY, CA = names.TLS .. "/tls.crt", names.TLS .. "/tls.key", names.TLS .. "/ca.crt"

-- What is the policy's once the spec has a field.
settings.MANAGED_WITH = {
  tls = [[tlsProviderFactoryClass tlsKeyStore* tlsTrustStore* tlsCertificatePath tlsClientAuthentication clientKeyStore*
    clientTrustStore* brokerServicePortTls servicePortTls webServicePortTls tlsCertificateFilePath tlsKeyFilePath
    tlsTrustCertsFilePath tlsEnabled* brokerClientTls* brokerClientTrustCertsFilePath bookkeeperTLS*
    brokerServiceURLTLS brokerWebServiceURLTLS proxyZeroCopyModeEnabled]],
  roles = [[authenticationEnabled authenticationProviders authorizationEnabled anonymousUserRole tokenSecretKey
    tokenPublicKey brokerClientAuthentication* superUserRoles proxyRoles authenticateOriginalAuthData]],
}

-- A bookie that has these takes TLS when a client asks for it. A client that has them asks.
local BOOKKEEPER = {
  tlsProviderFactoryClass = "org.apache.bookkeeper.tls.TLSContextFactory",
  tlsClientAuthentication = "true",
  tlsHostnameVerificationEnabled = "true",
  tlsCertificatePath = CERTIFICATE,
  tlsKeyStore = KEY,
  tlsKeyStoreType = "PEM",
  tlsTrustStore = CA,
  tlsTrustStoreType = "PEM",
}

local SERVER = {
  webServicePortTls = names.WEB_TLS_PORT,
  tlsCertificateFilePath = CERTIFICATE,
  tlsKeyFilePath = KEY,
  tlsTrustCertsFilePath = CA,
}

local TO_BROKERS = { brokerClientTrustCertsFilePath = CA, tlsHostnameVerificationEnabled = "true" }

local BROKER_AS_CLIENT = {
  brokerClientTlsEnabled = "true",
  bookkeeperTLSClientAuthentication = "true",
  bookkeeperTLSCertificateFilePath = CERTIFICATE,
  bookkeeperTLSKeyFilePath = KEY,
  bookkeeperTLSTrustCertsFilePath = CA,
}

---@param ctx neap.Context
---@param tier "broker"|"proxy"
---@param now pulsar.Stages
---@return neap.Settings
local function server_tls(ctx, tier, now)
  local port = tier == "broker" and "brokerServicePort" or "servicePort"
  -- Without copies, the proxy would splice a plain client's bytes into its TLS connection to the broker.
  local proxy = { tlsEnabledWithBroker = "true", proxyZeroCopyModeEnabled = "false" }
  proxy.brokerServiceURLTLS, proxy.brokerWebServiceURLTLS = names.urls(ctx, "broker", true)
  return neap.merge(
    SERVER,
    { [port .. "Tls"] = names.PULSAR_TLS_PORT },
    now.tls >= rollout.USE and neap.merge(TO_BROKERS, tier == "broker" and BROKER_AS_CLIENT or proxy) or nil,
    not now.plaintext and { [port] = "", webServicePort = "" } or nil
  )
end

---A proxy only authenticates. It tells the broker whom it acts for, and the broker authorizes both.
---@param ctx neap.Context
---@param tier "broker"|"proxy"
---@param now pulsar.Stages
---@return neap.Settings
local function tokens(ctx, tier, now)
  local superusers, anonymous =
    { settings.BROKER_ROLE, settings.PROXY_ROLE }, now.tokens == stages.AUTHENTICATING
  for _, role in ipairs(ctx.spec.roles or {}) do
    superusers[#superusers + 1] = role.superuser and role.name or nil
    anonymous = anonymous or role.name == settings.ANONYMOUS
  end
  table.sort(superusers)
  local is_broker = tier == "broker" or nil
  return {
    authenticationEnabled = "true",
    authenticationProviders = "org.apache.pulsar.broker.authentication.AuthenticationProviderToken",
    tokenSecretKey = ("file://%s/key"):format(names.TOKENS),
    anonymousUserRole = anonymous and settings.ANONYMOUS or nil,
    authenticateMetricsEndpoint = tostring(not ctx.spec.monitoring),
    brokerClientAuthenticationPlugin = "org.apache.pulsar.client.impl.auth.AuthenticationToken",
    brokerClientAuthenticationParameters = ("file://%s/%s"):format(names.TOKENS, tier),
    authorizationEnabled = is_broker and tostring(now.tokens == stages.AUTHORIZING),
    superUserRoles = is_broker and table.concat(superusers, ","),
    proxyRoles = is_broker and settings.PROXY_ROLE,
  }
end

---@param ctx neap.Context
---@param tier pulsar.Tier
---@param is_server boolean False for a tool that has a bookie's settings.
---@return neap.Settings?
function settings.of(ctx, tier, is_server)
  local now = stages.now(ctx)
  if now.tls == 0 then
    return nil
  elseif tier == "broker" or tier == "proxy" then
    ---@cast tier "broker"|"proxy"
    return neap.merge(server_tls(ctx, tier, now), now.tokens > 0 and tokens(ctx, tier, now) or nil)
  end
  return (now.tls >= rollout.USE or tier == "bookie" and is_server) and BOOKKEEPER or nil
end

return settings
