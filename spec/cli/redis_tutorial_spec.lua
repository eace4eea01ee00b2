-- Follows docs/redis.md up to where it needs a cluster. The stories in spec/systems run what it builds.
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

local EXAMPLE = "examples/redis/"

--- Without the widths of columns and the tenths of seconds, which are not what the page teaches.
local function plain(text)
  return (text:gsub("%d+%.%ds", "T"):gsub(" +", " "))
end

describe("docs/redis.md", function()
  local blocks, files

  setup(function()
    blocks = { lua = {}, yaml = {}, console = {}, sh = {} }
    for language, text in fs.read("docs/redis.md"):gmatch("```(%l+)\n(.-)```") do
      table.insert(blocks[language], text)
    end
    local inserted = table.concat(blocks.lua, "\n", 2, #blocks.lua - 1)
    files = {
      ["policy.lua"] = blocks.lua[1]:match("(.*)return policy") .. inserted .. "\nreturn policy\n",
      ["model.lua"] = blocks.lua[#blocks.lua],
      ["redis.yaml"] = blocks.yaml[1],
      ["pod.yaml"] = blocks.yaml[2],
      ["story.yaml"] = blocks.yaml[3],
    }
  end)

  --- Runs a transcript's commands among those files, and looks for its other lines in their output, in order.
  local function follow(transcript, present)
    local script, inside = 'set -e; neap() { "$NEAP" "$@"; }; cd redis', {}
    for command in transcript:gmatch("%$ ([^\n]+)") do
      script = script .. "\n" .. command
    end
    for name, text in pairs(present) do
      inside["redis/" .. name] = text
    end
    local result = process.run(
      { "bash", "-c", script },
      { cwd = fs.tempdir(inside), env = { NEAP = neap.path } }
    )
    local output, from = plain(result.stdout), 1
    for line in plain(transcript):gsub("%$ [^\n]+", ""):gmatch("[^\n]+") do
      local _, last = output:find(line, from, true)
      from = assert(last, ("%q is not in:\n%s%s"):format(line, result.stdout, result.stderr))
    end
    return result.status
  end

  it("builds the example, in as many lines as it says", function()
    for name, text in pairs(files) do
      assert.equal(fs.read(EXAMPLE .. name), text)
    end
    assert.near(150, select(2, (files["policy.lua"] .. files["pod.yaml"]):gsub("\n", "")), 10)
    assert.near(25, select(2, files["model.lua"]:gsub("\n", "")), 5)
  end)

  it("plans after its first step", function()
    assert.equal(
      0,
      follow(blocks.console[1], { ["policy.lua"] = blocks.lua[1], ["redis.yaml"] = blocks.yaml[1] })
    )
  end)

  it("plays its story", function()
    assert.equal(0, follow(blocks.console[2], files))
  end)

  it("explores #long", function()
    assert.equal(0, follow(blocks.console[3], files))
  end)

  it("finds its mistake #long", function()
    assert.equal(1, follow(blocks.console[4], files))
  end)
end)
