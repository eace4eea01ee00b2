local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

describe("README.md", function()
  it("shows a step of what examples/demo prints", function()
    local output = process.output({ fs.root .. "/examples/demo" }, { env = { NEAP = neap.path } })
    local command, step, legend = output:match("^(\n%$ .-\n).-\n(4%. shrink.-\n\n).*\n(.+\n)$")
    local block = ("\n```console%s...\n%s%s```\n"):format(command, step, legend)
    local before, shown, after = fs.read("README.md")
      :match("^(.-<!%-%- demo %-%->)(.-)(<!%-%- /demo %-%->.*)$")
    assert(shown, "README.md has lost its demo markers")
    if os.getenv("NEAP_REWRITE") then
      fs.write("README.md", before .. block .. after)
    else
      assert.equal(block, shown, "if the change is meant: NEAP_REWRITE=1 spec/run cli spec/cli/demo_spec.lua")
    end
  end)
end)
