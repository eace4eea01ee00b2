-- The encoding of Kafka's "flexible" message versions.
--
-- A type is the name of a primitive, `{ each = TYPE }` for an array, or a list of `{ name, TYPE }` for a structure.
-- Null strings and arrays are nil. Tagged fields are skipped, unless the structure has them in `tags`, by number.
local wire = {}

---@alias kafka.Type string|table

local FIXED = { int8 = ">i1", int16 = ">i2", uint16 = ">I2", int32 = ">i4", int64 = ">i8", uuid = "c16" }
local ZERO = { int8 = 0, int16 = 0, uint16 = 0, int32 = 0, int64 = 0, uuid = "" }

---@param number integer
---@return string
local function varint(number)
  return number < 0x80 and string.char(number) or string.char(number & 0x7F | 0x80) .. varint(number >> 7)
end

---A number that is left out is zero.
---@param shape kafka.Type
---@param value any
---@return string
function wire.encode(shape, value)
  if FIXED[shape] then
    return string.pack(FIXED[shape], value or ZERO[shape])
  elseif value == nil then
    return "\0"
  elseif type(shape) == "string" then
    return varint(#value + 1) .. value
  end
  local parts = {}
  for index, part in ipairs(shape.each and value or shape) do
    parts[index] = shape.each and wire.encode(shape.each, part) or wire.encode(part[2], value[part[1]])
  end
  if shape.each then
    return varint(#value + 1) .. table.concat(parts)
  end
  local tagged = {}
  for tag, field in pairs(shape.tags or {}) do
    local bytes = wire.encode(field[2], value[field[1]])
    table.insert(tagged, varint(tag) .. varint(#bytes) .. bytes)
  end
  return table.concat(parts) .. varint(#tagged) .. table.concat(tagged)
end

---@param bytes string
---@param at integer
---@return integer count
---@return integer next
local function read_varint(bytes, at)
  local number = 0
  for shift = 0, 28, 7 do
    local byte = assert(bytes:byte(at))
    number, at = number | (byte & 0x7F) << shift, at + 1
    if byte < 0x80 then
      return number, at
    end
  end
  error("a number is too long")
end

local read

---@param tags table? The fields to read, by tag.
---@param value table? Gets them.
---@param bytes string
---@param at integer
---@return integer next
local function read_tags(tags, value, bytes, at)
  local count, tag, size
  count, at = read_varint(bytes, at)
  for _ = 1, count do
    tag, at = read_varint(bytes, at)
    size, at = read_varint(bytes, at)
    if value and tags and tags[tag] then
      value[tags[tag][1]] = read(tags[tag][2], bytes, at)
    end
    at = at + size
  end
  return at
end

---@param shape kafka.Type
---@param bytes string
---@param at integer
---@return any value
---@return integer next
function read(shape, bytes, at)
  if FIXED[shape] then
    return string.unpack(FIXED[shape], bytes, at)
  end
  local value = {}
  if type(shape) == "table" and not shape.each then
    for index = 1, #shape do
      value[shape[index][1]], at = read(shape[index][2], bytes, at)
    end
    return value, read_tags(shape.tags, value, bytes, at)
  end
  local length
  length, at = read_varint(bytes, at)
  if length == 0 then
    return nil, at
  elseif type(shape) == "string" then
    return bytes:sub(at, at + length - 2), at + length - 1
  end
  for index = 1, length - 1 do
    value[index], at = read(shape.each, bytes, at)
  end
  return value, at
end

---Decodes a header's tagged fields and the structure after them.
---@param shape kafka.Type
---@param bytes string
---@param at integer
---@return table? value Nil unless it ends exactly where the bytes do.
function wire.decode(shape, bytes, at)
  local ok, value, after = pcall(function()
    return read(shape, bytes, read_tags(nil, nil, bytes, at))
  end)
  return ok and after == #bytes + 1 and value or nil
end

return wire
