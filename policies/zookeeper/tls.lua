-- TLS for peers and clients. Both use their usual ports, which take TLS and plaintext side by side, so the membership
-- and the connect string never change.
local neap = require("neap")
local common = require("neap.settings")
local names = require("names")
local pki = require("neap.pki")
local rollout = require("neap.pki.rollout")

local tls = { FOLDER = "/etc/tls" }

---@class zookeeper.Tls
---@field stage integer Of `neap.pki.rollout`.
---@field plaintext boolean Whether clients may do without a certificate.

local KEY_STORE, TRUST_STORE = "/tmp/tls/key.pem", "/tmp/tls/trust.pem"

---@type neap.SettingRules
local RULES = {
  managed = [[serverCnxnFactory secureClientPort* client.portUnification client.certReload portUnification sslQuorum*
    ssl.keyStore.* ssl.trustStore.* ssl.quorum.keyStore.* ssl.quorum.trustStore.* ssl.clientAuth ssl.quorum.clientAuth
    ssl.authProvider enforce.auth.*]],
}

---@param ctx neap.Context
---@param config neap.Settings?
---@param field string
function tls.check(ctx, config, field)
  common.check(ctx, RULES, ctx.spec.tls and config, field)
end

---A peer's name would be checked through reverse DNS, which Pods cannot rely on. The CA is the ensemble's own.
---@param wanted zookeeper.Tls
---@return neap.Settings
function tls.settings(wanted)
  local settings = {
    serverCnxnFactory = "org.apache.zookeeper.server.NettyServerCnxnFactory",
    ["client.portUnification"] = "true",
    ["client.certReload"] = "true",
    portUnification = tostring(wanted.stage < rollout.ONLY),
    sslQuorum = tostring(wanted.stage >= rollout.USE),
    sslQuorumReloadCertFiles = "true",
    ["enforce.auth.enabled"] = tostring(not wanted.plaintext),
    ["enforce.auth.schemes"] = "x509",
    ["authProvider.x509"] = "org.apache.zookeeper.server.auth.X509AuthenticationProvider",
  }
  for _, prefix in ipairs({ "ssl.", "ssl.quorum." }) do
    settings[prefix .. "keyStore.location"], settings[prefix .. "keyStore.type"] = KEY_STORE, "PEM"
    settings[prefix .. "trustStore.location"], settings[prefix .. "trustStore.type"] = TRUST_STORE, "PEM"
    settings[prefix .. "hostnameVerification"] = "false"
  end
  return settings
end

---The options of a JVM that connects with the certificate that is mounted in `tls.FOLDER`.
---@return string[]
function tls.client_options()
  return {
    "-Dzookeeper.client.secure=true",
    "-Dzookeeper.clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty",
    ("-Dzookeeper.ssl.keyStore.location=%s/tls-combined.pem"):format(tls.FOLDER),
    "-Dzookeeper.ssl.keyStore.type=PEM",
    ("-Dzookeeper.ssl.trustStore.location=%s/ca.crt"):format(tls.FOLDER),
    "-Dzookeeper.ssl.trustStore.type=PEM",
  }
end

-- ZooKeeper watches the names of its stores, and the kubelet changes a mounted Secret under another name.
local COPY = ([[
mkdir -p /tmp/tls &&
  cp /etc/tls/ca.crt /tmp/tls/new && mv /tmp/tls/new %s &&
  cp /etc/tls/tls-combined.pem /tmp/tls/new && mv /tmp/tls/new %s
]]):format(TRUST_STORE, KEY_STORE)

local NEEDS_OPENSSL = [[
hash openssl || { echo "neap: TLS needs openssl in the image" >/dev/termination-log; exit 1; }
]]

---@param files table<string, string> Those of a member without TLS.
---@return table<string, string>
function tls.scripts(files)
  local options = table.concat(tls.client_options(), " ") .. " -Dzookeeper.ssl.hostnameVerification=false"
  return neap.merge(files, {
    ["start.sh"] = NEEDS_OPENSSL .. COPY .. files["start.sh"],
    ["reconfigure.sh"] = ("export JDK_JAVA_OPTIONS='%s'\n%s"):format(options, files["reconfigure.sh"]),
  })
end

---@param set neap.Set
---@param m neap.Member
---@param blueprint neap.Blueprint
---@return neap.Blueprint
function tls.mount(set, m, blueprint)
  local own = pki.names(set.ctx, { set.name, names.peers(set), names.host(set, m) })
  return pki.mount(set.ctx, m, blueprint, { folder = tls.FOLDER, names = own, combined = true })
end

---For `pki.component`.
tls.served, tls.reload = pki.handshake(names.CLIENT_PORT), { "bash", "-c", COPY, "reload" }

return tls
