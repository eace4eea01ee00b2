-- Names and passwords as text in a script for psql.
local neap = require("neap")

local sql = {}

local ITERATIONS = 4096

---@param name string
---@return string
function sql.name(name)
  return '"' .. name:gsub('"', '""') .. '"'
end

---@param text string
---@return string
function sql.text(text)
  return "E'" .. text:gsub("['\\]", "%0%0") .. "'"
end

---@param text string
---@return string
function sql.in_uri(text)
  return (text:gsub("[^%w._~-]", function(byte)
    return ("%%%02X"):format(byte:byte())
  end))
end

---Runs a statement unless a query finds a row.
---@param query string
---@param statement string
---@return string
function sql.unless(query, statement)
  return ("select %s where not exists (%s) \\gexec"):format(sql.text(statement), query)
end

---What PostgreSQL stores of a password (RFC 5803), so that the password itself is never sent.
---@param password string
---@param seed string For the salt.
---@return string
function sql.verifier(password, seed)
  local crypto, base64 = neap.crypto, neap.base64.encode
  local salt = crypto.digest("sha256", seed):sub(1, 16)
  local salted = crypto.pbkdf2("sha256", password, salt, ITERATIONS)
  local stored = crypto.digest("sha256", crypto.hmac("sha256", salted, "Client Key"))
  local server = crypto.hmac("sha256", salted, "Server Key")
  return ("SCRAM-SHA-256$%d:%s$%s:%s"):format(ITERATIONS, base64(salt), base64(stored), base64(server))
end

return sql
