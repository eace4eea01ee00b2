-- The key that signs tokens, and a Secret with a token for each role.
local neap = require("neap")
local settings = require("security.settings")

local tokens = {}

---@param bytes string
---@return string
local function encode(bytes)
  return (neap.base64.encode(bytes):gsub("[+/=]", { ["+"] = "-", ["/"] = "_", ["="] = "" }))
end

---A JSON Web Token.
---@param key string
---@param role string
---@return string
local function sign(key, role)
  local text = encode('{"alg":"HS256"}') .. "." .. encode(neap.json.encode({ sub = role }))
  return text .. "." .. encode(neap.crypto.hmac("sha256", key, text))
end

---@param name string
---@param values table<string, string>
---@param directives neap.Directives
---@return neap.Object
local function secret(name, values, directives)
  return {
    apiVersion = "v1",
    kind = "Secret",
    metadata = { name = name },
    stringData = values,
    neap = directives,
  }
end

---Another key would void every token. So it is made once and outlives the parent, and signs only when read back.
---@param ctx neap.Context
---@return neap.Object[]
function tokens.secrets(ctx)
  local name, new = ctx.name .. "-tokens", ctx:random(43)
  local own = { key = new, broker = sign(new, settings.BROKER_ROLE), proxy = sign(new, settings.PROXY_ROLE) }
  local list = { secret(name, own, { update = "once", prune = "keep", adopt = true }) }
  local live = ctx:get("v1/Secret", name)
  local key = live and neap.base64.decode((live.data or {}).key or "")
  if not key or key == "" then
    ctx:wait(("the Secret %s has no key yet"):format(name))
  end
  for _, role in ipairs(key and key ~= "" and ctx.spec.roles or {}) do
    if role.name ~= settings.ANONYMOUS then
      table.insert(
        list,
        secret(("%s-role-%s"):format(ctx.name, role.name), { token = sign(assert(key), role.name) }, {})
      )
    end
  end
  return list
end

return tokens
