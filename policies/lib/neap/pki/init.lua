-- Certificates for a parent's members, from a CA of its own or from the user's Secret. The manual is
-- docs/certificates.md.
local format = require("neap.pki.format")
local leaf = require("neap.pki.leaf")
local neap = require("neap")
local phase = require("neap.pki.phase")
local reload = require("neap.pki.reload")
local report = require("neap.pki.report")
local rollout = require("neap.pki.rollout")
local schema = require("neap.pki.schema")
local signer = require("neap.pki.signer")

local pki = { schema = schema.field }

---A command for the container that mounts the files; or a function that gives one, or a whole probe or action.
---@alias neap.pki.Request string[]|fun(ctx: neap.Context, pod: neap.Object, folder: string): table?

---@class neap.pki.Options
---@field served neap.pki.Request Prints the certificate that the Pod serves, as PEM text.
---@field restarts? fun(pod: neap.Object, secret: string): any Whether the Pod reads that Secret only when it starts.
---@field reload? neap.pki.Request Has it read its files again. Leave it out if it does so by itself.
---@field pods? fun(ctx: neap.Context): neap.Object[] Those that may mount a certificate; the parent's own by default.

---@type neap.pki.Options?
local chosen

---@type neap.pki.State?
local state_of_pass

---@param ctx neap.Context
---@return neap.pki.State
local function state_of(ctx)
  local options = chosen or error("the policy has no pki.component", 3)
  state_of_pass = state_of_pass or phase.read(ctx, schema.read(ctx, assert(rollout.spec(ctx))), options)
  return state_of_pass
end

---A CA that is lost is replaced only when the spec asks for a higher number.
---@param ctx neap.Context
---@param state neap.pki.State
---@return integer? number That of a CA to make now.
local function next_authority(ctx, state)
  local settings, target = state.settings, state.target
  if settings.secret_name then
    return nil
  elseif settings.ca_generation > state.newest then
    return settings.ca_generation
  elseif not target then
    return nil
  end
  local due = state.phase and target.not_after or signer.due(target, settings.ca_lifetime)
  return ctx:reached(due) and state.newest + 1 or nil
end

---@param ctx neap.Context
---@param state neap.pki.State
---@return neap.Object[]
local function secrets(ctx, state)
  local list, number = {}, next_authority(ctx, state)
  for id, live in pairs(state.authorities) do
    local trusted = state.trust:find(format.bundle({ format.value(live, "tls.crt") }), 1, true)
    local retired = state.target and not state.phase and state.target.id ~= id
    list[#list + 1] = (trusted and not retired or not state.target) and signer.keep(live, id) or nil
  end
  if number then
    state.trouble = nil
    table.insert(list, signer.found(ctx, number, state.settings.ca_lifetime))
  end
  if state.trust ~= "" then
    local changed = { [format.CHANGED] = neap.timestamp(state.since) }
    table.insert(list, format.secret(ctx.name .. "-ca", "trust", changed, { ["ca.crt"] = state.trust }))
  end
  return list
end

---The component that keeps the CA and has Pods reload. Put no member set `after` it.
---@param options neap.pki.Options
---@return neap.Component
function pki.component(options)
  assert(options.served, "pki.component needs `served`")
  chosen = options
  return {
    owns = { format.SECRET },
    rbac = {
      { apiGroups = { "" }, resources = { "pods" }, verbs = { "patch" } },
      { apiGroups = { "" }, resources = { "pods/exec" }, verbs = { "get", "create" } },
    },
    hooks = options,
    desired = function(ctx)
      if not rollout.spec(ctx) then
        ctx.memory.pki = nil
        return {}
      end
      local state = state_of(ctx)
      if state.settings.secret_name or not state.target then -- what is fetched starts no pass
        ctx:requeue(state.target and 60 or 10)
      end
      if state.settings.secret_name and state.trouble and state.trust == "" then
        ctx:refuse("spec.tls.secretName: " .. state.trouble.message) -- no member could start with it
      end
      local own = next(state.authorities) or not state.settings.secret_name
      ctx.memory.pki = own and state.newest > 0 and state.newest or nil
      local list = secrets(ctx, state)
      report(ctx, state, reload(ctx, state, options))
      return list
    end,
  }
end

---@class neap.pki.Subject
---@field names? string[]
---@field common_name? string The Secret's name without `-tls`, by default.
---@field combined? boolean The Secret also has `tls-combined.pem`: the key and the certificate, as Java wants them.
---@field lasting? boolean It is valid for as long as the CA, and so is never renewed. It lacks `tls.names`.

---The Secret `NAME-tls`, with `tls.crt`, `tls.key` and `ca.crt`. Return it from any component.
---@param ctx neap.Context
---@param name string
---@param subject? neap.pki.Subject
---@return neap.Object? secret Nil without `spec.tls`, and until it has first been issued.
function pki.certificate(ctx, name, subject)
  if not rollout.spec(ctx) then
    return nil
  end
  local state, given = state_of(ctx), subject or {}
  local names = table.move(given.names or {}, 1, #(given.names or {}), 1, neap.array())
  if names[1] and not given.lasting then
    table.move(state.settings.names, 1, #state.settings.names, #names + 1, names)
  end
  return leaf(
    ctx,
    state,
    name .. "-tls",
    { common_name = given.common_name or name:sub(1, 64), names = names },
    given
  )
end

---The common name of the certificate that `spec.tls.secretName` gives to all members.
---@param ctx neap.Context
---@return string?
function pki.given_name(ctx)
  local target = (ctx.spec.tls or {}).secretName and state_of(ctx).target
  return target and target.common_name
end

---Gives a member its certificate, as files in `folder` of its first container. Without `spec.tls` it does nothing.
---@param ctx neap.Context
---@param m neap.Member
---@param blueprint neap.Blueprint
---@param options neap.pki.Subject|{ folder: string }
---@return neap.Blueprint
function pki.mount(ctx, m, blueprint, options)
  if not rollout.spec(ctx) then
    return blueprint
  end
  blueprint.early = blueprint.early or {}
  blueprint.early[#blueprint.early + 1] = pki.certificate(ctx, m.name, options)
  if blueprint.pod then
    local mount = { name = "tls", mountPath = options.folder, readOnly = true }
    local volume =
      { name = "tls", secret = { secretName = m.name .. "-tls", defaultMode = tonumber("640", 8) } }
    local container = { name = blueprint.pod.spec.containers[1].name, volumeMounts = { mount } }
    blueprint.pod = neap.merge(blueprint.pod, { spec = { containers = { container }, volumes = { volume } } })
  end
  return blueprint
end

---The names by which Services are reached. Give a member's own as `MEMBER.SERVICE`.
---@param ctx neap.Context
---@param services string[]
---@return string[]
function pki.names(ctx, services)
  local names, domain = {}, ctx.params.clusterDomain or "cluster.local"
  for _, service in ipairs(services) do
    local short = service .. "." .. ctx.namespace
    table.move({ service, short, short .. ".svc", short .. ".svc." .. domain }, 1, 4, #names + 1, names)
  end
  return names
end

---A `served` for images that have `openssl`. It shows the Pod's own certificate, for ports that ask for one.
---@param port integer
---@param starttls? string A protocol that `openssl s_client -starttls` knows, such as "postgres".
---@return neap.pki.Request
function pki.handshake(port, starttls)
  local script = 'exec openssl s_client -connect "127.0.0.1:$1" -cert "$2/tls.crt" -key "$2/tls.key" '
    .. '${3:+-starttls "$3"} </dev/null'
  return function(_, _, folder)
    return { "sh", "-c", script, "handshake", tostring(port), folder, starttls }
  end
end

return pki
