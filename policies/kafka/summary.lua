-- Shortens the list of all partitions within the Pod, when it is too long for a probe. Kafka cannot filter it.
--
-- The lines are `topic NAME`, `INDEX LEADER REPLICAS ISR` for some of that topic's partitions, `broker ID HELD FIRST
-- IN_SYNC` for all brokers that hold any, and last `end whole`, or `end cut` if there was no room for all that matter.
local summary = {}

-- It reads a reply to Metadata as hex digits. With no `ids` it lists the partitions that are under-replicated, and some
-- whose first replica does not lead. With `ids`, such as 3,7, it lists all that those brokers hold.
local PROGRAM = [[
function take(bytes,  line) {
  while (size - at + 1 < 2 * bytes) {
    if ((getline line) <= 0) exit 1
    buffer = substr(buffer, at) line; at = 1; size = length(buffer)
  }
  at += 2 * bytes
  return substr(buffer, at - 2 * bytes, 2 * bytes)
}
function varint(  byte) { byte = BYTE[take(1)]; return byte < 128 ? byte : byte - 128 + 128 * varint() }
function compact(width,  count) { count = varint(); return count ? take(width * (count - 1)) : "" }
function tags(  count) { for (count = varint(); count > 0; count--) { varint(); take(varint()) } }
function numbers(hex,  text, i, j, n) {
  for (i = 1; i < length(hex); i += 8) {
    for (n = j = 0; j < 8; j += 2) n = 256 * n + BYTE[substr(hex, i + j, 2)]
    text = text (i > 1 ? "," : "") sprintf("%d", n < 2147483648 ? n : -1)
  }
  return text
}
function letters(hex,  text, i) {
  for (i = 1; i < length(hex); i += 2) text = text sprintf("%c", BYTE[substr(hex, i, 2)])
  return text
}
function is_wanted(hex,  i) {
  for (i = 1; i < length(hex); i += 8) if (substr(hex, i, 8) in wanted) return 1
  return 0
}
function list(head, replicas, isr,  line) {
  if (written > ROOM) { cut = 1; return }
  line = numbers(substr(head, 5, 8)) " " numbers(substr(head, 13, 8)) " " numbers(replicas) " " numbers(isr)
  if (name != "") line = "topic " letters(name) "\n" line
  name = ""; written += length(line) + 1
  print line
}
function partition(  head, replicas, isr) {
  head = take(14); replicas = compact(4); isr = compact(4); compact(4); tags()
  if (replicas == "") exit 1
  holders[replicas]++; followers[isr]++
  if (ids != "") { if (is_wanted(replicas)) list(head, replicas, isr) }
  else if (length(isr) < length(replicas)) list(head, replicas, isr)
  else if (substr(head, 13, 8) != substr(replicas, 1, 8) && displaced++ < DISPLACED) list(head, replicas, isr)
}
function tally(lists, counts, longest,  hex, i) {
  for (hex in lists) for (i = 1; i < length(hex) && i < longest; i += 8) counts[substr(hex, i, 8)] += lists[hex]
}
BEGIN {
  ROOM = 500000; DISPLACED = 1000; at = 1
  for (i = 0; i < 256; i++) BYTE[sprintf("%02x", i)] = i
  for (i = split(ids, each, ","); i > 0; i--) wanted[sprintf("%08x", each[i])]
  take(4); tags(); take(4)
  for (i = varint(); i > 1; i--) { take(4); compact(1); take(4); compact(1); tags() }
  compact(1); take(4)
  for (topics = varint(); topics > 1; topics--) {
    if (take(2) != "0000") exit 1
    name = compact(1); take(17)
    for (i = varint(); i > 1; i--) partition()
    take(4); tags()
  }
  tags()
  if (at <= size || (getline line) > 0) exit 1
  tally(holders, held, 1e9); tally(holders, first, 8); tally(followers, in_sync, 1e9)
  for (id in held) printf "broker %s %d %d %d\n", numbers(id), held[id], first[id], in_sync[id]
  print "end " (cut ? "cut" : "whole")
}
]]

---A shell pipeline from the reply's bytes to the lines.
---@param ids? integer[]
---@return string
function summary.command(ids)
  return ("od -An -v -tx1 | tr -d ' \\n' | fold -w 512 | awk -v ids=%s '%s'"):format(
    table.concat(ids or {}, ","),
    PROGRAM
  )
end

---@class kafka.Load
---@field held integer How many replicas a broker has.
---@field first integer How many of them are their partition's first.
---@field in_sync integer

---@class kafka.Overview
---@field partitions kafka.Partition[] At least those that were asked for, unless it is `cut`.
---@field loads table<integer, kafka.Load> By id. A broker that holds nothing has none.
---@field all? boolean Every partition is there.
---@field cut? boolean

---@param text string
---@return kafka.Overview?
function summary.read(text)
  local ending = text:sub(-16):match("end (%a+)\n$")
  local partitions, loads, topic = {}, {}, nil
  local lists = setmetatable({}, {
    __index = function(known, ids)
      known[ids] = {}
      for id in ids:gmatch("%d+") do
        table.insert(known[ids], tonumber(id))
      end
      return known[ids]
    end,
  })
  for line in (ending and text or ""):gmatch("[^\n]+") do
    local index, leader, replicas, isr = line:match("^(%d+) (%-?%d+) ([%d,]+) ([%d,]*)$")
    if index and topic then
      partitions[#partitions + 1] = {
        topic = topic,
        index = tonumber(index),
        leader = tonumber(leader),
        replicas = lists[replicas],
        isr = lists[isr],
      }
    elseif line:find("^broker %d+ %d+ %d+ %d+$") then
      local id, held, first, in_sync = table.unpack(lists[line])
      loads[id] = { held = held, first = first, in_sync = in_sync }
    elseif line:find("^topic [%w._-]+$") then
      topic = line:sub(7)
    elseif line ~= "end " .. ending then
      return nil
    end
  end
  return ending and { partitions = partitions, loads = loads, cut = ending ~= "whole" }
end

return summary
