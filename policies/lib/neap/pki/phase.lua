-- Which CA signs and which are trusted. A change of CA has three phases: trust, use and retire.
-- The phase follows from the Secrets and from what the Pods were seen to serve, so a change resumes anywhere.
local format = require("neap.pki.format")
local neap = require("neap")
local signer = require("neap.pki.signer")
local x509 = require("neap.pki.x509")

local phase = {}

---A certificate's Secret, as it is.
---@class neap.pki.Leaf
---@field name string
---@field certificate string
---@field key string
---@field trust string
---@field signer? string
---@field subject? string
---@field changed? string
---@field stamp string Of its contents.
---@field facts? neap.pki.Facts Nil if it is malformed.
---@field mounted? boolean

---A running Pod that mounts a certificate.
---@class neap.pki.Holder
---@field pod neap.Object
---@field container string
---@field folder string
---@field leaf neap.pki.Leaf
---@field current boolean It was seen to serve the Secret as it is.
---@field expires? integer Of the certificate that it was last seen to serve.
---@field restarts? boolean It reads that Secret only when it starts.
---@field outdated? boolean A Secret that it reads only when it starts has changed since.

---@class neap.pki.State
---@field settings neap.pki.Settings
---@field leaves table<string, neap.pki.Leaf>
---@field holders neap.pki.Holder[]
---@field authorities table<string, neap.Object> The Secrets of neap's CAs, by number.
---@field newest integer The highest number that a CA has had.
---@field target? neap.pki.Signer The one that is wanted.
---@field trouble? neap.pki.Trouble Why there is no target.
---@field trust string The CAs that everyone is to trust.
---@field since integer When they last changed.
---@field phase? "trust"|"use"|"retire" Nil at rest.
---@field notice_until? integer While the phase waits only for clients.

---@param secret neap.Object
---@return neap.pki.Leaf
local function read_leaf(secret)
  local leaf = {
    name = secret.metadata.name,
    certificate = format.value(secret, "tls.crt"),
    key = format.value(secret, "tls.key"),
    trust = format.value(secret, "ca.crt"),
    signer = format.annotation(secret, format.SIGNER),
    subject = format.annotation(secret, format.SUBJECT),
    changed = format.annotation(secret, format.CHANGED),
    stamp = neap.hash(secret.data or {}):sub(1, 12),
  }
  leaf.facts = x509.read(leaf.certificate, leaf.key, leaf.trust)
  return leaf
end

---@param pod neap.Object
---@param volume string
---@return string? container One that mounts the volume, and runs.
---@return string? folder
local function running_mount(pod, volume)
  local running = {}
  for _, status in ipairs((pod.status or {}).containerStatuses or {}) do
    running[status.name] = (status.state or {}).running
  end
  for _, container in ipairs(pod.spec.containers) do
    for _, mount in ipairs(container.volumeMounts or {}) do
      if mount.name == volume then
        return running[container.name] and container.name, mount.mountPath
      end
    end
  end
  return nil
end

---@param pod neap.Object
---@param leaf neap.pki.Leaf
---@return boolean
function phase.began_with(pod, leaf)
  local changed = neap.time(leaf.changed or "")
  return not changed or neap.time(pod.metadata.creationTimestamp) > changed
end

---@param pod neap.Object
---@param volume string
---@param leaf neap.pki.Leaf
---@param restarts boolean
---@return table holder Without a container if that does not run.
local function holder_of(pod, volume, leaf, restarts)
  local container, folder = running_mount(pod, volume)
  local stamp, expires = (format.annotation(pod, format.SERVES) or ""):match("^(%x+) (%d+)$")
  return {
    pod = pod,
    container = container,
    folder = folder,
    leaf = leaf,
    current = stamp == leaf.stamp,
    expires = expires and math.tointeger(tonumber(expires)),
    restarts = restarts,
    outdated = restarts and stamp ~= nil and stamp ~= leaf.stamp,
  }
end

