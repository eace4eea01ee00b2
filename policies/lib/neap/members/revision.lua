-- A member's revisions: the one that it should run, and the stored one that it does run.
local neap = require("neap")
local format = require("neap.members.format")
local improvements = require("neap.members.improvements")
local live = require("neap.members.live")

local revision = {}

---@param base table
---@param over table Gets what it lacks of `base`.
---@return table
local function shallow(base, over)
  for key, value in pairs(base) do
    if over[key] == nil then
      over[key] = value
    end
  end
  return over
end

---It shares most of its spec with the blueprint.
---@param set neap.Set
---@param m neap.Member
---@return neap.Object
local function complete_pod(set, m)
  local volumes = {}
  for index, claim in ipairs(m.blueprint.claims or {}) do
    local name = claim.metadata.name
    volumes[index] = { name = name, persistentVolumeClaim = { claimName = name .. "-" .. m.name } }
  end
  local given = assert(m.blueprint.pod)
  local pod = neap.merge({ metadata = given.metadata }, {
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = m.name, labels = set:labels(m) },
  })
  pod = shallow(given, pod)
  pod.spec = shallow(type(given.spec) == "table" and given.spec or {}, { hostname = m.name })
  if neap.asked(pod, format.RESTART) then
    set.ctx:refuse(("every Pod would carry the annotation %s, and restart for ever"):format(format.RESTART))
  end
  if #volumes > 0 then
    local own = pod.spec.volumes or {}
    pod.spec.volumes = table.move(own, 1, #own, #volumes + 1, volumes)
  end
  return pod
end

---The ControllerRevision of what the member runs or last ran.
---@param m neap.Member
---@return neap.Object?
local function keeper_of(m)
  local found, best = nil, 0
  for _, object in ipairs(m.revisions) do
    local level = live.annotation(object, format.IMPROVEMENTS)
    local rank = (m.pod and level == live.annotation(m.pod, format.IMPROVEMENTS) and 3 or 1)
      + (object.metadata.name == m.record.stored and 1 or 0)
    if m.revision and live.annotation(object, format.REVISION) == m.revision and rank > best then
      found, best = object, rank
    end
  end
  return found
end

---@param keeper neap.Object?
---@return { pod: neap.Object, objects?: neap.Object[] }?
local function content_of(keeper)
  local content = keeper and neap.json.decode((keeper.data or {}).json or "")
  return type(content) == "table" and content.pod and content or nil
end

---A member that lacks only improvements is current, and keeps the Pod that it has.
---@param m neap.Member
---@param plain neap.Object The desired Pod without improvements.
local function compare_improvements(m, plain)
  local witness, offered = m.pod or keeper_of(m), m.blueprint.improvements or {}
  local level = live.annotation(witness, format.IMPROVEMENTS)
  if not witness or level == m.desired.level then
    return
  end
  local names, known = improvements.named(level, offered)
  local pod, expected = improvements.apply(plain, offered, names)
  if known and expected ~= level then
    m.current = false
    return
  end
  local stored = not known and content_of(keeper_of(m))
  m.kept =
    { hash = m.revision, level = level, pod = stored and stored.pod or pod, objects = m.desired.objects }
  m.lacks = improvements.lacking(pod, offered, names)
end

---Asks the policy what the member should be.
---@param set neap.Set
---@param m neap.Member
function revision.describe(set, m)
  m.blueprint, m.current = set.hooks.member(set.ctx, m, set) or {}, true
  if not m.blueprint.pod then
    return
  end
  local plain = complete_pod(set, m)
  local hash = neap.hash(plain):sub(1, 12)
  local pod, level = improvements.apply(plain, m.blueprint.improvements or {})
  m.desired = { hash = hash, level = level, pod = pod, plain = plain, objects = m.blueprint.objects or {} }
  m.current = not m.revision or m.revision == hash
  if m.revision == hash then
    compare_improvements(m, plain)
  end
end

---@param set neap.Set
---@param m neap.Member
---@param name string
---@param kept neap.Revision
---@param text string
---@return neap.Object
local function controller_revision(set, m, name, kept, text)
  local annotations = { [format.REVISION] = kept.hash, [format.IMPROVEMENTS] = kept.level }
  return {
    apiVersion = "apps/v1",
    kind = "ControllerRevision",
    metadata = { name = name, labels = set:labels(m), annotations = annotations },
    revision = 1,
    data = { json = text }, -- as text, so that nothing on the way normalises it
    neap = { update = "manual" },
  }
end

---The record names the ControllerRevision only while the hash does not, since memory is small.
---@param m neap.Member
---@param name string
local function remember(m, name)
  m.record.stored = nil
  for _, object in ipairs(m.revisions) do
    if object.metadata.name ~= name and live.annotation(object, format.REVISION) == m.revision then
      m.record.stored = name
    end
  end
end

---The name is a hash of the content, so one that exists has it already.
---@param m neap.Member
---@param name string
---@return string?
local function text_named(m, name)
  for _, object in ipairs(m.revisions) do
    if object.metadata.name == name then
      return (object.data or {}).json
    end
  end
  return nil
end

---The ControllerRevision that keeps a revision. A Secret is kept without its values.
---@param set neap.Set
---@param m neap.Member
---@param kept neap.Revision
---@return neap.Object
function revision.store(set, m, kept)
  local objects = neap.array({})
  for index, object in ipairs(kept.objects) do
    objects[index] = object.kind == "Secret"
        and neap.merge(object, { data = neap.null, stringData = neap.null })
      or object
  end
  local name = ("%s-%s"):format(m.name, neap.hash({ kept.hash, objects, kept.level }):sub(1, 10))
  if kept.hash == m.revision then
    remember(m, name)
  end
  local text = text_named(m, name) or neap.json.encode({ pod = kept.pod, objects = objects })
  return controller_revision(set, m, name, kept, text)
end

---Gives stored Secrets the values that they have now. One that is gone is left out.
---@param set neap.Set
---@param objects neap.Object[]
---@return neap.Object[]
local function with_secrets(set, objects)
  local filled = {}
  for _, object in ipairs(objects) do
    local secret = object.kind == "Secret" and set.ctx:get("v1/Secret", object.metadata.name)
    if secret then
      object.data = secret.data
    end
    if secret or object.kind ~= "Secret" then
      table.insert(filled, object)
    end
  end
  return filled
end

---The revision that the member runs or last ran, and the object that keeps it.
---@param set neap.Set
---@param m neap.Member
---@return neap.Revision?
---@return neap.Object?
function revision.load(set, m)
  local keeper = keeper_of(m)
  local content = content_of(keeper)
  if not (keeper and content) then
    return nil
  end
  local stored = {
    hash = m.revision,
    level = live.annotation(keeper, format.IMPROVEMENTS),
    pod = content.pod,
    objects = with_secrets(set, content.objects or {}),
  }
  return stored, controller_revision(set, m, keeper.metadata.name, stored, keeper.data.json)
end

return revision
