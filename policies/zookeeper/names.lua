-- The names, ids and ports by which the parts of an ensemble find each other.
local names = {
  CLIENT_PORT = 2181,
  QUORUM_PORT = 2888,
  ELECTION_PORT = 3888,
  METRICS_PORT = 7000,
  CONTAINER = "zookeeper",
}

---@param set neap.Set
---@return string
function names.peers(set)
  return set.name .. "-headless"
end

---@param set neap.Set
---@return string
function names.seed(set)
  return set.name .. "-ensemble"
end

---ZooKeeper counts from 1.
---@param m neap.Member
---@return integer
function names.id(m)
  return m.id + 1
end

---Without the namespace, so that a copy restored into another one does not call the original's members.
---@param set neap.Set
---@param m neap.Member
---@return string
function names.host(set, m)
  return ("%s.%s"):format(m.name, names.peers(set))
end

---The member's line in a dynamic configuration.
---@param set neap.Set
---@param m neap.Member
---@return string
function names.server(set, m)
  local ports = ("%d:%d:participant;0.0.0.0:%d"):format(
    names.QUORUM_PORT,
    names.ELECTION_PORT,
    names.CLIENT_PORT
  )
  return ("server.%d=%s:%s"):format(names.id(m), names.host(set, m), ports)
end

return names
