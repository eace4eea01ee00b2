-- Writes a member's claims: they carry its record, only grow, and are never silently replaced.
local neap = require("neap")
local disks = require("neap.members.disks")
local format = require("neap.members.format")
local live = require("neap.members.live")
local volume = require("neap.members.volume")

local claims = {}

---The size that the policy last asked for and got.
---@param claim neap.Object?
---@param template neap.ClaimTemplate?
---@return string?
local function granted_size(claim, template)
  local size = template and volume.request(template)
  if
    not template
    or claim and (volume.smaller(volume.request(claim), size) or volume.can_ask_less(claim, size))
  then
    return live.annotation(claim, format.SIZE)
  end
  return size and tostring(size)
end

---The class that the policy named for a claim that is not bound yet. The claim's own may be the cluster's default.
---@param claim neap.Object?
---@param template neap.ClaimTemplate?
---@return string?
local function asked_class(claim, template)
  if claim then
    return volume.never_bound(claim) and live.annotation(claim, format.CLASS) or nil
  end
  return template and template.spec.storageClassName
end

---While the last primary is unclear the claims are the evidence, and stay as they are.
---@param set neap.Set
---@param claim neap.Object?
---@param primary boolean
---@return string? role
---@return string? term
local function role_of(set, claim, primary)
  if set.unclear then
    return live.annotation(claim, format.ROLE), live.annotation(claim, format.TERM)
  elseif primary then
    return "primary", tostring(set.memory.term)
  end
  return set.memory.term and "replica"
end

---@param set neap.Set
---@param m neap.Member
---@param key string
---@param template neap.ClaimTemplate?
---@return neap.Object
local function render(set, m, key, template)
  local claim = m.claims[key]
  local primary = m == set.last_primary and m.phase ~= "left"
  local role, term = role_of(set, claim, primary)
  return {
    apiVersion = "v1",
    kind = "PersistentVolumeClaim",
    metadata = neap.merge(template and template.metadata or {}, {
      name = key .. "-" .. m.name,
      labels = set:labels(m),
      annotations = {
        [format.ENTRY] = m.entry and neap.json.encode(m.entry),
        [format.PHASE] = m.phase,
        [format.REVISION] = m.revision,
        [format.ROLE] = role,
        [format.TERM] = term,
        [format.CLAIMS] = m.record.claims and table.concat(m.record.claims, ","),
        [format.SIZE] = granted_size(claim, template),
        [format.CLASS] = asked_class(claim, template),
        [format.RETIRED] = m.retired and "true" or nil,
      },
    }),
    spec = (template or claim).spec,
    neap = {
      update = "manual",
      adopt = set:setting("adopt") or disks.used(m, key),
      repair = claim ~= nil,
      ready = true, -- the Pod shows whether it works
      protect = primary and "it holds the primary's data",
    },
  }
end

---The claims that exist, and those to create.
---@param set neap.Set
---@param m neap.Member
---@param starting boolean A Pod at the desired revision is to run, so it needs all its claims.
---@return neap.Object[]
function claims.objects(set, m, starting)
  local templates, objects = {}, {}
  for _, template in ipairs(m.blueprint.claims or {}) do
    local key = template.metadata.name
    templates[key] = template
    if not m.claims[key] and starting and not disks.used(m, key) then
      table.insert(objects, render(set, m, key, template))
    end
  end
  for key, claim in pairs(m.claims) do
    if live.present(claim) then
      table.insert(objects, render(set, m, key, templates[key]))
    end
  end
  return objects
end

---@param set neap.Set
---@param claim neap.Object
---@param size string?
local function resize(set, claim, size)
  local name = claim.metadata.name
  local from = volume.can_ask_less(claim, size) and volume.capacity(claim) or volume.request(claim)
  if volume.smaller(from, size) then
    set.ctx:act({
      key = ("expand/%s/%s"):format(name, size),
      reason = ("grow from %s to %s"):format(from, size),
      patch = {
        kind = format.CLAIM,
        name = name,
        body = { spec = { resources = { requests = { storage = size } } } },
      },
    })
    set:wait("growing %s to %s", name, size)
  end
end

---Brings the claims to what their templates ask for. One that never had a volume is made anew.
---Call it after every other action: a refusal skips the actions that follow.
---@param set neap.Set
---@param m neap.Member
function claims.update(set, m)
  for _, template in ipairs(m.blueprint.claims or {}) do
    local key = template.metadata.name
    local claim = live.present(m.claims[key]) and m.claims[key]
    if claim and live.phase(claim) == "Bound" then
      resize(set, claim, volume.request(template))
    elseif
      claim
      and not disks.used(m, key)
      and volume.never_bound(claim)
      and volume.corrected(claim, template)
    then
      local reason = "it never had a volume, and its class or size has changed"
      set.ctx:act({ key = "renew/" .. claim.metadata.uid, reason = reason, delete = claim, permitted = true })
      set:wait("making the claim %s anew", claim.metadata.name)
    end
  end
end

---Deletes the claims of a member that has left.
---@param set neap.Set
---@param m neap.Member
function claims.discard(set, m)
  for _, claim in pairs(m.claims) do
    if live.present(claim) then
      local reason = ("%s has left, so its data is stale"):format(m.name)
      set.ctx:act({
        key = "discard/" .. claim.metadata.uid,
        reason = reason,
        delete = claim,
        permitted = true,
      })
    end
    set:wait("deleting the old claim %s", claim.metadata.name)
  end
end

return claims
