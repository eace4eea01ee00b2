-- Members replicate from whom they are told to, and elect nobody. Each starts as a replica of no one, and several
-- can hold the primary's role at once.
local base = require("neap.models.base")
local shared = require("neap.models.shared")

---@type neap.models.Kind
local kind = { options = { min_replicas = "number" } }

-- Seconds until a replica is linked: if it can resume where it was, and if it must copy everything.
local RESUME, COPY = 1, 8

-- A replica that is behind at all is behind by more than any policy would allow.
local STRIDE = 1 << 40

---@param state table
---@param ip string?
---@return string? name
---@return table? node
local function at(state, ip)
  for name, node in pairs(state.nodes) do
    if node.up and node.ip == ip then
      return name, node
    end
  end
  return nil
end

---@param state table
---@param node table
local function crown(state, node)
  state.histories = (state.histories or 0) + 1
  node.origin, node.history = node.history, "history-" .. state.histories
  node.leads, node.source, node.linked, node.audience = true, nil, nil, nil
  node.offset = node.offset or 0
end

---A link to a member that has given up the role stays open, but carries nothing.
---@param state table
---@param clock table
---@param node table
local function link(state, clock, node)
  local _, source = at(state, node.source)
  if not source or source.cut or node.cut then
    node.linked, node.linking = nil, nil
  elseif source.leads and not node.linked then
    local resumes = node.history and (node.history == source.history or node.history == source.origin)
    node.linked = shared.elapsed(clock, node, resumes and RESUME or COPY, "linking")
    if node.linked then
      node.history, node.offset, state.disks[node.disk] =
        source.history, source.offset, state.disks[source.disk]
    end
  end
end

---@param state table
---@param primary table
---@return table[] in_sync
---@return string audience Changes whenever a replica links, lags or leaves.
local function replicas_of(state, primary)
  local in_sync, audience = {}, ""
  for name, node in pairs(state.nodes) do
    if node.linked and node.source == primary.ip then
      in_sync[#in_sync + 1] = not state.lagging[name] and node or nil
      audience = ("%s %s%s"):format(audience, node.disk, state.lagging[name] and "?" or "")
    end
  end
  return in_sync, audience
end

---A client writes throughout. What too few replicas have is on the primary, but is not acknowledged.
---@param state table
---@param primary table
---@param options neap.models.Options
local function replicate(state, primary, options)
  local in_sync, audience = replicas_of(state, primary)
  primary.writable = #in_sync >= (options.min_replicas or 1)
  if audience ~= primary.audience then
    primary.audience, primary.offset = audience, primary.offset + 1
    if primary.writable and not primary.cut then
      if state.disks[primary.disk] < state.writes then
        state.discarded = "a primary has taken writes without every acknowledged one"
      end
      state.writes = state.writes + 1
      state.disks[primary.disk] = state.writes
    end
  end
  primary.synced = true
  for _, node in ipairs(in_sync) do
    node.synced, node.offset, state.disks[node.disk] = true, primary.offset, state.disks[primary.disk]
  end
end

function kind.advance(state, clock, options)
  state.primary = nil
  for _, node in pairs(state.nodes) do
    node.synced, node.writable = nil, nil
    node.role = node.up and (node.leads and "primary" or "replica") or nil
    link(state, clock, node)
    node.unready = not (node.leads or node.linked) or nil
  end
  for name, node in pairs(state.nodes) do
    if node.leads then
      state.lagging[name] = nil
      replicate(state, node, options)
      state.primary = node.writable and not node.cut and name or state.primary
    end
  end
end

function kind.outcome(state, size, options)
  local served = state.primary or size < (options.min_replicas or 1) + 2
  return {
    losses = { writes = state.discarded or base.lost_writes(state) },
    outages = { writes = not served and "no primary has enough replicas in sync to take writes" or nil },
    elections = state.histories,
  }
end

function kind.promote(state, name)
  local heir, old = state.nodes[name], state.nodes[state.primary or ""]
  if not (old and heir and heir.synced and heir.source == old.ip) then
    return ("%s is not in sync with a primary"):format(name)
  end
  crown(state, heir)
  old.leads, old.source, old.linked, old.history = nil, heir.ip, true, heir.history
  return nil
end

function kind.describe(member, node)
  member.source, member.linked, member.history = node.source, node.linked == true, node.history
  member.position = (node.offset or 0) * STRIDE
end

function kind.cut_off(state, name, cut)
  (state.nodes[name] or {}).cut = cut or nil
end

function kind.extend(system, state)
  system.primary = state.primary

  function system.promote(name)
    local node = state.nodes[name] or {}
    if node.up and not node.leads then
      crown(state, node)
    end
    return node.up == true
  end

  function system.follow(name, ip)
    local node, new, source = state.nodes[name] or {}, at(state, ip)
    if source and source.leads and source ~= node and state.disks[source.disk] < state.writes then
      state.discarded = ("%s was told to copy %s, which lacks acknowledged writes"):format(name, new)
    end
    if node.up and (node.leads or node.source ~= ip) then
      node.leads, node.source, node.linked, node.linking = nil, ip, nil, nil
    end
    return node.up == true
  end

  function system.hand_over(name, ip)
    return name == state.primary and not kind.promote(state, at(state, ip) or "")
  end
end

return kind
