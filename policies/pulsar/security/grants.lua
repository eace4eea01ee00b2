-- Makes the permissions of each namespace that the spec names those of the spec, and no others.
local neap = require("neap")
local Stages = require("neap.stages")
local names = require("names")
local stages = require("security.stages")
local workload = require("neap.workload")

local grants = {}

-- The token stays in the Pod. The API server's proxy would take its header for its own.
local REQUEST = ([[
printf '%%s\r\n' "$1 /admin/v2/namespaces/$2 HTTP/1.0" "Host: $4" "Authorization: Bearer $(<%s/broker)" \
  'Content-Type: application/json' "Content-Length: ${#3}" '' | { cat; printf %%s "$3"; } |
  openssl s_client -quiet -connect 127.0.0.1:%d -servername "$4" 2>/dev/null
exit 0
]]):format(names.TOKENS, names.WEB_TLS_PORT)

---@param ctx neap.Context
---@param pod neap.Object
---@param method string
---@param path string
---@param body? string
---@return neap.Exec
local function request(ctx, pod, method, path, body)
  local command = { "bash", "-c", REQUEST, "admin", method, path, body or "", names.set(ctx, "broker") }
  return { pod = pod, container = "broker", command = command, timeout = 15 }
end

---@alias pulsar.Grants table<string, table<string, true>> Actions, by role.

---A namespace that the spec no longer names is in it until its permissions are gone.
---@param ctx neap.Context
---@return table<string, pulsar.Grants> by_namespace
local function wanted(ctx)
  local all = {}
  for namespace in pairs(ctx.memory.granted or {}) do
    all[namespace] = {}
  end
  for _, role in ipairs(ctx.spec.roles) do
    for _, grant in ipairs(role.grants or {}) do
      all[grant.namespace] = all[grant.namespace] or {}
      local actions = all[grant.namespace][role.name] or {}
      all[grant.namespace][role.name] = actions
      for _, action in ipairs(grant.actions) do
        actions[action] = true
      end
    end
  end
  return all
end

---@param actions table<string, true>
---@return string
local function as_json(actions)
  local list = neap.array({})
  for action in pairs(actions) do
    table.insert(list, action)
  end
  return neap.json.encode(list)
end

---@param ctx neap.Context
---@param pod neap.Object
---@param namespace string
---@param roles pulsar.Grants
---@param live table<string, string[]>
---@return boolean same
local function align(ctx, pod, namespace, roles, live)
  local same = true
  for role in pairs(neap.merge(live, roles)) do
    local has = {}
    for _, action in ipairs(live[role] or {}) do
      has[action] = true
    end
    local body = roles[role] and as_json(roles[role])
    if body ~= as_json(has) then
      local path = ("%s/permissions/%s"):format(
        namespace,
        role:gsub("[^%w._-]", function(byte)
          return ("%%%02X"):format(byte:byte())
        end)
      )
      local reason = (body and "set the permissions of %s in %s" or "revoke the permissions of %s in %s"):format(
        role,
        namespace
      )
      ctx:act({
        key = path .. (body or ""),
        reason = reason,
        exec = request(ctx, pod, body and "POST" or "DELETE", path, body),
      })
      same = false
    end
  end
  return same
end

---A namespace that does not exist yet holds nothing up: someone needs a token to create it.
---@param ctx neap.Context
---@return string? waiting
function grants.store(ctx)
  local all, pod = wanted(ctx), nil
  for _, each in ipairs(Stages.pods(ctx)) do
    local serves = workload.ready_since(each) and not each.metadata.deletionTimestamp
    pod = pod
      or serves and each.spec.containers[1].name == "broker" and stages.tokens:of(each) > 0 and each
      or nil
  end
  local requests, granted, missing, waiting = {}, {}, {}, nil
  for namespace in pairs(all) do
    requests[namespace], granted[namespace] =
      pod and { exec = request(ctx, pod, "GET", namespace .. "/permissions") }, true
  end
  for namespace, answer in pairs(ctx:probe(requests)) do
    local status, body = (answer.stdout or ""):match("^HTTP/%S+ (%d+).-\r\n\r\n(.*)")
    local live = status == "200" and neap.json.decode(body)
    local done = status == "404"
      or type(live) == "table" and align(ctx, assert(pod), namespace, all[namespace], live)
    granted[namespace] = (not done or next(all[namespace])) and true or nil
    missing[#missing + 1] = status == "404" and granted[namespace] and namespace or nil
    waiting = waiting
      or not done and ("the permissions in %s are %s"):format(namespace, live and "being set" or "unknown")
  end
  ctx.memory.granted = next(granted) and granted or nil
  if missing[1] then
    local message = ("the namespace %s does not exist, so nothing is granted in it yet"):format(missing[1])
    ctx:condition({ type = "GrantsPending", status = true, reason = "NoNamespace", message = message })
  end
  return waiting or nil
end

return grants
