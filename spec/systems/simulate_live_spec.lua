local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local testing = require("neap.testing")

local function database(image)
  return {
    apiVersion = "apps.neap.dev/v1",
    kind = "PostgresCluster",
    metadata = { name = "db" },
    spec = { instances = 2, image = image },
  }
end

describe("simulate --live", function()
  it("takes up a running PostgreSQL cluster where it stands, and rolls its primary last", function()
    cluster.install_crds("postgres")
    local ns = cluster.namespace()
    local neap = controller.start({ "postgres", namespace = ns })
    ns:apply(database(cluster.image("patroni4")))
    ns:await_condition("postgrescluster/db", "Ready")
    neap:settle()
    neap:stop()

    local function simulate(objects, ...)
      local args = { "--live", "--kubeconfig", cluster.user({ admin = true }).kubeconfig, ... }
      return testing.simulate({ policy = "postgres", namespace = ns.name, objects = objects, args = args })
    end
    local unchanged = simulate({})
    assert.equal(0, unchanged.steps[1].writes, unchanged:text())
    assert.equal(ns:get("pod/db-1").metadata.uid, unchanged.steps[1].pods["db-1"].uid)
    unchanged:assert_primary("db-0")
    simulate({ database("another") }):assert_disrupted({ "db-1", "db-0" })

    local node = ns:get("pod/db-0").spec.nodeName
    local drained = simulate({}, "--drain", node)
    drained:assert_drained()
    drained:assert_primary("db-1")
    assert.are_not.equal(node, drained.steps[2].pods["db-0"].node)
    assert.is_nil(cluster.admin:get("node/" .. node).spec.unschedulable)
    for _, other in ipairs(cluster.admin:names("nodes")) do
      if other ~= node and other ~= ns:get("pod/db-1").spec.nodeName then
        assert.same({}, simulate({}, "--drain", other).steps[2].pods)
      end
    end
    assert.error_matches(function()
      simulate({}, "--drain", "nowhere")
    end, "has no Node/nowhere")
  end)
end)
