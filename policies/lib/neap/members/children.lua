-- The objects of a set. Returning a Pod that is absent is what starts it, so this is also where repair happens.
local neap = require("neap")
local budget = require("neap.members.budget")
local claims = require("neap.members.claims")
local consent = require("neap.members.consent")
local endpoints = require("neap.members.endpoints")
local format = require("neap.members.format")
local live = require("neap.members.live")
local revision = require("neap.members.revision")

local children = {}

-- Without it, the Cluster Autoscaler keeps the node of a Pod whose controller it does not know.
local SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"

---Why the first Pod of a new member must wait, if so.
---@param set neap.Set
---@param m neap.Member
---@return string?
local function first_start_obstacle(set, m)
  if set.foreign_budget then
    return ("the PodDisruptionBudget %s is not this parent's"):format(set.name)
  elseif set.ctx.held then
    return nil
  end
  local ready, reason = set:ask("before_start", m)
  return not ready and (reason or "the policy does not allow it yet") or nil
end

---Whether a member that has no Pod is to get one in this pass.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function may_start(set, m)
  if set.memory.asleep or m.lost or m.phase == "left" then
    return false
  elseif m.phase == "leaving" then
    return set.hooks.needed ~= nil and (set:ask("needed", m))
  end
  local first, ordered = set.last_primary, set:setting("ordered") and not m.starts_first
  if ordered and first and first ~= m and not set.primary then
    m.problem = ("starts after the last primary, %s, which %s"):format(
      first.name,
      first.disk_problem or first.problem or "is not primary"
    )
    return false
  end
  local why = ordered and set.unclear
    or not m.revision and m.phase == "joining" and first_start_obstacle(set, m)
  m.problem = why and "cannot start: " .. why or m.problem
  return not why
end

---What the policy now says that the member is, or is about to be. Nil if it stays at its stored revision.
---@param set neap.Set
---@param m neap.Member
---@param stored neap.Revision?
---@return neap.Revision?
local function described(set, m, stored)
  if not m.desired or stored and set.ctx.held then
    return nil
  elseif not m.pod and m.record.turn then
    -- The spec may have changed again since its Pod was stopped.
    local due = m.current or not stored or m.record.untried or set.ctx:permits(consent.restart(set, m))
    return due and m.desired or nil
  elseif m.current then
    return m.kept or m.desired
  end
  return not m.pod and (not stored or m.record.untried) and m.desired or nil
end

---What a Pod is returned as, and whether its labels and annotations must be left as they are.
---@param set neap.Set
---@param m neap.Member
---@param source neap.Revision?
---@return neap.Object
---@return boolean frozen
local function pod_base(set, m, source)
  local repair = set.removal and set.removal.repair
  if m.stopping and not repair and m.desired and m.revision ~= format.ADOPTED then
    return m.desired.pod, true -- the core tries this successor on the server before it evicts
  elseif source then
    return source.pod, false
  end
  -- Its revision is not stored. If it is adopted, it gets the labels that Services select.
  local like = m.desired and m.desired.pod
    or { metadata = { labels = set:labels(m) }, spec = neap.merge(m.pod.spec) }
  local metadata = { name = m.name, labels = like.metadata.labels }
  return { apiVersion = "v1", kind = "Pod", metadata = metadata, spec = like.spec },
    m.revision ~= format.ADOPTED
end

---@param set neap.Set
---@param m neap.Member
---@param source neap.Revision?
---@param repair boolean
---@return neap.Object
local function pod(set, m, source, repair)
  local base, frozen = pod_base(set, m, source)
  local movable = set.guard and (next(m.claims) or (m.blueprint.claims or {})[1]) and "true"
  local object = neap.merge({ metadata = base.metadata }, {
    metadata = {
      annotations = {
        [format.REVISION] = source and source.hash or m.revision,
        [format.IMPROVEMENTS] = source and source.level,
        [SAFE_TO_EVICT] = live.annotation(base, SAFE_TO_EVICT) or movable or nil,
        [format.ENTRY] = m.entry and neap.json.encode(m.entry),
        [format.PHASE] = next(m.claims) == nil and not (m.blueprint.claims or {})[1] and m.phase or nil,
      },
    },
    neap = {
      update = "manual",
      adopt = m.pod ~= nil and m.revision == format.ADOPTED,
      ignore = frozen and { "/metadata/labels", "/metadata/annotations" } or nil,
      repair = repair or m.pod ~= nil,
      protect = m == set.last_primary and not (m.stopping or live.ended(m.pod)) and "it is the primary",
    },
  })
  for key, value in pairs(base) do
    if key == "neap" then
      object.neap = neap.merge(value, object.neap)
    elseif key ~= "metadata" then
      object[key] = value -- a revision's Pod is its own copy, and this is its last use
    end
  end
  endpoints.label(set, m, object)
  return object
