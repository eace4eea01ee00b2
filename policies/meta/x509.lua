---@meta neap.pki.x509

---What `neap.pki` is built on. Policies use that instead.
local x509 = {}

---@class neap.pki.Facts
---@field not_before integer
---@field not_after integer
---@field is_ca boolean
---@field common_name string
---@field key? string In PKCS#8.

---@param seed string
---@return string key
function x509.key(seed) end

---@param request { key: string, common_name: string, names?: string[], not_before: integer, not_after: integer, issuer?: string, issuer_key?: string }
---@return string certificate That of a CA, if there is no issuer.
function x509.issue(request) end

---Fails unless `key` is the key of the chain's first certificate, and the chain leads to one of `roots`.
---@param chain string
---@param key? string
---@param roots? string
---@return neap.pki.Facts?
---@return string? err
function x509.read(chain, key, roots) end

return x509
