-- What the stock models and those of the shipped policies have in common.
local shared = {}

---@class neap.models.Clock
---@field now number
---@field wake? number Seconds until the first delay ends.

---Whether a delay, counted from the first time of asking, has passed.
---@param clock neap.models.Clock
---@param holder table It keeps the delay's end.
---@param seconds number
---@param key? string Where, if not in `due`.
---@return true?
function shared.elapsed(clock, holder, seconds, key)
  key = key or "due"
  holder[key] = holder[key] or clock.now + seconds
  if holder[key] > clock.now + 0.001 then
    clock.wake = math.min(clock.wake or math.huge, holder[key] - clock.now)
    return nil
  end
  holder[key] = nil
  return true
end

---Offers a command that `on: false` undoes.
---@param offers neap.ModelOffer[]
---@param command neap.ModelCommand
---@param weight? integer
function shared.offer(offers, command, weight)
  local undo = { on = false }
  for key, value in pairs(command) do
    undo[key] = value
  end
  table.insert(offers, { command = command, undo = undo, weight = weight })
end

return shared
