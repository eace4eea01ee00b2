-- Every interval is at its default here, so the printed gaps are what an operator would see.
local cluster = require("spec.support.cluster")
local neap = require("spec.support.neap")
local redis = require("spec.support.redis")

describe("examples/redis #long", function()
  local db

  setup(function()
    db = redis.start()
  end)

  it("promotes a replica when the primary's Pod is lost", function()
    local lost = db:primary()
    local uid = db.ns:get("pod/" .. lost).metadata.uid
    db.ns:kubectl("delete", "pod", lost, "--grace-period=0", "--force")
    db:await_ready(function()
      return db.ns:get("pod/" .. lost).metadata.uid ~= uid and #db.ns:names("pods", "neap.dev/serves") == 2
    end)
    db:check("the primary's Pod is deleted")
    assert.are_not.equal(lost, db:primary())
  end)

  it("rolls with the primary last, and then rests", function()
    local primary, pods = db:primary(), db.ns:watch("pods", redis.PODS)
    db:set({ image = cluster.image("redis", 2) })
    db:await_ready(function()
      return #pods:deleted() == 3
    end)
    db:check("a roll")
    assert.equal(primary, pods:deleted()[3])
    assert.equal(1, pods:most_down())
    db.neap:assert_no_writes(db.neap:settle(), 12)
  end)

  it("has a primary again after that one's process has ended, with the controller killed", function()
    local pod = db:primary()
    db.neap:kill()
    db.ns:run({ "exec", pod, "--", "redis-cli", "-s", "/tmp/redis.sock", "SHUTDOWN", "NOSAVE", "NOW" })
    db.ns:await("pod/" .. pod, function(found)
      return found.status.containerStatuses[1].restartCount > 0 and db:cli(pod, "INFO", "replication")
    end)
    assert.matches("role:slave", db:cli(pod, "INFO", "replication"))
    db.neap:start()
    db:check()
    db:await_ready()
    assert.equal(pod, db:primary())
  end)

  it("shrinks around a primary that has the highest id", function()
    local argv = { "do", redis.PARENT, "switchover", "to=cache-2", "-n", db.ns.name }
    assert.matches(
      "cache%-2 [a-z]+ the primary",
      neap.output(argv, { env = { KUBECONFIG = db.ns.kubeconfig } })
    )
    db:await_ready(function()
      return db:primary() == "cache-2"
    end)
    db:check("a switchover")
    db:set({ replicas = 2 })
    db:await_ready(function()
      return #db:members() == 2
    end)
    db:check("a scale-down")
    assert.same({ "cache-0", "cache-2" }, db:members())
    assert.equal("cache-2", db:primary())
  end)
end)
