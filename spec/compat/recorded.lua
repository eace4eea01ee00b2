--- What the release left in spec/compat/recorded. Under spec/compat/record, the program under test is the release,
--- and each of these functions first writes its file.
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local process = require("spec.support.process")

local recorded = {}

local FOLDER = fs.root .. "/spec/compat"

recorded.recording = os.getenv("NEAP_RECORD") ~= nil

---@param name string
---@param make fun(): string
---@return string text
function recorded.text(name, make)
  local path = FOLDER .. "/recorded/" .. name
  return fs.read(recorded.recording and fs.write(path, make()) or path)
end

--- Objects, one on each line of a compressed file.
---@param name string
---@param make? fun(): table[] left out by those that only read another spec's file
---@return table[]
function recorded.objects(name, make)
  local path = ("%s/recorded/%s.jsonl"):format(FOLDER, name)
  if recorded.recording and make then
    local lines = {}
    for index, object in ipairs(make()) do
      lines[index] = json.encode(object) .. "\n"
    end
    process.output({ "gzip", "-9nf", fs.write(path, table.concat(lines)) })
  end
  return json.lines(process.output({ "gzip", "-dc", path .. ".gz" }))
end

--- Raises unless `present` has every name that it had under the release.
---@param name string
---@param present table<string, any>
function recorded.assert_still_has(name, present)
  local text = recorded.text(name .. ".txt", function()
    local lines = {}
    for line in pairs(present) do
      table.insert(lines, line .. "\n")
    end
    table.sort(lines)
    return table.concat(lines)
  end)
  local missing = {}
  for line in text:gmatch("[^\n]+") do
    missing[#missing + 1] = not present[line] and line or nil
  end
  assert(text ~= "", "nothing is recorded")
  assert(#missing == 0, "the release had these:\n" .. table.concat(missing, "\n"))
end

--- The release's examples, policies and their specs, in a temporary folder.
---@return string path
function recorded.source()
  local folder = fs.tempdir()
  process.output({ "tar", "-xzf", FOLDER .. "/recorded/source.tar.gz", "-C", folder })
  return folder
end

--- Applies spec/compat/corrections: each is an expectation of the release that was changed on purpose.
---@param source string from `recorded.source`
function recorded.correct(source)
  for name in process.output({ "find", FOLDER, "-path", "*/corrections/*.patch" }):gmatch("[^\n]+") do
    process.output({ "git", "apply", name }, { cwd = source })
  end
end

return recorded
