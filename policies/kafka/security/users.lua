-- Each user's Secret, and the SCRAM credentials that Kafka has of it.
local neap = require("neap")
local admin = require("admin")
local pki = require("neap.pki")
local protocol = require("protocol")

local users = { ANONYMOUS = "ANONYMOUS" }

local SHA_512, ITERATIONS = 2, 4096

-- Salting a password takes milliseconds of a pass's time.
local AT_ONCE = 20

---@class kafka.Login
---@field password? string Nil until the Secret has it.
---@field salt? string
---@field version? string Changes with the Secret.

---The password is whatever the Secret holds, so a person can choose it beforehand, or change it.
---@param ctx neap.Context
---@param user string
---@param name string Of its Secret.
---@param found neap.Result
---@return neap.Object? secret
---@return kafka.Login
local function login_of(ctx, user, name, found)
  local live = found.object
  if found.error then
    ctx:wait(("the Secret %s cannot be read"):format(name))
    return nil, {}
  end
  local stored = live and neap.base64.decode((live.data or {}).password or "")
  local password = stored ~= "" and stored or ctx:random(32)
  local jaas = 'org.apache.kafka.common.security.scram.ScramLoginModule required username="%s" password="%s";'
  local quoted = password:gsub('[\\"]', "\\%0"):gsub("\n", "\\n"):gsub("\r", "\\r")
  local data = { username = user, password = password, ["sasl.jaas.config"] = jaas:format(user, quoted) }
  for key, value in pairs(data) do
    data[key] = neap.base64.encode(value)
  end
  local secret = { apiVersion = "v1", kind = "Secret", metadata = { name = name }, data = data }
  secret.neap = { prune = "keep", adopt = true }
  if not (live and stored == password) then
    return secret, {}
  end
  local version = neap.hash({ live.metadata.uid, live.metadata.resourceVersion }):sub(1, 10)
  return secret, { password = password, salt = live.metadata.uid, version = version }
end

---With `tls.secretName` there is no CA to sign a user's certificate.
---@param ctx neap.Context
---@return neap.Object[] secrets
---@return table<string, kafka.Login> logins
function users.secrets(ctx)
  local secrets, logins, found, requests = {}, {}, {}, {}
  for _, user in ipairs(ctx.spec.users or {}) do
    local name = ("%s-user-%s"):format(ctx.name, user.name)
    if user.authentication == "tls" and not ctx.spec.tls.secretName then
      secrets[#secrets + 1] = pki.certificate(ctx, name, { common_name = user.name, combined = true })
    elseif user.authentication ~= "tls" and user.name ~= users.ANONYMOUS then
      found[user.name] = { name = name, object = ctx:get("v1/Secret", name) }
      requests[user.name] = not found[user.name].object and { fetch = { kind = "v1/Secret", name = name } }
        or nil
    end
  end
  local fetched = ctx:probe(requests)
  for user, cached in pairs(found) do
    secrets[#secrets + 1], logins[user] = login_of(ctx, user, cached.name, fetched[user] or cached)
  end
  return secrets, logins
end

---@param reply table
---@param logins table<string, kafka.Login>
---@return table<string, true> known
---@return table[] deletions
local function compare(reply, logins)
  local known, deletions = {}, {}
  for _, result in ipairs(reply.results or {}) do
    for _, credential in ipairs(result.credentials or {}) do
      if logins[result.name] and credential.mechanism == SHA_512 then
        known[result.name] = true
      else
        table.insert(deletions, { name = result.name, mechanism = credential.mechanism })
      end
    end
  end
  return known, deletions
end

---Kafka shows who has a password, but not which. So the record has the versions of the Secrets that it was given.
---@param ctx neap.Context
---@param set neap.Set
---@param logins table<string, kafka.Login>
---@return string? waiting
---@return boolean? refused
function users.store(ctx, set, logins)
  local reply, unknown = admin.passwords(ctx, set)
  if not reply then
    return unknown
  end
  local known, deletions = compare(reply, logins)
  local given, upserts, waiting = {}, {}, nil
  for name, login in pairs(logins) do
    if not login.version then
      waiting = ("the Secret of the user %s is being made"):format(name)
    elseif known[name] and (ctx.memory.passwords or {})[login.version] then
      given[login.version] = true
    elseif #upserts < AT_ONCE then
      local salted = neap.crypto.pbkdf2("sha512", assert(login.password), assert(login.salt), ITERATIONS)
      table.insert(
        upserts,
        { name = name, mechanism = SHA_512, iterations = ITERATIONS, salt = login.salt, salted = salted }
      )
    end
  end
  ctx.memory.passwords = given
  if not (upserts[1] or deletions[1]) then
    return waiting
  end
  -- One request may name a user only once.
  local body = { upserts = upserts, deletions = { not upserts[1] and deletions[1] or nil } }
  local reason = upserts[1] and ("store %d passwords"):format(#upserts)
    or "delete the password of a user that is gone"
  local done, why, refused =
    admin.change(ctx, set, { { protocol.AlterUserScramCredentials, body }, reason = reason })
  for _, upsert in ipairs(done and upserts or {}) do
    given[logins[upsert.name].version] = true
  end
  return why, refused
end

return users
