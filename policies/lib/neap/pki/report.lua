-- The condition `CertificatesValid`, the metrics, and `Degraded` where only a person can help.
local neap = require("neap")

local PATIENCE = 600 -- seconds for a Pod to take up its files
local PHASES = {
  trust = "everyone is to trust the new CA",
  use = "everyone is to use the new CA",
  retire = "the old CA is retired",
}

---@param state neap.pki.State
---@return integer? expires When the first certificate does, in a Secret or as served.
---@return integer life Its length.
local function first_expiry(state)
  local first, life = nil, 0
  ---@param facts neap.pki.Facts?
  ---@param expires integer?
  local function note(facts, expires)
    if facts and expires and (not first or expires < first) then
      first, life = expires, math.min(facts.not_after - facts.not_before, state.settings.lifetime)
    end
  end
  for _, leaf in pairs(state.leaves) do
    note(leaf.facts, leaf.facts and leaf.facts.not_after)
  end
  for _, holder in ipairs(state.holders) do
    note(holder.leaf.facts, holder.expires)
  end
  return first, life
end

---@param ctx neap.Context
---@param state neap.pki.State
---@param behind { holder: neap.pki.Holder, obstacle: string }[]
---@return neap.pki.Trouble?
local function find_trouble(ctx, state, behind)
  local trouble, expires, life = state.trouble, first_expiry(state)
  if trouble then
    local remedy = ("; restore it, or set spec.tls.caGeneration to %d for a new CA"):format(state.newest + 1)
    return {
      reason = trouble.reason,
      message = trouble.message .. (state.settings.secret_name and "" or remedy),
    }
  end
  for _, entry in ipairs(behind) do
    local pod = entry.holder.pod.metadata
    local since =
      math.max(neap.time(entry.holder.leaf.changed or "") or 0, neap.time(pod.creationTimestamp) or 0)
    if ctx:reached(since + PATIENCE) then
      local message = ("%s does not serve its certificate: %s"):format(pod.name, entry.obstacle)
      return { reason = "CertificateNotServed", message = message }
    end
  end
  if expires and ctx:reached(expires - life // 6) then
    local expired = ctx:reached(expires)
    local message = ("a certificate %s at %s"):format(
      expired and "expired" or "expires",
      neap.timestamp(expires)
    )
    return { reason = expired and "CertificateExpired" or "CertificateExpiring", message = message }
  end
  return nil
end

---@param state neap.pki.State
---@param expires integer
---@return string reason
---@return string message
local function progress(state, expires)
  if state.phase then
    local ends = state.notice_until and ("; clients have until %s"):format(neap.timestamp(state.notice_until))
    return "ChangingCA", PHASES[state.phase] .. (ends or "")
  end
  local message = "the first certificate expires at " .. neap.timestamp(expires)
  local ca = state.target and state.target.is_own and state.target
  return "Current",
    message .. (ca and (", and CA %s at %s"):format(ca.id, neap.timestamp(ca.not_after)) or "")
end

---@param ctx neap.Context
---@param state neap.pki.State
---@param behind { holder: neap.pki.Holder, obstacle: string }[]
return function(ctx, state, behind)
  local expires, trouble = first_expiry(state), find_trouble(ctx, state, behind)
  if expires then
    ctx:gauge("certificate_expiry_timestamp_seconds", expires)
  end
  if state.target and state.target.is_own then
    ctx:gauge("ca_expiry_timestamp_seconds", state.target.not_after)
  end
  if behind[1] then
    ctx:wait(
      ("%s does not serve its certificate: %s"):format(behind[1].holder.pod.metadata.name, behind[1].obstacle)
    )
  end
  if trouble then
    ctx:condition(neap.merge(trouble, { type = "CertificatesValid", status = false }))
    ctx:condition(neap.merge(trouble, { type = "Degraded", status = true }))
  elseif expires then
    local reason, message = progress(state, expires)
    ctx:condition({ type = "CertificatesValid", status = true, reason = reason, message = message })
  end
end
