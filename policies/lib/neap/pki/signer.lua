-- Where certificates come from: a CA of neap's, or a Secret that someone else keeps.
-- Each CA has a Secret of its own, which is only ever created. So no late or repeated write can replace a key,
-- and a CA signs nothing until it has been read back.
local format = require("neap.pki.format")
local neap = require("neap")
local x509 = require("neap.pki.x509")

local signer = {}

---@class neap.pki.Signer
---@field id string
---@field roots string The certificates that a peer must trust.
---@field certificate string A CA's own, or the one for every member.
---@field key string
---@field not_before integer
---@field not_after integer
---@field common_name string
---@field is_own? boolean

---@class neap.pki.Trouble
---@field reason string
---@field message string

local BACKDATE = 300 -- for clocks that are behind

---@param facts { not_before: integer, not_after: integer }
---@param lifetime integer What the spec asks for now.
---@return integer time When a third of its life is left.
function signer.due(facts, lifetime)
  local issued = facts.not_before + BACKDATE
  return issued + math.min(facts.not_after - issued, lifetime) * 2 // 3
end

---@param ctx neap.Context
---@param number integer|string
---@return string
function signer.secret_name(ctx, number)
  return ("%s-ca-%s"):format(ctx.name, number)
end

---@param ctx neap.Context
---@param number integer
---@param lifetime integer
---@return neap.Object
function signer.found(ctx, number, lifetime)
  local key = x509.key(ctx:random(64))
  local certificate = x509.issue({
    key = key,
    common_name = ("%s CA %d"):format(ctx.name:sub(1, 50), number),
    not_before = ctx:now() - BACKDATE,
    not_after = ctx:now() + lifetime,
  })
  local values = { ["tls.crt"] = certificate, ["tls.key"] = key }
  local secret = format.secret(
    signer.secret_name(ctx, number),
    "authority",
    { [format.SIGNER] = tostring(number) },
    values
  )
  secret.neap.update = "manual"
  return secret
end

---The Secret as it is, so that it is not pruned. One that was restored by hand is taken over.
---@param live neap.Object
---@param number string
---@return neap.Object
function signer.keep(live, number)
  local secret = format.secret(live.metadata.name, "authority", { [format.SIGNER] = number }, {})
  secret.type, secret.data, secret.stringData = live.type, live.data, nil
  secret.neap.update, secret.neap.adopt = "manual", true
  return secret
end

---@param ctx neap.Context
---@param number string
---@return neap.pki.Signer? signer
---@return neap.pki.Trouble? trouble Nil with no signer means that it could not be read just now.
---@return neap.Object? live
function signer.own(ctx, number)
  local name = signer.secret_name(ctx, number)
  local live, failure = ctx:get(format.SECRET, name), nil
  if not live then
    live, failure = ctx:fetch(format.SECRET, name)
  end
  if not live then
    return nil, not failure and { reason = "CALost", message = ("the Secret %s is gone"):format(name) } or nil
  end
  local certificate, key = format.value(live, "tls.crt"), format.value(live, "tls.key")
  local facts, fault = x509.read(certificate, key)
  if not (facts and facts.is_ca) then
    local message = ("the Secret %s is no CA: %s"):format(
      name,
      fault or "its certificate may not sign others"
    )
    return nil, { reason = "CAMalformed", message = message }, live
  end
  local found =
    { id = number, is_own = true, roots = format.bundle({ certificate }), certificate = certificate }
  local own = neap.merge(facts, found) --[[@as neap.pki.Signer]]
  return own, nil, live
end

---@param ctx neap.Context
---@param name string
---@return neap.pki.Signer?
---@return neap.pki.Trouble?
function signer.given(ctx, name)
  local live, failure = ctx:fetch(format.SECRET, name)
  local certificate, roots = format.value(live, "tls.crt"), format.bundle({ format.value(live, "ca.crt") })
  local facts, fault = x509.read(certificate, format.value(live, "tls.key"), roots)
  if facts then
    local found = { id = neap.hash(roots):sub(1, 16), roots = roots, certificate = certificate }
    local given = neap.merge(facts, found) --[[@as neap.pki.Signer]]
    return given, nil
  end
  local message = live and ("the Secret %s needs tls.crt, tls.key and ca.crt: %s"):format(name, fault)
    or ("there is no Secret %s"):format(name)
  return nil, not failure and { reason = "SecretUnusable", message = message } or nil
end

---@param ctx neap.Context
---@param from neap.pki.Signer
---@param subject { common_name: string, names: string[] }
---@param lifetime integer
---@return string certificate
---@return string key
function signer.issue(ctx, from, subject, lifetime)
  if not from.is_own then
    return from.certificate, from.key
  end
  local key = x509.key(ctx:random(64))
  local certificate = x509.issue({
    key = key,
    common_name = subject.common_name,
    names = subject.names,
    not_before = ctx:now() - BACKDATE,
    not_after = math.min(ctx:now() + lifetime, from.not_after),
    issuer = from.certificate,
    issuer_key = from.key,
  })
  return certificate, key
end

return signer
