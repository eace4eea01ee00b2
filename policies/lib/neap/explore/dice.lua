-- Random choices that follow from a seed, the same on every platform.
---@class neap.explore.Dice
---@field state { seed: integer } Its seed moves on with each throw.
---@field place? integer What is left of the one given to `even`, and
---@field range? integer of its range.
local Dice = {}
Dice.__index = Dice

---@param state { seed: integer }
---@return neap.explore.Dice
function Dice.new(state)
  return setmetatable({ state = state }, Dice)
end

---Dice whose weighted choices and chances are the digits of `place`, for as long as it lasts.
---Places that are spread evenly then give each series of choices its share, where chance would leave some out.
---@param state { seed: integer }
---@param place integer Below 2^32.
---@return neap.explore.Dice
function Dice.even(state, place)
  return setmetatable({ state = state, place = place, range = 1 << 32 }, Dice)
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

---@generic T: { weight: integer }
---@param list T[]
---@return T?
function Dice:weighted(list)
  local total = 0
  for _, item in ipairs(list) do
    total = total + item.weight
  end
  local unit = total > 0 and (self.range or 0) // total or 0
  local left = unit > 0 and self.place % (unit * total) or total > 0 and self:throw(total) - 1 or 0
  for _, item in ipairs(list) do
    local share = item.weight * math.max(unit, 1)
    if left < share then
      self.place, self.range = left, unit > 0 and share or nil
      return item
    end
    left = left - share
  end
  return nil
end

---@param percent integer
---@return boolean
function Dice:chance(percent)
  return self:weighted({ { weight = percent, yes = true }, { weight = 100 - percent } }).yes == true
end

---@generic T
---@param list T[]
---@return T?
function Dice:pick(list)
  return #list > 0 and list[self:throw(#list)] or nil
end

return Dice
