local cli = require("spec.support.cli")
local cluster = require("spec.support.cluster")
local neap = require("spec.support.neap")
local postgres = require("spec.support.postgres")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

describe("a PostgresCluster under neap status --watch #long", function()
  it("is grown by an autoscaler, rolled, and shrunk by kubectl scale, and loses no row", function()
    local image = cluster.image("patroni3", 2)
    local db = postgres.start({ instances = 2, image = cluster.image("patroni3") })
    local status = { "status", "-n", db.ns.name, "--kubeconfig", cluster.admin.kubeconfig }
    local watch = process.start(process.argv(neap.path, status, "pgc/db", "--watch"))
    local function await_instances(count)
      db.ns:await("postgrescluster/db", function(parent)
        return parent.spec.instances == count and parent.status.instances == count
      end, 180)
      db:await_ready()
    end

    db.ns:kubectl("autoscale", "pgc/db", "--min=3", "--max=3")
    await_instances(3)
    db.ns:delete("hpa/db")
    db:set({ image = image })
    db:await_ready()
    db.ns:kubectl("scale", "pgc/db", "--replicas=2")
    await_instances(2)
    db:assert_rows()

    wait.eventually(function()
      local text = watch:stdout():gsub(" +", " ")
      cli.assert_contains(
        text,
        "★ ● Healthy",
        "db-0 db-1 db-2\n",
        "★ ● ● Healthy",
        "☆ ● ● ",
        "as primary",
        "db-2 has left"
      )
      assert.matches("★[ ●]* Healthy\n$", text)
    end)
    assert.matches("postgrescluster/db +Healthy +2/2 +db%-1 +0 +%-\n", neap.output(status))
  end)
end)
