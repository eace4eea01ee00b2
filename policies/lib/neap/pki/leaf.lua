-- The Secret of one member or client: kept while it is good, and otherwise issued anew, with a new key.
local format = require("neap.pki.format")
local neap = require("neap")
local signer = require("neap.pki.signer")

-- How many more this pass may issue. All of a large set's fall due together, and would overrun its limit of time.
-- Writing these starts the next pass.
local allowance = 25

---Until everyone trusts the new CA, certificates come from where the others came from.
---@param ctx neap.Context
---@param state neap.pki.State
---@return neap.pki.Signer?
local function signer_now(ctx, state)
  if state.target and state.phase ~= "trust" then
    return state.target
  end
  for _, other in pairs(state.leaves) do
    if other.facts and other.signer then
      if #other.signer < 8 then
        return (signer.own(ctx, other.signer))
      end
      return neap.merge(other.facts, { id = other.signer, certificate = other.certificate }) --[[@as neap.pki.Signer]]
    end
  end
  return nil
end

---@param ctx neap.Context
---@param live neap.pki.Leaf
---@param from neap.pki.Signer
---@param subject string
---@param lifetime integer
---@return boolean
local function is_good(ctx, live, from, subject, lifetime)
  if not live.facts or live.signer ~= from.id then
    return false
  elseif not from.is_own then
    return live.certificate == from.certificate
  end
  local can_last_longer = live.facts.not_after < from.not_after
  return live.subject == subject and not (can_last_longer and ctx:reached(signer.due(live.facts, lifetime)))
end

---@param ctx neap.Context
---@param state neap.pki.State
---@param name string Of the Secret.
---@param subject { common_name: string, names: string[] }
---@param options neap.pki.Subject
---@return neap.Object? secret Nil while nothing can sign it, or until its turn.
return function(ctx, state, name, subject, options)
  local live, from = state.leaves[name], signer_now(ctx, state)
  local lifetime = options.lasting and from and from.not_after - from.not_before or state.settings.lifetime
  local names = neap.hash(subject):sub(1, 12)
  local wanted = live --[[@as table?]]
  if from and not (live and is_good(ctx, live, from, names, lifetime)) and allowance > 0 then
    allowance = allowance - 1
    local certificate, key = signer.issue(ctx, from, subject, lifetime)
    wanted = { signer = from.id, subject = names, certificate = certificate, key = key }
  end
  if not wanted then
    return nil
  end
  local trust = state.trust
  local differs = live and (wanted.certificate ~= live.certificate or trust ~= live.trust)
  return format.secret(name, "certificate", {
    [format.SIGNER] = wanted.signer,
    [format.SUBJECT] = wanted.subject,
    [format.CHANGED] = differs and neap.timestamp(ctx:now()) or live and live.changed,
  }, {
    ["tls.crt"] = wanted.certificate,
    ["tls.key"] = wanted.key,
    ["tls-combined.pem"] = options.combined and wanted.key .. wanted.certificate or nil,
    ["ca.crt"] = trust,
  })
end
