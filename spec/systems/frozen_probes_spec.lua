local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local nodes = require("spec.support.nodes")
local puppet = require("spec.support.puppet")
local wait = require("spec.support.wait")

-- Each parent keeps probing the Pod that it names, and writes down how that went.
local PROBES = [[
  policy.components.config.desired = function(ctx)
    local pod, data = ctx.spec.pinned, {}
    local answers = ctx:probe({
      http = { http = { pod = pod, port = 8080, timeout = 5 } },
      exec = { exec = { pod = pod, command = { "true" }, timeout = 5 } },
    })
    for verb, answer in pairs(answers) do
      data[verb] = answer.kind or "answered"
    end
    ctx:requeue(2)
    return { { apiVersion = "v1", kind = "ConfigMap", metadata = { name = ctx.name }, data = data } }
  end
]]

describe("probes of a Pod on a frozen node #alone #long", function()
  it("time out, hold up no other parent, and are answered again when the node returns", function()
    fleet.install_crd()
    local ns = cluster.namespace()
    for name, node in pairs({ doomed = "node3", sound = "node2" }) do
      local httpd =
        { name = "httpd", image = cluster.image("busybox"), command = { "httpd", "-f", "-p", "8080" } }
      ns:create(puppet.object("v1", "Pod", name, { spec = { nodeName = node, containers = { httpd } } }))
      ns:await_condition("pod/" .. name, "Ready")
    end
    local function await(name, outcome)
      wait.eventually(function()
        assert.same({ http = outcome, exec = outcome }, ns:get("configmap/" .. name).data)
      end)
    end
    controller.start({ fs.tempfile("unit.lua", fleet.source("unit", "1", PROBES)), namespace = ns })
    ns:apply(fleet.unit("a", { spec = { pinned = "doomed" } }))
    await("a", "answered")

    nodes.freeze("node3")
    await("a", "timeout")
    local crowd = {}
    for index = 1, 40 do
      crowd[index] = fleet.unit("crowd-" .. index, { spec = { pinned = "doomed" } })
    end
    ns:apply(crowd)
    ns:apply(fleet.unit("b", { spec = { pinned = "sound" } }))
    await("b", "answered")
    assert.is_true(#ns:names("configmaps", "neap.dev/policy") < #crowd, "the sound Pod's parent came last")

    nodes.thaw("node3")
    await("a", "answered")
  end)
end)
