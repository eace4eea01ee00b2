-- Random choices that follow from a seed, the same on every platform.
---@class neap.explore.Dice
---@field state { seed: integer } Its seed moves on with each throw.
local Dice = {}
Dice.__index = Dice

---@param state { seed: integer }
---@return neap.explore.Dice
function Dice.new(state)
  return setmetatable({ state = state }, Dice)
end

---From 1 to `count`.
---@param count integer
---@return integer
function Dice:throw(count)
  self.state.seed = (self.state.seed + 0x9e3779b9) & 0xffffffff
  local bits = self.state.seed
  bits = (bits ~ bits >> 16) * 0x21f0aaad & 0xffffffff
  bits = (bits ~ bits >> 15) * 0x735a2d97 & 0xffffffff
  return (bits ~ bits >> 15) % count + 1
end

---@param percent integer
---@return boolean
function Dice:chance(percent)
  return self:throw(100) <= percent
end

---@generic T
---@param list T[]
---@return T?
function Dice:pick(list)
  return #list > 0 and list[self:throw(#list)] or nil
end

---@generic T: { weight: integer }
---@param list T[]
---@return T?
function Dice:weighted(list)
  local total = 0
  for _, item in ipairs(list) do
    total = total + item.weight
  end
  local left = total > 0 and self:throw(total) or 0
  for _, item in ipairs(list) do
    left = left - item.weight
    if left <= 0 then
      return item
    end
  end
  return nil
end

return Dice
