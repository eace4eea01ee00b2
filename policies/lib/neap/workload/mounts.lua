-- Where a Pod keeps its data, judged by its mounts.
local lists = require("neap.workload.lists")

local mounts = {}

---@class neap.DataFolder
---@field container string
---@field path string
---@field claim string The name of the claim's volume.

---@type table<string, string>
local normals = {}

---@param path any
---@return string path With one slash at each end, so that a folder's is a prefix of all within it.
local function normal(path)
  path = type(path) == "string" and path or tostring(path)
  normals[path] = normals[path] or ("/%s/"):format(path):gsub("/+", "/")
  return normals[path]
end

---@param path any
---@param folder any
---@return boolean
local function within(path, folder)
  local prefix = normal(folder)
  return normal(path):sub(1, #prefix) == prefix
end

---@param spec table
---@param container string
---@return table[]
local function of(spec, container)
  return lists.entries((lists.named(spec.containers, container) or {}).volumeMounts)
end

---The folders that the policy's own Pod keeps on its claims: each mount of one, or the `paths` within it.
---@param spec table
---@param claims neap.ClaimTemplate[]
---@param paths string[]
---@return neap.DataFolder[]
function mounts.folders(spec, claims, paths)
  local folders, claimed = {}, {}
  for _, claim in ipairs(claims) do
    claimed[claim.metadata.name] = true
  end
  local main = spec.containers[1]
  for _, mount in ipairs(main.volumeMounts or {}) do
    for _, path in ipairs(paths[1] and paths or { mount.mountPath }) do
      if claimed[mount.name] and within(path, mount.mountPath) then
        table.insert(folders, { container = main.name, path = path, claim = mount.name })
      end
    end
  end
  return folders
end

---The folder's path within its claim, or nil if what is written to it does not reach the claim.
---@param spec table
---@param folder neap.DataFolder
---@return string?
function mounts.place(spec, folder)
  local deepest
  for _, mount in ipairs(of(spec, folder.container)) do
    local deeper = not deepest or within(mount.mountPath, deepest.mountPath)
    deepest = deeper and within(folder.path, mount.mountPath) and mount or deepest
  end
  if not deepest or deepest.name ~= folder.claim or deepest.readOnly == true then
    return nil
  end
  local rest = normal(folder.path):sub(#normal(deepest.mountPath))
  return normal(("%s%s"):format(deepest.subPath or deepest.subPathExpr or "", rest))
end

---Kubernetes makes an emptyDir of a volume that names no source.
---@param volume table
---@return boolean
local function dies_with_pod(volume)
  for field in pairs(volume) do
    if field ~= "name" and field ~= "emptyDir" and field ~= "ephemeral" then
      return false
    end
  end
  return true
end

---How a Pod would keep the folder, or a part of it, off its claim.
---@param spec table
---@param folder neap.DataFolder
---@return string?
function mounts.problem(spec, folder)
  if lists.named(spec.volumes, folder.claim) then
    return ("the volume %q is the member's claim, and cannot be replaced"):format(folder.claim)
  elseif not mounts.place(spec, folder) then
    return ("%s must stay a writable mount of the claim %q"):format(folder.path, folder.claim)
  end
  for _, mount in ipairs(of(spec, folder.container)) do
    local volume = lists.named(spec.volumes, mount.name)
    if volume and dies_with_pod(volume) and within(mount.mountPath, folder.path) then
      return ("the mount at %s would take data off the claim %q"):format(mount.mountPath, folder.claim)
    end
  end
  return nil
end

return mounts
