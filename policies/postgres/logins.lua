-- The Secret of each role that can log in: those of the spec, and the policy's own.
local neap = require("neap")
local sql = require("sql")

local logins = {}

---A name that Kubernetes would not take gets a hash, so that two roles never share a Secret.
---@param ctx neap.Context
---@param role string
---@return string
function logins.secret_name(ctx, role)
  local plain = role:lower():gsub("[^a-z0-9]+", "-"):match("^%-?(.-)%-?$")
  local hashed = (plain .. "-" .. neap.hash(role):sub(1, 8)):gsub("^%-", "")
  return ("%s-role-%s"):format(ctx.name, plain == role and role or hashed)
end

---@param ctx neap.Context
---@param role table
---@return string
local function database_of(ctx, role)
  for _, database in ipairs(not role.database and ctx.spec.databases or {}) do
    if database.owner == role.name then
      return database.name
    end
  end
  return role.database or "postgres"
end

---@param ctx neap.Context
---@param role table
---@param password string
---@return table<string, string>
local function entries(ctx, role, password)
  local database = database_of(ctx, role)
  ---@param service string
  ---@return string host, string uri
  local function address(service)
    local host = ("%s-%s.%s.svc"):format(ctx.name, service, ctx.namespace)
    local who, query =
      sql.in_uri(role.name) .. ":" .. sql.in_uri(password), ctx.spec.tls and "?sslmode=require" or ""
    return host, ("postgresql://%s@%s:5432/%s%s"):format(who, host, sql.in_uri(database), query)
  end
  local values = { username = role.name, password = password, port = "5432", dbname = database }
  values.host, values.uri = address("rw")
  values["pooler-uri"] = ctx.spec.pooler and select(2, address("pooler"))
  return values
end

---@class postgres.Login
---@field secret? neap.Object As it is to be; nil while that cannot be known.
---@field password? string Nil until the Secret has it.
---@field seed? string For the salt. It stays the same, since PgBouncer keeps keys that depend on it.
---@field version? string Changes with the password.

---The password is whatever the Secret holds, so a person can choose it beforehand, or change it.
---@param ctx neap.Context
---@param role table
---@return postgres.Login
function logins.of(ctx, role)
  local name = logins.secret_name(ctx, role.name)
  local live, failure = ctx:get("v1/Secret", name), nil
  if not live then
    live, failure = ctx:fetch("v1/Secret", name)
  end
  if failure then
    ctx:wait(("the Secret %s cannot be read"):format(name))
    return {}
  end
  local password = live and neap.base64.decode((live.data or {}).password or "")
  password = password ~= "" and password or nil
  local data = {}
  for key, value in pairs(entries(ctx, role, password or ctx:random(32))) do
    data[key] = neap.base64.encode(value)
  end
  local directives = { prune = "keep", adopt = true, repair = role.own }
  return {
    secret = {
      apiVersion = "v1",
      kind = "Secret",
      metadata = { name = name },
      data = data,
      neap = directives,
    },
    password = password,
    seed = live and live.metadata.uid,
    version = live and live.metadata.uid .. "/" .. live.metadata.resourceVersion,
  }
end

return logins
