-- How certificates are stored. The keys here are part of the stored format.
local neap = require("neap")

local format = {
  SECRET = "v1/Secret",
  ROLE = "pki.neap.dev/role", -- label: authority, trust or certificate
  SIGNER = "pki.neap.dev/signer", -- the number of a CA of neap's, or the hash of someone else's
  SUBJECT = "pki.neap.dev/subject", -- the hash of a certificate's names
  CHANGED = "pki.neap.dev/changed", -- when a Secret was last rewritten
  OFFERED = "pki.neap.dev/offered", -- on a Pod: the stamp of its Secret
  SERVES = "pki.neap.dev/serves", -- on a Pod: the stamp that it was seen to serve, and when that expires
}

---@param object neap.Object?
---@param key string
---@return string?
function format.annotation(object, key)
  return object and (object.metadata.annotations or {})[key]
end

---@param secret neap.Object?
---@param key string
---@return string text Empty if there is none.
function format.value(secret, key)
  return neap.base64.decode(secret and (secret.data or {})[key] or "") or ""
end

---The certificates in any text, each in one spelling.
---@param text string
---@return string[]
function format.split(text)
  local list = {}
  for body in text:gmatch("%-BEGIN CERTIFICATE%-+([%w+/=%s]+)%-+END CERTIFICATE") do
    local lines = body:gsub("%s", ""):gsub(("."):rep(64), "%0\n"):gsub("\n$", "")
    table.insert(list, ("-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"):format(lines))
  end
  return list
end

---The certificates of all the texts, once each and always in the same order.
---@param texts string[]
---@return string
function format.bundle(texts)
  local read, set, list = {}, {}, {}
  for _, text in ipairs(texts) do
    for _, certificate in ipairs(not read[text] and format.split(text) or {}) do
      set[certificate] = true
    end
    read[text] = true
  end
  for certificate in pairs(set) do
    table.insert(list, certificate)
  end
  return table.concat(list)
end

---Renewals are repairs, so that a paused parent or a refused spec lets nothing expire.
---@param name string
---@param role string
---@param annotations table<string, string?>
---@param values table<string, string?>
---@return neap.Object
function format.secret(name, role, annotations, values)
  return {
    apiVersion = "v1",
    kind = "Secret",
    metadata = { name = name, labels = { [format.ROLE] = role }, annotations = annotations },
    stringData = values,
    neap = { repair = true },
  }
end

return format
