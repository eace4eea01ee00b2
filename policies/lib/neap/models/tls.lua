-- Adds certificates to a model: Secrets reach Pods late, a Pod serves what it last loaded, and a run fails when
-- a certificate that is served has expired or a peer does not trust it.
local format = require("neap.pki.format")
local x509 = require("neap.pki.x509")

---@class neap.models.TlsOptions
---@field reloads? fun(request: table): any Whether a request makes the Pod read its files; else it does so by itself.
---@field restarts? fun(pod: neap.Object, secret: string): any As for `pki.component`.
---@field shows? fun(request: table): any Whether a command asks what it serves; by default those of `pki.handshake`.

local DELIVERY = 5 -- seconds

---@param secret neap.Object
---@return table
local function files_of(secret)
  local files = { certificate = format.value(secret, "tls.crt"), trust = format.value(secret, "ca.crt") }
  for _, root in ipairs(format.split(files.trust)) do
    local facts = x509.read(files.certificate, format.value(secret, "tls.key"), root)
    if facts then
      files.issuer, files.expires = root, facts.not_after
    end
  end
  return files
end

---@param tls table
---@param now number
---@param by_itself boolean
---@return number? wake
local function deliver(tls, now, by_itself)
  local wake
  for _, pod in pairs(tls.pods) do
    local stored = tls.secrets[pod.secret]
    local stale = stored
      and pod.files
      and pod.files.certificate .. pod.files.trust ~= stored.certificate .. stored.trust
    pod.due = stale and (pod.due or now + DELIVERY) or nil
    if pod.due and pod.due > now + 0.001 then
      wake = math.min(wake or math.huge, pod.due - now)
    elseif stored then
      pod.files, pod.due = stored, nil
    end
    pod.loaded = (by_itself and not pod.restarts or not pod.loaded) and pod.files or pod.loaded
  end
  return wake
end

---@param tls table
---@return string?
local function broken(tls)
  for name, pod in pairs(tls.pods) do
    local served = pod.loaded and pod.loaded.issuer and pod.loaded
    if served and pod.expired then
      return ("%s serves a certificate that has expired"):format(name)
    end
    for peer, other in pairs(served and tls.pods or {}) do
      if other.loaded and other.loaded.issuer and not other.loaded.trust:find(served.issuer, 1, true) then
        return ("%s does not trust the certificate that %s serves"):format(peer, name)
      end
    end
  end
  return nil
end

---@param model neap.Model
---@param name string
---@param before fun(state: table, ...: any)
local function precede(model, name, before)
  local own = model[name]
  model[name] = function(state, ...)
    before(state, ...)
    if own then
      return own(state, ...)
    end
  end
end

---A Pod's first certificate is kept under its name, and any other under `NAME (SECRET)`.
---@param model neap.Model
---@param options neap.models.TlsOptions
local function add_life(model, options)
  precede(model, "changed", function(state, object, deleted)
    if object.kind == "Secret" and (object.metadata.labels or {})[format.ROLE] == "certificate" then
      state.tls = state.tls or { secrets = {}, pods = {} }
      state.tls.secrets[object.metadata.name] = not deleted and files_of(object) or nil
    end
  end)
  precede(model, "started", function(state, pod)
    local key
    for _, volume in ipairs(pod.object.spec.volumes or {}) do
      local secret = volume.secret and volume.secret.secretName
      if secret and secret:find("%-tls$") then
        local restarts = options.restarts and options.restarts(pod.object, secret) and true or nil
        key = key and ("%s (%s)"):format(pod.name, secret) or pod.name
        state.tls = state.tls or { secrets = {}, pods = {} }
        state.tls.pods[key] = { secret = secret, restarts = restarts }
      end
    end
  end)
  precede(model, "stopped", function(state, name)
    for key in pairs(state.tls and state.tls.pods or {}) do
      if key:match("^%S+") == name then
        state.tls.pods[key] = nil
      end
    end
  end)
end

---@param model neap.Model
---@param options neap.models.TlsOptions
local function add_requests(model, options)
  local exec, http = model.exec, model.http
  local shows = options.shows or function(request)
    return request.command[4] == "handshake"
  end
  ---@param state table
  ---@param request table
  ---@return boolean?
  local function reloaded(state, request)
    local pod = state.tls and state.tls.pods[request.pod]
    if pod and options.reloads and options.reloads(request) then
      pod.loaded = pod.files
      return true
    end
  end
  function model.exec(state, request)
    local pod = state.tls and state.tls.pods[request.pod] or {}
    local reads = request.command[1] == "cat" and request.command[2]:find("/tls.crt$")
    if pod.secret and not pod.files and (reads or shows(request)) then
      return 1, "", "its Secret has yet to be issued"
    elseif pod.files and reads then
      return 0, pod.files.certificate .. pod.files.trust
    elseif pod.loaded and shows(request) then
      return 0, pod.loaded.certificate
    elseif reloaded(state, request) then
      return 0, ""
    elseif exec then
      return exec(state, request)
    end
    return 127, "", "no such command"
  end
  function model.http(state, request)
    if reloaded(state, request) then
      return 200, ""
    elseif http then
      return http(state, request)
    end
  end
end

---@param model neap.Model It is changed in place.
---@param options? neap.models.TlsOptions
---@return neap.Model
return function(model, options)
  local step, check, chosen = model.step, model.check, options or {}
  add_life(model, chosen)
  add_requests(model, chosen)
  function model.step(state, now, epoch)
    local view = step and step(state, now, epoch) or {}
    local wake = state.tls and deliver(state.tls, now, not chosen.reloads)
    for _, pod in pairs(state.tls and epoch and state.tls.pods or {}) do
      pod.expired = pod.loaded and (pod.loaded.expires or math.huge) < epoch or nil
    end
    view.wake = wake and math.min(wake, view.wake or math.huge) or view.wake
    return view
  end
  function model.check(state, settled)
    return state.tls and broken(state.tls) or check and check(state, settled) or nil
  end
  return model
end
