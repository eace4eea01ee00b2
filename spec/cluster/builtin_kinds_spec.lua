local fs = require("spec.support.fs")
local process = require("spec.support.process")
local cluster = require("spec.support.cluster")

describe("the table of built-in kinds", function()
  it("is what its generator makes of the API server", function()
    if os.getenv("NEAP_KUBERNETES") then
      return pending("it is made from the default version")
    end
    local env = { KUBECONFIG = cluster.admin.kubeconfig }
    local generated = process.output({ "lua5.4", "core/kube/schema/builtin_kinds.lua" }, { env = env })
    local path = fs.tempfile("builtin_kinds.inc", generated)
    local diff = process.run({ "diff", "-u", "core/kube/schema/builtin_kinds.inc", path })
    assert(diff.status == 0, diff.stdout:sub(1, 2000))
  end)
end)
