-- Services that reach members by role. The primary's selects one member by name, so a single write drops the old
-- primary and adds the new one, and no crash or late request can leave two behind it. Replicas get a label.
local neap = require("neap")
local format = require("neap.members.format")
local live = require("neap.members.live")
local objects = require("neap.workload.objects")

local endpoints = {}

---@class neap.Endpoint
---@field name string Of the Service.
---@field role "primary"|"replica"
---@field ports neap.Ports
---@field service? table Laid over the Service.

-- An empty selector would leave the Service's endpoints as they were.
local NOBODY = "none"

local KEYS = { name = true, role = true, ports = true, service = true }

---@param entry any
---@return string?
local function fault(entry)
  if type(entry) ~= "table" or type(entry.name) ~= "string" or type(entry.ports) ~= "table" then
    return "needs a `name` and `ports`"
  elseif entry.role ~= "primary" and entry.role ~= "replica" then
    return 'needs a `role`, which is "primary" or "replica"'
  end
  for key in pairs(entry) do
    if not KEYS[key] then
      return ("has the unknown key `%s`"):format(key)
    end
  end
  return ((entry.service or {}).spec or {}).selector and "cannot have a selector of its own" or nil
end

---@param set neap.Set
---@return table<string, neap.Endpoint>
local function asked_for(set)
  local list, entries = set:setting("endpoints"), {}
  assert(type(list) == "table" and (list[1] or not next(list)), "endpoints must be a list")
  for index, entry in ipairs(list) do
    local why = fault(entry) or entries[entry.name] and "has the name of an earlier one"
    if why then
      error(("entry %d of endpoints %s"):format(index, why), 0)
    end
    entries[entry.name] = entry
  end
  return entries
end

---Each Service carries the entry that it was made from, so it can follow the primary while nothing else may change.
---@param set neap.Set
---@return table<string, { entry: neap.Endpoint, member?: string }>
local function existing(set)
  local found = {}
  for _, service in ipairs(set.ctx:children(format.SERVICE)) do
    local entry = neap.json.decode(live.annotation(service, format.ENDPOINT) or "")
    if not fault(entry) and (service.metadata.labels or {})[format.SET] == set.name then
      found[service.metadata.name] = { entry = entry, member = (service.spec.selector or {})[format.MEMBER] }
    end
  end
  return found
end

---Nothing says that its role has changed: it is the same Pod, on a living node, and has only not been heard.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function unheard(set, m)
  if set.repairing then
    return #set.members == 1 or m.running and not m.starting and not m.stranded_since or false
  end
  return m.condition == "silent" and not m.role and not m.starting
end

---While two members claim the role, or none answers, clients stay with the member that they have.
---@param set neap.Set
---@param selected string?
---@return string
local function target(set, selected)
  if set.primary then
    return set.primary.name
  end
  local m = set.by_name[selected]
  local contested = set:where(function(other)
    return other.primary
  end)[1]
  return m and (m.primary or not contested and unheard(set, m)) and m.name or NOBODY
end

---@param set neap.Set
---@param entry neap.Endpoint
---@param member string
---@param repair boolean
---@return neap.Object
local function service(set, entry, member, repair)
  local selector = set:selector()
  if entry.role == "primary" then
    selector[format.MEMBER] = member
  else
    selector[format.SERVES] = "replica"
  end
  local annotations = { [format.REACHES] = entry.role, [format.ENDPOINT] = neap.json.encode(entry) }
  local own = { metadata = { labels = set:labels(), annotations = annotations }, neap = { repair = repair } }
  return objects.service(entry.name, selector, entry.ports, neap.merge(entry.service or {}, own))
end

---A change of primary is written before a change of the entry, which the server might refuse.
---@param set neap.Set
---@return neap.Object[]
function endpoints.services(set)
  if not set.hooks.endpoints then
    return {}
  end
  local entries, found, list = asked_for(set), existing(set), {}
  for name, old in pairs(set.ctx.held and found or {}) do
    entries[name] = old.entry
  end
  for name, entry in pairs(entries) do
    local old = found[name]
    local member = target(set, old and old.member)
    local kept = old and (set.ctx.held or old.entry.role == "primary" and old.member ~= member)
    table.insert(list, service(set, kept and old.entry or entry, member, kept or not (old or set.founding)))
    set.labels_replicas = set.labels_replicas or entry.role == "replica"
  end
  return list
end

---If no member answers, the trouble is likely to be neap's, and the replicas keep their clients.
---@param set neap.Set
---@param m neap.Member
---@return boolean
local function serves_as_replica(set, m)
  if not live.present(m.pod) or m.stopping or m.phase ~= "active" then
    return false
  end
  local heard = not set.repairing and set:where(function(other)
    return next(other.observed)
  end)[1]
  if heard or not unheard(set, m) then
    return not set.repairing and m.healthy == true and not m.primary
  end
  return (m.pod.metadata.labels or {})[format.SERVES] ~= nil
end

---Labels a member's Pod, outside its revision. Call it after `services`.
---@param set neap.Set
---@param m neap.Member
---@param pod neap.Object As it is returned; changed in place.
function endpoints.label(set, m, pod)
  if not set.hooks.endpoints then
    return
  end
  local value = set.labels_replicas and serves_as_replica(set, m) and "replica" or nil
  pod.metadata.labels[format.SERVES] = value
  if pod.neap.ignore and live.present(m.pod) and m.pod.metadata.labels[format.SERVES] ~= value then
    local metadata = { uid = m.pod.metadata.uid, labels = { [format.SERVES] = value or neap.null } }
    set.ctx:act({
      key = ("serves/%s/%s"):format(metadata.uid, value),
      reason = value and "it is a healthy replica" or "it is not a healthy replica",
      repair = true,
      patch = { kind = format.POD, name = m.name, body = { metadata = metadata } },
    })
  end
end

return endpoints
