-- The fields for TLS and users, and the changes of them that would cut clients off.
local Stages = require("neap.stages")
local acls = require("security.acls")
local endpoints = require("endpoints")
local names = require("names")
local pki = require("neap.pki")
local stages = require("security.stages")
local users = require("security.users")

local schema = { LISTENERS = "kafka.neap.dev/secured" }

---@param map table<string, any>
---@return string[]
local function keys(map)
  local list = {}
  for key in pairs(map) do
    table.insert(list, key)
  end
  return list
end

---@param description string
---@return table
local function authentication(description)
  return { type = "string", enum = { "scram-sha-512", "tls" }, description = description }
end

schema.listener = {
  tls = { type = "boolean", description = "It needs spec.tls, and cannot change." },
  authentication = authentication("It needs spec.users, and cannot change. None by default."),
}

local acl = {
  type = "object",
  required = { "resource", "operations" },
  properties = {
    resource = { type = "string", enum = keys(acls.RESOURCES) },
    name = { type = "string", minLength = 1, maxLength = 255, description = "Of one resource, or * for all." },
    prefix = { type = "string", minLength = 1, maxLength = 255, description = "In place of name." },
    operations = {
      type = "array",
      minItems = 1,
      maxItems = 11,
      items = { type = "string", enum = keys(acls.OPERATIONS) },
    },
  },
}

schema.spec = {
  tls = pki.schema(),
  users = {
    type = "array",
    description = "With them, whatever their ACLs do not allow is denied. They need spec.tls.",
    maxItems = 200,
    ["x-kubernetes-list-type"] = "map",
    ["x-kubernetes-list-map-keys"] = { "name" },
    items = {
      type = "object",
      required = { "name" },
      properties = {
        name = {
          type = "string",
          maxLength = 63,
          pattern = "^(ANONYMOUS|[a-z0-9]([-a-z0-9]*[a-z0-9])?)$",
          description = "ANONYMOUS stands for the clients of listeners without authentication.",
        },
        authentication = authentication("scram-sha-512 by default."),
        acls = { type = "array", maxItems = 100, items = acl },
      },
    },
  },
}

---How clients must speak to a listener.
---@param listener table
---@return string
local function manner(listener)
  return endpoints.protocol(listener) .. (listener.authentication == "tls" and "+certificate" or "")
end

---For a broker's Pod, so that a later spec can be compared with what runs.
---@param ctx neap.Context
---@return string?
function schema.secured(ctx)
  local list = {}
  for _, listener in ipairs(ctx.spec.listeners) do
    list[#list + 1] = manner(listener) ~= "PLAINTEXT" and listener.name .. "=" .. manner(listener) or nil
  end
  table.sort(list)
  return list[1] and table.concat(list, " ")
end

---@class kafka.Running
---@field listeners table<string, string> The manner of each, by name.
---@field authorizes? boolean

---@param ctx neap.Context
---@return kafka.Running
local function running(ctx)
  local found = { listeners = {} }
  for _, pod in ipairs(Stages.pods(ctx)) do
    local secured = " " .. ((pod.metadata.annotations or {})[schema.LISTENERS] or "")
    found.authorizes = found.authorizes or stages.acls:of(pod) > 0
    for _, port in ipairs(pod.spec.containers[1].ports or {}) do
      local name = (port.name or ""):match("^%w+$")
      if name then
        found.listeners[name] = secured:match(" " .. name .. "=(%S+)") or "PLAINTEXT"
      end
    end
  end
  return found
end

---@param ctx neap.Context
---@param listener table
---@param field string
---@param now kafka.Running
local function check_listener(ctx, listener, field, now)
  local was, anonymous = now.listeners[listener.name], false
  for _, user in ipairs(ctx.spec.users or {}) do
    anonymous = anonymous or user.name == users.ANONYMOUS
  end
  if listener.tls and not ctx.spec.tls then
    ctx:refuse(field .. ".tls: needs spec.tls")
  elseif listener.authentication == "tls" and not listener.tls then
    ctx:refuse(field .. ".authentication: tls needs tls: true")
  elseif listener.authentication and not ctx.spec.users then
    ctx:refuse(field .. ".authentication: needs spec.users")
  elseif was and was ~= manner(listener) then
    local message = "%s: changing its tls or authentication would cut off its clients; add another listener, "
      .. "move them, and then remove this one"
    ctx:refuse(message:format(field))
  elseif was and ctx.spec.users and not (listener.authentication or now.authorizes or anonymous) then
    local message = "spec.users: the clients of the listener %s would be denied everything; give the user ANONYMOUS "
      .. "the ACLs that they need until they have moved"
    ctx:refuse(message:format(listener.name))
  end
end

---@param ctx neap.Context
local function check_users(ctx)
  if not ctx.spec.tls then
    ctx:refuse("spec.users: needs spec.tls, by which nodes know each other")
  elseif (pki.given_name(ctx) or names.principal(ctx)) ~= names.principal(ctx) then
    ctx:refuse(
      ("spec.tls.secretName: with spec.users, its common name must be %s"):format(names.principal(ctx))
    )
  end
  for index, user in ipairs(ctx.spec.users) do
    local field = ("spec.users[%d]"):format(index - 1)
    if user.name == users.ANONYMOUS and user.authentication then
      ctx:refuse(field .. ".authentication: ANONYMOUS has none")
    elseif user.name:find("%-tls$") then
      ctx:refuse(field .. ".name: cannot end in -tls, as the Secrets of certificates do")
    end
    for place, rule in ipairs(user.acls or {}) do
      local named = (rule.name and 1 or 0) + (rule.prefix and 1 or 0)
      if named ~= (rule.resource == "cluster" and 0 or 1) then
        local need = rule.resource == "cluster" and "the cluster has no name or prefix"
          or "needs either name or prefix"
        ctx:refuse(("%s.acls[%d]: %s"):format(field, place - 1, need))
      end
    end
  end
end

---@param ctx neap.Context
function schema.check(ctx)
  if ctx.spec.users then
    check_users(ctx)
  end
  local now = running(ctx)
  for index, listener in ipairs(ctx.spec.listeners) do
    check_listener(ctx, listener, ("spec.listeners[%d]"):format(index - 1), now)
  end
end

return schema
