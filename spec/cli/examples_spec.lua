local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

describe("examples/secret-copy", function()
  local function targets(input)
    local namespaces = {}
    for index, step in ipairs(neap.json({ "plan", "examples/secret-copy", "-f", input }).parents[1].steps) do
      namespaces[index] = step.namespace
    end
    return namespaces
  end

  it("copies into the namespaces that ask", function()
    assert.same({ "billing", "shop" }, targets("examples/secret-copy/secret.yaml"))
  end)

  it("copies nothing from a namespace that they did not name", function()
    local input = fs.read("examples/secret-copy/secret.yaml"):gsub("namespace: default", "namespace: sandbox")
    assert.same({}, targets(fs.tempfile("secret.yaml", input)))
  end)
end)

describe("examples/demo", function()
  it("runs from any folder", function()
    local output = process.output({ fs.root .. "/examples/demo" }, { cwd = "/", env = { NEAP = neap.path } })
    cli.assert_contains(output, "$ neap ", "create")
  end)
end)

describe("docs/tutorial.md", function()
  it("works as printed, up to where it needs a cluster", function()
    local blocks = { lua = {}, yaml = {}, console = {}, text = {}, sh = {} }
    for language, text in fs.read("docs/tutorial.md"):gmatch("```(%l+)\n(.-)```") do
      table.insert(blocks[language], text)
    end
    local folder = fs.tempdir({ ["site.lua"] = blocks.lua[1], ["tides.yaml"] = blocks.yaml[1] })
    local function follow(transcript)
      local script = 'set -e; neap() { "$NEAP" "$@"; }'
      for command in transcript:gmatch("%$ ([^\n]+)") do
        script = script .. "\n" .. command
      end
      return process.output({ "bash", "-c", script }, { cwd = folder, env = { NEAP = neap.path } })
    end
    assert.equal(blocks.console[1]:match("\n(.*)"), follow(blocks.console[1]))

    local grown = blocks.lua[1]:match("(.*)return policy") .. blocks.lua[2] .. "return policy\n"
    fs.write(folder .. "/site.lua", (grown:gsub("volumeMounts", "volumeMount")))
    assert.equal(
      blocks.text[1],
      neap.run({ "plan", "site.lua", "-f", "tides.yaml" }, { cwd = folder }).stderr
    )
    fs.write(folder .. "/site.lua", grown)
    local change = follow(blocks.console[2]):match("2%. apply later.yaml.*")
    assert.matches("update ConfigMap/tides[^\n]*\n[^\n]*update Deployment/tides.*create Pod", change)

    fs.write(folder .. "/site.lua", grown:match("(.*)return policy") .. blocks.lua[3] .. "return policy\n")
    local page = { ["ConfigMap/tides"] = { data = { ["index.html"] = "High water at noon" } } }
    require("neap.testing").simulate({
      policy = folder .. "/site.lua",
      steps = {
        { apply = folder .. "/tides.yaml" },
        { patch = { spec = { text = "<script>" } }, expect = { degraded = "scripts are not allowed" } },
        { delete = "ConfigMap/tides", expect = { degraded = "scripts are not allowed", objects = page } },
      },
    })
  end)
end)
