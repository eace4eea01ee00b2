-- Gives each member's disks one state, the worst among its claims, and notes which claims hold data.
local neap = require("neap")
local format = require("neap.members.format")
local live = require("neap.members.live")
local volume = require("neap.members.volume")

local disks = {}

local WORSE = { sound = 1, unbound = 2, foreign = 3, doomed = 4, lost = 5 }

-- Seconds within which Kubernetes finds a claim's class and binds a volume that exists.
local BINDING = 20

---Whether the member's claim of this template has held data.
---@param m neap.Member
---@param key string
---@return boolean
function disks.used(m, key)
  for _, item in ipairs(m.record.claims or {}) do
    if item == key then
      return true
    end
  end
  return false
end

---@param m neap.Member
---@param state neap.Disk
---@param problem string? As the rest of a sentence that starts with the member's name.
local function mark(m, state, problem)
  if WORSE[state] > WORSE[m.disk] then
    m.disk, m.disk_problem = state, problem
  end
end

---@param set neap.Set
---@param name string
---@return boolean
local function may_create_again(set, name)
  for entry in (live.annotation(set.ctx.parent, format.CREATE_AGAIN) or ""):gmatch("[^, ]+") do
    if entry == "PersistentVolumeClaim/" .. name then
      return not set.ctx.held
    end
  end
  return false
end

---Asks the server for each claim that matters in this pass and is not among the children.
---@param set neap.Set
---@return table<string, neap.Result> by_name
local function fetch_missing(set)
  local requests = {}
  for _, m in ipairs(set.members) do
    local starts = not m.pod and not set.memory.asleep and m.phase ~= "left"
    for _, template in ipairs(m.blueprint.claims or {}) do
      local key = template.metadata.name
      if not m.claims[key] and (starts or disks.used(m, key) or m.revision == format.ADOPTED) then
        requests[key .. "-" .. m.name] = { fetch = { kind = format.CLAIM, name = key .. "-" .. m.name } }
      end
    end
  end
  return set.ctx:probe(requests)
end

---A claim that someone else made is offered to the core, which takes it over or says whose it is.
---@param m neap.Member
---@param key string
---@param found neap.Result
local function note_stranger(m, key, found)
  local name = key .. "-" .. m.name
  if disks.used(m, key) or m.revision == format.ADOPTED then
    m.claims[key] = found.object
  end
  if found.error then
    mark(m, "foreign", ("cannot start: its claim %s cannot be read: %s"):format(name, found.error))
  elseif found.object and not m.pod then
    mark(m, "foreign", ("cannot start: the claim %s is not this parent's"):format(name))
  end
end

---@param set neap.Set
---@param m neap.Member
---@param name string
local function note_loss(set, m, name)
  local doomed = live.present(m.pod) and m.pod.spec.nodeName ~= nil
  m.lost = name
  mark(m, doomed and "doomed" or "lost", ("has lost its claim %s"):format(name))
  if m.phase == "left" then
    return
  elseif doomed then
    local advice = "its data lasts only as long as this Pod, so copy it, or annotate the claim with %s"
    set:raise("ClaimLost", "%s has lost its claim %s; " .. advice, m.name, name, format.REPLACE)
  else
    local advice = "restore it, or allow an empty one with the annotation %s=PersistentVolumeClaim/%s"
    set:raise("ClaimLost", "%s has lost its claim %s; " .. advice, m.name, name, format.CREATE_AGAIN, name)
  end
end

---@param set neap.Set
---@param m neap.Member
---@param claim neap.Object
local function note_unbound(set, m, claim)
  if not live.held_by_volume(m.pod) then
    return mark(m, "unbound") -- it waits for its Pod, not the other way round
  end
  local problem = ("has no volume for its claim %s: %s"):format(
    claim.metadata.name,
    volume.why_unbound(claim)
  )
  mark(m, "unbound", problem)
  local since = neap.time(claim.metadata.creationTimestamp or "") or set.ctx:now()
  if set:elapsed(since, volume.provisioner(claim) and set:setting("patience") or BINDING) then
    set:raise("ClaimUnbound", "%s %s; provide a volume, or correct the class or the size", m.name, problem)
  end
end

---The size is compared with what the policy last asked for, so that growing a claim by hand refuses nothing.
---@param set neap.Set
---@param m neap.Member
---@param template neap.ClaimTemplate
---@param claim neap.Object
local function check_size(set, m, template, claim)
  local size, asked = volume.request(template), live.annotation(claim, format.SIZE)
  local has = volume.capacity(claim) or asked
  if not (m.replace or m.retired) and volume.smaller(size, asked) and volume.smaller(size, has) then
    local field = template.field or ("the claim %s"):format(template.metadata.name)
    local from = volume.smaller(has, asked) and has or asked
    set.ctx:refuse(("%s: claims cannot shrink from %s to %s"):format(field, from, size))
  end
  local cause = volume.why_not_grown(claim)
  if cause and not volume.can_ask_less(claim, size) then
    local problem = ("the claim %s cannot grow to %s: %s"):format(
      claim.metadata.name,
      volume.request(claim),
      cause
    )
    set:raise("ResizeFailed", "%s; ask for a size above %s that the storage can give", problem, has)
  end
end

---@param set neap.Set
---@param m neap.Member
---@param template neap.ClaimTemplate
---@param found neap.Result?
---@return boolean holds_data
local function inspect_claim(set, m, template, found)
  local key = template.metadata.name
  if found then
    note_stranger(m, key, found)
  end
  local claim, name = m.claims[key], key .. "-" .. m.name
  local bound = claim
    and (live.phase(claim) == "Bound" or m.phase ~= "joining" and not volume.never_bound(claim))
  if not (bound or disks.used(m, key)) then
    if claim then
      note_unbound(set, m, claim)
    end
    return false
  elseif found and found.error then
    return true
  elseif not claim and may_create_again(set, name) then
    return false
  elseif live.present(claim) then
    check_size(set, m, template, claim)
  else
    note_loss(set, m, name)
  end
  return true
end

---@param set neap.Set
---@param m neap.Member
---@param found table<string, neap.Result>
local function inspect(set, m, found)
  local held = {}
  m.disk = "sound"
  for _, template in ipairs(m.blueprint.claims or {}) do
    local key = template.metadata.name
    held[#held + 1] = inspect_claim(set, m, template, found[key .. "-" .. m.name]) and key or nil
  end
  if m.blueprint.claims or m.blueprint.pod then
    m.record.claims = held[1] and held
  else
    disks.check_recorded(set, m)
  end
  if m.blueprint.off_claim and live.present(m.pod) then
    local problem = ("keeps %s outside its claim, so a restart would lose it"):format(m.blueprint.off_claim)
    mark(m, "doomed", problem)
    set:raise("ClaimUnused", "%s %s; annotate its claim with %s", m.name, problem, format.REPLACE)
  end
end

---For a member that the policy does not describe: each claim that held data must still be there.
---@param set neap.Set
---@param m neap.Member
function disks.check_recorded(set, m)
  m.disk = "sound"
  for _, key in ipairs(m.record.claims or {}) do
    if not live.present(m.claims[key]) then
      note_loss(set, m, key .. "-" .. m.name)
    end
  end
end

---@param set neap.Set
function disks.inspect(set)
  local found = fetch_missing(set)
  for _, m in ipairs(set.members) do
    inspect(set, m, found)
  end
end

return disks
