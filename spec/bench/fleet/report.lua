-- Reads lines "PEER FIGURE VALUE" and prints each figure's median and range for each peer, as a Markdown table.
local ROWS = {
  { "converge", "Converge, s" },
  { "cpu", "Its CPU, s" },
  { "idle_rss", "Peak RSS when idle, MiB" },
  { "rss", "Peak RSS, MiB" },
  { "restart_rss", "Peak RSS on restart, MiB" },
  { "restart_cpu", "CPU on restart, s" },
  { "writes", "Writes per parent" },
  { "restart_writes", "Writes on restart" },
}

local peers, samples = {}, {}
for line in io.lines() do
  local peer, figure, value = line:match("^(%S+) (%S+) (%S+)$")
  if not samples[peer] then
    samples[peer] = {}
    table.insert(peers, peer)
  end
  samples[peer][figure] = samples[peer][figure] or {}
  table.insert(samples[peer][figure], tonumber(value))
end

local function median(peer, figure)
  local values = samples[peer] and samples[peer][figure]
  if not values then
    return nil
  end
  table.sort(values)
  return (values[(#values + 1) // 2] + values[#values // 2 + 1]) / 2
end

local compared = {}
for _, peer in ipairs({ "controller-runtime", "release" }) do
  compared[#compared + 1] = samples.neap and samples[peer] and peer or nil
end

local function print_row(cells)
  print(("| %s |"):format(table.concat(cells, " | ")))
end

local heads = { "", table.unpack(peers) }
for _, peer in ipairs(compared) do
  table.insert(heads, "neap / " .. peer)
end
print_row(heads)
print(("| --- "):rep(#heads) .. "|")
for _, row in ipairs(ROWS) do
  local cells, figure = { row[2] }, row[1]
  for _, peer in ipairs(peers) do
    local middle, values = median(peer, figure), samples[peer][figure]
    local range = values[1] < values[#values] and (" (%.3g to %.3g)"):format(values[1], values[#values]) or ""
    table.insert(cells, ("%.3g"):format(middle) .. range)
  end
  for _, peer in ipairs(compared) do
    local theirs = median(peer, figure)
    table.insert(cells, theirs > 0 and ("%.2f"):format(median("neap", figure) / theirs) or "")
  end
  print_row(cells)
end
