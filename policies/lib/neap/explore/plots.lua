-- The outlines of stories. A beat names the moves to draw from, and may say to whom it happens and for how long.
local moves = require("neap.explore.moves")

---@class neap.explore.Beat
---@field [1]? string In a plot, stands for `moves`.
---@field moves? string Names of moves, or "trouble" or "change" for any of that group.
---@field first? string The one of those to try first.
---@field who? neap.explore.Who
---@field pause? number|"settle" Seconds until the next move, if not the move's own.
---@field chance? integer In percent, if it may be left out.
---@field every? boolean It happens to each Pod that `who` fits.
---@field pod? string One of those.
---@field size? integer For `resize`.

---@alias neap.explore.Plot { weight: integer, [integer]: neap.explore.Beat }

local WEAKEN, DEMAND = "offer offer offer fail unready hang", "image image evict drain replace restart shrink"

---Most faults of a policy need a weakened system, and then a demand on it.
---@type neap.explore.Plot[]
local PLOTS = {
  {
    weight = 30,
    { "count", pause = "settle", chance = 10 },
    { "trouble", chance = 70 },
    { "trouble", chance = 50 },
    { "change" },
    { "change change trouble" },
    { "change change trouble", chance = 50 },
    { "change change trouble", chance = 40 },
  },
  {
    weight = 14,
    { "offer", pause = 20 },
    { "offer", chance = 20 },
    { DEMAND, who = "other" },
    { "change", chance = 30 },
  },
  { weight = 6, { "offer", pause = 20 }, { "evict evict drain", who = "other" }, { "evict", who = "other" } },
  {
    weight = 8,
    { WEAKEN },
    { "unready unready hang", who = "other" },
    { "image restart evict", who = "same" },
  },
  { weight = 5, { "mistake mistake mistake pause" }, { "delete terminate" }, { "change", chance = 30 } },
  -- The system runs in another mode.
  {
    weight = 8,
    { "switch", pause = "settle" },
    { WEAKEN, chance = 40 },
    { "image image restart evict drain replace shrink" },
    { "evict", chance = 30 },
  },
  { weight = 7, { "failover", who = "replica", pause = "settle", chance = 60 }, { "upgrade" } },
  {
    weight = 5,
    { WEAKEN, chance = 30 },
    { "replace" },
    { "replace replace shrink evict image", who = "other" },
  },
  { weight = 3, { "replace", pause = 0 }, { "replace", who = "other" } },
  -- A member is lost while it leaves.
  { weight = 4, { "offer", chance = 50 }, { "replace shrink", pause = 6 }, { "delete", who = "moving" } },
  -- A rollout goes wrong.
  { weight = 3, { "image", pause = 4 }, { "fail hang offer", who = "moving", pause = 40 }, { "change" } },
  -- A change has to wait, and repair and drains must not.
  { weight = 3, { "forbidden" }, { "delete terminate drain loseNode fail" }, { "change", chance = 50 } },
  {
    weight = 6,
    { "window approval" },
    { "image image tune shrink replace restart hibernate operate" },
    { "change trouble" },
    { "change trouble", chance = 50 },
  },
  -- A rule is set in the middle of a change.
  { weight = 2, { "image shrink replace operate" }, { "window approval" }, { "change trouble" } },
  -- An operation meets trouble.
  { weight = 4, { WEAKEN, chance = 50 }, { "operate", who = "other" }, { "change trouble cancel" } },
  -- The primary is gone, and a person gives up its writes.
  {
    weight = 2,
    { "offer fail", who = "replica" },
    { "fail loseNode", who = "primary", pause = 40 },
    { "destroy", who = "replica" },
    { "change", chance = 30 },
  },
  -- Few copies of the data.
  {
    weight = 5,
    { "resize", size = 1, pause = "settle" },
    { "fail unclaim" },
    { "replace replace image restart drain evict hibernate", who = "same" },
  },
  {
    weight = 2,
    { "resize", size = 1, pause = "settle" },
    { "unclaim" },
    { "fail", who = "same" },
    { "replace", who = "same" },
  },
  {
    weight = 4,
    { "unclaim", who = "other", every = true, pause = 0 },
    { "unclaim fail", who = "same", chance = 70 },
    { "image hibernate shrink replace drain" },
  },
  {
    weight = 6,
    { "resize", size = 2, pause = "settle" },
    { "offer offer trouble", pause = 1 },
    { "shrink shrink replace evict", pause = 3 },
    { "delete", who = "moving" },
  },
  -- The node dies for good.
  {
    weight = 3,
    { "loseNode", pause = 100 },
    { "replace shrink", who = "same", pause = 40, chance = 70 },
    { "change", chance = 50 },
  },
  -- Everything stops, and the last primary is slow to return.
  {
    weight = 5,
    { "remove remove remove hibernate", pause = 40 },
    { "revive", pause = 0.5 },
    { "fail", who = "primary", pause = 40 },
  },
  -- Everything stops, and neap has missed a failover.
  {
    weight = 2,
    { "outage", pause = 1 },
    { "failover", who = "replica", pause = 10 },
    { "delete", who = "other", every = true, pause = 1 },
    { "delete", who = "same", pause = 40 },
  },
}

---@param dice neap.explore.Dice
---@param beat neap.explore.Beat
---@return string name Of a move, or of a group.
local function draw_name(dice, beat)
  local names = {}
  for name in beat.moves:gmatch("%S+") do
    table.insert(names, { name = name, weight = 1 })
  end
  return assert(dice:weighted(names)).name
end

---@param dice neap.explore.Dice
---@param beat neap.explore.Beat
---@param last string? The move before.
---@param again boolean The last one drawn for this beat was not possible.
---@return string
local function draw_move(dice, beat, last, again)
  local name, group = not again and beat.first or draw_name(dice, beat), {}
  for each, kind in pairs(moves) do
    group[#group + 1] = kind[name] and { name = each, weight = kind[name] } or nil
  end
  -- The same thing twice, as to two members, is what gates most often forget.
  if last and moves[last][name] and dice:chance(35) then
    return last
  end
  return group[1] and assert(dice:weighted(group)).name or name
end

---@param dice neap.explore.Dice
---@return neap.explore.Beat[]
local function draw_plot(dice)
  local beats = {}
  for _, beat in ipairs(assert(dice:weighted(PLOTS))) do
    if dice:chance(beat.chance or 100) then
      local copy =
        { moves = beat[1], who = beat.who, pause = beat.pause, every = beat.every, size = beat.size }
      copy.first = draw_name(dice, copy)
      table.insert(beats, copy)
    end
  end
  return beats
end

return { draw = draw_plot, move = draw_move }
