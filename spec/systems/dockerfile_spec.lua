local cluster = require("spec.support.cluster")
local wait = require("spec.support.wait")

-- Time zones are the one thing that the program reads from its image.
local PARENT = [[
apiVersion: apps.neap.dev/v1
kind: PostgresCluster
metadata: { name: db, annotations: { neap.dev/window: "Sat 02:00-05:00 Europe/Berlin" } }
spec: { instances: 2, image: "pg:1" }
]]
local STORY = "steps: [{ patch: { spec: { image: 'pg:2' } }, expect: { waiting: '2025-01-04T01:00:00Z' } }]"

describe("the image that deploy/Dockerfile makes #long", function()
  it("runs neap, with its policies and the time zones", function()
    local ns, files = cluster.namespace(), { ["db.yaml"] = PARENT, ["story.yaml"] = STORY }
    local container = {
      name = "neap",
      image = cluster.image("neap"),
      args = { "simulate", "postgres", "-f", "/in/db.yaml", "--scenario", "/in/story.yaml" },
      securityContext = { runAsNonRoot = true, readOnlyRootFilesystem = true },
      volumeMounts = { { name = "in", mountPath = "/in" } },
    }
    local volumes = { { name = "in", configMap = { name = "in" } } }
    local spec = { restartPolicy = "Never", containers = { container }, volumes = volumes }
    ns:apply({
      { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "in" }, data = files },
      { apiVersion = "v1", kind = "Pod", metadata = { name = "neap" }, spec = spec },
    })
    wait.eventually(function()
      assert.equal("Succeeded", ns:get("pod/neap").status.phase)
    end, 60)
    assert.matches("AwaitingWindow", ns:kubectl("logs", "neap"))
  end)
end)