end

---A Pod that is to stay away is returned only until it is unprotected, since it has no successor to try.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function dismissed(set, m)
  local for_good = set.memory.asleep or m.phase == "left"
  return for_good and m.stopping == true and not live.annotation(m.pod, format.PROTECT)
end

---The stored objects, and those new ones whose creation cannot disturb the running Pod.
---@param set neap.Set
---@param m neap.Member
---@param stored neap.Revision?
---@return neap.Object[]
local function objects_before_turn(set, m, stored)
  local objects, known = {}, {}
  for index, object in ipairs(stored and stored.objects or {}) do
    objects[index] = neap.merge(object, { neap = { repair = true } })
    known[object.kind .. "/" .. object.metadata.name] = true
  end
  for _, object in ipairs(m.blueprint.objects or {}) do
    local name = object.metadata.name
    local in_use = not stored and m.pod and set.ctx:get(object.apiVersion .. "/" .. object.kind, name)
    if not known[object.kind .. "/" .. name] and not in_use then
      table.insert(objects, object)
    end
  end
  return objects
end

---@param list neap.Object[]
---@param more neap.Object[]?
local function append(list, more)
  table.move(more or {}, 1, #(more or {}), #list + 1, list)
end

---@param list neap.Object[]
---@param set neap.Set
---@param m neap.Member
local function add_member(list, set, m)
  local stored, keeper
  if set.ctx.held or not (m.desired and m.current) then
    stored, keeper = revision.load(set, m)
  end
  local desired = described(set, m, stored)
  local source = desired or stored
  local runs = m.pod ~= nil or source ~= nil and may_start(set, m)
  append(list, claims.objects(set, m, desired ~= nil and runs))
  if m.phase == "left" and not m.pod then
    return
  end
  append(list, m.blueprint.early)
  append(list, desired and desired.objects or objects_before_turn(set, m, stored))
  append(list, { desired and revision.store(set, m, desired) or keeper })
  if runs and not dismissed(set, m) and (m.pod or m.disk ~= "foreign") then
    table.insert(list, pod(set, m, source, not desired))
  end
end

---A member's Pod and objects, as they were stored.
---@param set neap.Set
---@param m neap.Member
---@return neap.Object[]
function children.restore(set, m)
  local stored = revision.load(set, m)
  local list = objects_before_turn(set, m, stored)
  append(list, { stored and pod(set, m, stored, true) })
  return list
end

---In the order of writing: the budget closes and the Services change before a Pod comes back, and the last
---primary comes first.
---@param set neap.Set
---@return neap.Object[]
function children.list(set)
  local list = { budget.object(set) }
  append(list, endpoints.services(set))
  append(list, set.hooks.shared and set.hooks.shared(set.ctx, set))
  if set.last_primary then
    add_member(list, set, set.last_primary)
  end
  for _, m in ipairs(set.members) do
    if m ~= set.last_primary then
      add_member(list, set, m)
    end
  end
  return list
end

---A Pod that has ended is deleted, so that it can come back.
---@param set neap.Set
function children.clear_ended(set)
  for _, m in ipairs(set:in_phase("joining", "active")) do
    if live.present(m.pod) and live.ended(m.pod) and not set.memory.asleep then
      set.ctx:act({
        key = "clear/" .. m.pod.metadata.uid,
        reason = "it has ended",
        delete = m.pod,
        repair = true,
      })
    end
  end
end

return children
