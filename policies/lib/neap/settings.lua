-- Settings that people write in a spec, and that end up in a system's configuration file.
local neap = require("neap")

local settings = {}

---@alias neap.Settings table<string, string|integer>

---How one system reads its settings.
---@class neap.SettingRules
---@field managed? string Names that the policy sets itself, between spaces. `server.*` stands for a prefix.
---@field refused? table<string, string> Other names that cannot be set, each with the reason.
---@field key? fun(name: string): string What the system compares, such as `string.lower`; the name by default.
---@field ascii? boolean Values are written unescaped, so they have only printable ASCII and no backslash.
---@field fault? fun(key: string, value: string): string? The system's own objection to a setting, if any.
---@field dotted? boolean Messages say `spec.config.name`, in place of `spec.config["name"]`.

---@param rules neap.SettingRules
---@param name string
---@return string
local function key_of(rules, name)
  return rules.key and rules.key(name) or name
end

---@param rules neap.SettingRules
---@param key string
---@return string?
local function reserved(rules, key)
  for name, reason in pairs(rules.refused or {}) do
    if key_of(rules, name) == key then
      return reason
    end
  end
  for name, star in (rules.managed or ""):gmatch("([^%s*]+)(%*?)") do
    local managed = key_of(rules, name)
    if managed == (star == "" and key or key:sub(1, #managed)) then
      return "the policy manages this setting"
    end
  end
  return nil
end

---@param rules neap.SettingRules
---@param value string
---@return string?
local function unprintable(rules, value)
  if rules.ascii and (value:find("[^ -~]") or value:find("\\", 1, true)) then
    return "a value has only printable ASCII characters, and no backslash"
  end
  return value:find("%c") and "the value has a control character" or nil
end

local NAME, BAD_NAME = "^%w[%w._-]*$", "a name has only letters, digits, dots, dashes and underscores"

---Why a setting cannot be taken, if so. What passes stays on its own line of a file, and sets only itself.
---@param rules neap.SettingRules
---@param name string
---@param value string|integer
---@return string?
function settings.fault(rules, name, value)
  if not name:find(NAME) then
    return BAD_NAME
  end
  local key, text = key_of(rules, name), tostring(value)
  return reserved(rules, key) or unprintable(rules, text) or rules.fault and rules.fault(key, text) or nil
end

---@param rules neap.SettingRules
---@param field string
---@param name string
---@param why string
---@return string
local function message(rules, field, name, why)
  if not rules.dotted then
    return ("%s[%s]: %s"):format(field, neap.json.encode(name), why)
  elseif why == BAD_NAME then
    return ("%s: %s is not the name of a setting: %s"):format(field, neap.json.encode(name), why)
  end
  return ("%s.%s: %s"):format(field, name, why)
end

---Refuses the spec over the first setting that cannot be taken, or that is given twice in different spellings.
---@param ctx neap.Context
---@param rules neap.SettingRules
---@param values neap.Settings?
---@param field string Where the parent has them, such as "spec.config".
function settings.check(ctx, rules, values, field)
  local spellings = {}
  for name, value in pairs(values or {}) do
    local key = key_of(rules, name)
    local why = settings.fault(rules, name, value)
      or spellings[key] and ("is the same setting as %s"):format(spellings[key])
    if why then
      ctx:refuse(message(rules, field, name, why))
    end
    spellings[key] = name
  end
end

---Lays each table over the ones before it; nil ones are skipped. Of two spellings of a name, the later stays.
---@param rules neap.SettingRules
---@param ... neap.Settings?
---@return neap.Settings
function settings.merge(rules, ...)
  local merged, spellings = {}, {}
  for index = 1, select("#", ...) do
    for name, value in pairs(select(index, ...) or {}) do
      local key = key_of(rules, name)
      merged[spellings[key] or name] = nil
      merged[name], spellings[key] = value, name
    end
  end
  return merged
end

---Java reads properties as Latin-1, and gives the backslash a meaning.
---@param character string
---@return string
local function escape(character)
  local code = utf8.codepoint(character)
  if code > 0xFFFF then
    return ("\\u%04x\\u%04x"):format(0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF))
  elseif code < 0x20 or code > 0x7E then
    return ("\\u%04x"):format(code)
  end
  return character == "\\" and "\\\\" or character
end

---@param text string
---@return string
local function escaped(text)
  return text:find("^[ -[^-~%]]*$") and text or (text:gsub(utf8.charpattern, escape))
end

---The text of a Java properties file, sorted by name. Values are escaped; a name that `fault` refuses is an error.
---@param values neap.Settings
---@return string
function settings.properties(values)
  local lines = {}
  for name, value in pairs(values) do
    if not name:find(NAME) then
      error(("%s: %s"):format(neap.json.encode(name), BAD_NAME), 2)
    end
    table.insert(lines, ("%s=%s\n"):format(name, escaped(tostring(value))))
  end
  return table.concat(lines)
end

return settings