---A Pod is asked about the first certificate that it mounts. A container that does not run will read its files when it
---starts.
---@param ctx neap.Context
---@param state neap.pki.State
---@param pod neap.Object
---@param options neap.pki.Options
local function add_holder(ctx, state, pod, options)
  local overdue = pod.metadata.deletionTimestamp
    and ctx:reached(neap.time(pod.metadata.deletionTimestamp) or 0)
  local holder
  for _, volume in ipairs(pod.spec.volumes or {}) do
    local leaf = volume.secret and state.leaves[volume.secret.secretName]
    if leaf then
      local restarts = options.restarts and options.restarts(pod, leaf.name) and true or false
      holder, leaf.mounted = holder or holder_of(pod, volume.name, leaf, restarts), true
      holder.outdated = holder.outdated or restarts and not phase.began_with(pod, leaf)
      holder.current = holder.current and not holder.outdated
    end
  end
  state.holders[#state.holders + 1] = holder and holder.container and not overdue and holder or nil
end

---@param ctx neap.Context
---@param state neap.pki.State
local function read_secrets(ctx, state)
  for _, secret in ipairs(ctx:children(format.SECRET)) do
    local role, id = (secret.metadata.labels or {})[format.ROLE], format.annotation(secret, format.SIGNER)
    local number = role and id and #id < 8 and math.tointeger(tonumber(id))
    state.newest = math.max(state.newest, number or 0)
    if role == "certificate" then
      state.leaves[secret.metadata.name] = read_leaf(secret)
    elseif role == "authority" and id and number then
      state.authorities[id] = secret
    end
  end
end

---@param ctx neap.Context
---@param state neap.pki.State
local function find_target(ctx, state)
  local name, number = state.settings.secret_name, tostring(state.newest)
  if name then
    state.target, state.trouble = signer.given(ctx, name)
  elseif state.newest > 0 then
    state.target, state.trouble, state.authorities[number] = signer.own(ctx, number)
  end
end

---@param state neap.pki.State
---@return { old?: boolean, new?: boolean, retired?: boolean, behind?: boolean, expires: number, moved: integer }
local function survey(state)
  local seen = { expires = math.huge, moved = 0 }
  for _, leaf in pairs(state.leaves) do
    local is_new = leaf.signer == state.target.id
    if leaf.facts then
      seen.old, seen.new = seen.old or not is_new, seen.new or is_new
      seen.retired = seen.retired or is_new and leaf.trust == state.target.roots
      seen.expires = is_new and seen.expires or math.min(seen.expires, leaf.facts.not_after)
      seen.moved = math.max(seen.moved, not leaf.mounted and neap.time(leaf.changed or "") or 0)
    end
  end
  for _, holder in ipairs(state.holders) do
    seen.behind = seen.behind or not holder.current or holder.leaf.trust ~= state.trust
  end
  return seen
end

---Clients that hold a certificate get the notice a second time, before the old CA goes. The notice never takes
---more than half of what the old certificates have left.
---@param ctx neap.Context
---@param state neap.pki.State
local function advance(ctx, state)
  local seen, target = survey(state), state.target --[[@as neap.pki.Signer]]
  local trusting = seen.old and not seen.new and not ctx:reached(math.floor(seen.expires))
  local notice = math.min(state.settings.notice, (seen.expires - state.since) / 2)
  local ends = math.floor(trusting and state.since + notice or seen.moved + state.settings.notice)
  if trusting then
    state.phase = (seen.behind or not ctx:reached(ends)) and "trust" or "use"
  elseif
    seen.old or state.trust ~= target.roots and not seen.retired and (seen.behind or not ctx:reached(ends))
  then
    state.phase = "use"
  elseif state.trust ~= target.roots then
    state.phase, state.trust, state.since = "retire", target.roots, ctx:now()
  end
  state.notice_until = state.phase and not seen.behind and not ctx:reached(ends) and ends or nil
end

---@param ctx neap.Context
---@param settings neap.pki.Settings
---@param options neap.pki.Options
---@return neap.pki.State
function phase.read(ctx, settings, options)
  local state = { settings = settings, leaves = {}, holders = {}, authorities = {} }
  state.newest = math.tointeger(ctx.memory.pki) or 0
  read_secrets(ctx, state)
  for _, pod in ipairs(options.pods and options.pods(ctx) or ctx:children("v1/Pod")) do
    add_holder(ctx, state, pod, options)
  end
  find_target(ctx, state)
  local trusted = { state.target and state.target.roots }
  for _, leaf in pairs(state.leaves) do
    trusted[#trusted + 1] = leaf.facts and leaf.trust
  end
  local published = ctx:get(format.SECRET, ctx.name .. "-ca")
  state.trust = format.bundle(trusted)
  state.since = format.value(published, "ca.crt") == state.trust
      and neap.time(format.annotation(published, format.CHANGED) or "")
    or ctx:now()
  if state.target then
    advance(ctx, state)
  end
  return state
end

return phase
