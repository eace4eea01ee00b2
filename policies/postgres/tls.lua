-- Who may connect, and how: certificates for clients, replication and Patroni's API, and the rules of pg_hba.conf.
local neap = require("neap")
local pki = require("neap.pki")
local shell = require("shell")

local tls = { FOLDER = "/etc/tls" }

local CERTIFICATE, KEY, CA = tls.FOLDER .. "/tls.crt", tls.FOLDER .. "/tls.key", tls.FOLDER .. "/ca.crt"

tls.schema = {
  tls = pki.schema(),
  hba = {
    type = "array",
    description = "Lines of pg_hba.conf. They come before the rule that lets every role in with its password.",
    items = { type = "string" },
  },
}

local KINDS = { host = true, hostssl = true, hostnossl = true, hostgssenc = true, hostnogssenc = true }

---@param ctx neap.Context
function tls.check(ctx)
  for index, rule in ipairs(ctx.spec.hba or {}) do
    if rule:find("%c") or rule:find("\\%s*$") then
      ctx:refuse(("spec.hba[%d]: a rule is one line"):format(index - 1))
    elseif not KINDS[rule:match("^ *(%l+) +%S+ +%S+ +%S+ +%S")] then
      local form = "must be like: hostssl DATABASE ROLE ADDRESS METHOD"
      ctx:refuse(("spec.hba[%d]: %s"):format(index - 1, form))
    end
  end
end

---The policy's own rules come first, so that no rule of the user's can end replication.
---@param ctx neap.Context
---@return string[]
function tls.hba(ctx)
  local host = ctx.spec.tls and "hostssl" or "host"
  local rules = {
    "local all all trust",
    "local replication all trust",
    host .. " replication replicator all scram-sha-256",
  }
  rules[#rules + 1] = ctx.spec.monitoring and "host postgres neap_monitor 127.0.0.1/32 scram-sha-256" or nil
  if ctx.spec.hba then
    table.insert(rules, host .. " postgres postgres all scram-sha-256") -- for pg_rewind
    table.insert(rules, host .. " all neap_pooler all scram-sha-256")
    table.move(ctx.spec.hba, 1, #ctx.spec.hba, #rules + 1, rules)
  end
  table.insert(rules, host .. " all all all scram-sha-256")
  return rules
end

---Members know each other by address, which no certificate has. So they check the CA, and not the name.
---@param ctx neap.Context
---@return table? configuration For Patroni.
function tls.configuration(ctx)
  return ctx.spec.tls
    and {
      restapi = { certfile = CERTIFICATE, keyfile = KEY },
      ctl = { certfile = CERTIFICATE, keyfile = KEY, cacert = CA, insecure = true },
      postgresql = {
        parameters = { ssl = "on", ssl_cert_file = CERTIFICATE, ssl_key_file = KEY, ssl_ca_file = CA },
      },
    }
end

---While TLS is being turned on, a replica must still follow a primary that lacks it.
---@type neap.Improvement
local VERIFY = {
  name = "verify-peers",
  apply = function(pod)
    local main = pod.spec.containers[1]
    for _, role in ipairs({ "REPLICATION", "SUPERUSER" }) do
      table.insert(main.env, { name = ("PATRONI_%s_SSLMODE"):format(role), value = "verify-ca" })
      table.insert(main.env, { name = ("PATRONI_%s_SSLROOTCERT"):format(role), value = CA })
    end
  end,
}

---@param ctx neap.Context
---@param m neap.Member
---@param set neap.Set
---@param blueprint neap.Blueprint
---@return neap.Blueprint
function tls.mount(ctx, m, set, blueprint)
  if not ctx.spec.tls then
    ctx.memory.encrypted = nil
    return blueprint
  end
  ctx.memory.encrypted = ctx.memory.encrypted
    or #set:where(function(other)
      return (other.pod or other.phase ~= "joining") and not shell.has_volume(other.pod, "tls")
    end) == 0
    or nil
  blueprint.improvements[#blueprint.improvements + 1] = ctx.memory.encrypted and VERIFY or nil
  local names = pki.names(ctx, { ctx.name .. "-rw", ctx.name .. "-ro" })
  return pki.mount(ctx, m, blueprint, { folder = tls.FOLDER, names = names })
end

---A probe sends no secret, and repair must go on when a certificate has expired. So it checks none.
---@param pod neap.Object?
---@return table?
function tls.for_probes(pod)
  return shell.has_volume(pod, "tls") and { insecure = true } or nil
end

-- Of the ports that it is given, prints a certificate that is out of date if there is one.
local SERVED = [[
wanted=$(openssl x509 -in /etc/tls/tls.crt)
for port; do
  if [ "$port" = 5432 ]; then protocol='-starttls postgres'; else protocol=; fi
  served=$(openssl s_client -connect "127.0.0.1:$port" $protocol </dev/null 2>/dev/null | openssl x509)
  [ "$served" = "$wanted" ] || break
done
echo "$served"
]]

local RELOAD = [[
for process in /proc/[0-9]*; do
  if grep -qsx -e patroni -e pgbouncer "$process/comm"; then kill -HUP "${process#/proc/}"; fi
done
[ ! -e "$PGDATA/postmaster.pid" ] || kill -HUP "$(head -n 1 "$PGDATA/postmaster.pid")"
]]

tls.component = pki.component({
  served = function(_, pod)
    local ports = { "5432", pod.spec.containers[1].name == "postgres" and "8008" or nil }
    return { exec = shell.command(pod, "handshake", SERVED, neap.array(ports)) }
  end,
  reload = { "sh", "-c", RELOAD, "reload" },
})

return tls
