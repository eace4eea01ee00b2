local nodes = require("spec.support.nodes")
local redis = require("spec.support.redis")

describe("examples/redis #alone #long", function()
  local db

  setup(function()
    db = redis.start()
  end)

  it("takes another primary when its node freezes, and demotes the old one when that returns", function()
    if nodes.of(db.ns, db:primary()) == "node1" then
      db:switch_over(db:primary() == "cache-1" and "cache-2" or "cache-1")
    end
    db:check()
    local lost = db:primary()
    local node, uid = nodes.of(db.ns, lost), db.ns:get("pod/" .. lost).metadata.uid
    nodes.freeze(node)
    db:check("the primary's node freezes")
    local primary = db:primary()
    assert.are_not.equal(lost, primary)

    nodes.thaw(node)
    db:await_ready(function()
      return db:cli(lost, "INFO", "replication"):find("master_link_status:up")
    end)
    db:check("that node returns")
    assert.equal(primary, db:primary())
    assert.equal(uid, db.ns:get("pod/" .. lost).metadata.uid)
  end)

  it("loses no write while each node is drained", function()
    local pods = db.ns:watch("pods", redis.PODS)
    nodes.drain_each()
    db:await_ready()
    db:check("drains")
    assert.is_true(#pods:deleted() >= 3)
    assert.equal(1, pods:most_down())
  end)
end)
