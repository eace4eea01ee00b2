-- What the bookies say over HTTP, and whether one of them may stop.
local neap = require("neap")
local members = require("neap.members")
local names = require("names")
local settings = require("settings")

local bookies = {}

---@param m neap.Member
---@param path string
---@return table
function bookies.request(m, path)
  local timeout = m.stranded_since and 2 or 15 -- it answers if only its kubelet is dead
  return { pod = m.pod, port = names.BOOKIE_HTTP_PORT, path = "/api/v1/" .. path, timeout = timeout }
end

---@param answer neap.Result
---@return "writable"|"read-only"|nil
local function mode_in(answer)
  local state = answer.status == 200 and neap.json.decode(answer.body or "")
  if type(state) ~= "table" or state.running ~= true or state.shuttingDown ~= false then
    return nil
  end
  return state.readOnly == true and "read-only" or state.readOnly == false and "writable" or nil
end

---By name. One that is down, or whose answer makes no sense, is left out.
---@param ctx neap.Context
---@param set neap.Set
---@return table<string, "writable"|"read-only">
function bookies.modes(ctx, set)
  local requests, modes = {}, {}
  for _, m in ipairs(set.members) do
    requests[m.name] = m.running and { http = bookies.request(m, "bookie/state") } or nil
  end
  for name, answer in pairs(ctx:probe(requests)) do
    modes[name] = mode_in(answer)
  end
  return modes
end

---@param ctx neap.Context
---@param m neap.Member Who is asked.
---@return boolean? Nil if that is unknown.
local function under_replicated(ctx, m)
  local answer = ctx:http(bookies.request(m, "autorecovery/list_under_replicated_ledger")) or {}
  -- A failure has the status 404 too.
  if answer.status == 404 and answer.body == "No under replicated ledgers found" then
    return false
  end
  return answer.status == 200 or nil
end

---Whether some ledger is known to lack a copy.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
function bookies.lack_copies(ctx, set)
  local modes = bookies.modes(ctx, set)
  local witness = set:where(function(m)
    return modes[m.name] ~= nil
  end)[1]
  return witness ~= nil and under_replicated(ctx, witness) == true
end

---@param ctx neap.Context
---@param set neap.Set
---@param except? neap.Member
---@return integer
function bookies.writable(ctx, set, except)
  local modes = bookies.modes(ctx, set)
  return #set:where(function(m)
    return m ~= except and modes[m.name] == "writable"
  end)
end

---With no bookie beyond the ensemble size, writes pause at any restart, and all that can be asked for is the rest.
---@param ctx neap.Context
---@param set neap.Set
---@param left integer How many would still be writable.
---@return boolean
---@return string
local function enough(ctx, set, left)
  local needed = math.min(settings.ensemble_size(ctx), #set.members - 1)
  return left >= needed,
    ("new ledgers need %d bookies, and the other writable bookies are %d"):format(needed, left)
end

---@param ctx neap.Context
---@param set neap.Set
---@param m? neap.Member Who would stop, and so need not be running.
---@return boolean
---@return string?
local function whole(ctx, set, m)
  local modes = bookies.modes(ctx, set)
  for _, other in ipairs(set.members) do
    if other ~= m and not modes[other.name] then
      return false, ("%s does not say that it is running"):format(other.name)
    end
  end
  local lacking = under_replicated(ctx, m or set.members[1])
  return lacking == false,
    lacking and "some ledgers are under-replicated" or "it is unknown whether ledgers are under-replicated"
end

---Those that are not writable go first: a roll may bring what makes them so again.
---@param ctx neap.Context
---@param outdated neap.Member[]
---@param set neap.Set
---@return neap.Member[]
function bookies.order(ctx, outdated, set)
  local modes, first, last = bookies.modes(ctx, set), {}, {}
  for _, m in ipairs(members.defaults.order(ctx, outdated, set)) do
    table.insert(modes[m.name] == "writable" and last or first, m)
  end
  return table.move(last, 1, #last, #first + 1, first)
end

---All other bookies are up, every ledger has all its copies, and enough stay writable.
---@type neap.MemberHook
function bookies.can_disrupt(ctx, m, set)
  local ok, reason = whole(ctx, set, m)
  -- For a replacement, `can_leave` asks for more.
  if ok and (m.draining or not m.replace and bookies.modes(ctx, set)[m.name] == "writable") then
    return enough(ctx, set, bookies.writable(ctx, set, m))
  end
  return ok, reason
end

---Whether any one bookie could stop.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
---@return string?
function bookies.can_spare(ctx, set)
  local ok, reason = whole(ctx, set)
  if not ok then
    return false, reason
  end
  return enough(ctx, set, math.max(bookies.writable(ctx, set) - 1, 0))
end

---A bookie that serves and does not say that it is read-only counts as writable: one slow request holds up its answer.
---@param ctx neap.Context
---@param set neap.Set
---@return boolean
---@return string? reason
---@return string? message
function bookies.available(ctx, set)
  local modes, needed = bookies.modes(ctx, set), settings.ensemble_size(ctx)
  local writable = #set:where(function(m)
    return modes[m.name] == "writable" or m.healthy and not modes[m.name]
  end)
  return writable >= needed,
    "NoQuorum",
    ("new ledgers need %d writable bookies, and have %d"):format(needed, writable)
end

return bookies
