local redis = require("spec.support.redis")
local wait = require("spec.support.wait")

describe("examples/redis under TLS #long", function()
  it("changes its CA with no failed handshake, and no restart", function()
    local db = redis.start({ tls = { notice = "60s" } }) -- the client's kubelet needs that long
    local function trusted()
      return db.ns:get("secret/cache-ca").data["ca.crt"]
    end
    local old, before = trusted(), #db:written()

    db:set({ tls = { caGeneration = 2 } })
    db:await_ready(function()
      return db.ns:get("secret/cache-ca-2") and not db.ns:get("secret/cache-ca-1")
    end, function()
      -- Open links would hide a peer that is not trusted. One replica at a time shakes hands again.
      for _, pod in ipairs(db:members()) do
        if pod ~= db:primary() and db:cli(db:primary(), "INFO", "replication"):find("connected_slaves:2") then
          db:cli(pod, "CLIENT", "KILL", "TYPE", "master")
        end
      end
    end)
    assert.are_not.equal(old, trusted())
    wait.eventually(function()
      return select(2, db.ns:exec("writer", { "cat", "/ca/ca.crt" }):gsub("BEGIN", "")) == 1
    end, nil, "the client to trust only the new CA")
    db:check("a change of CA")

    local rows, errors = db:written()
    print(("  note %d handshakes by the client"):format(#rows + #errors - before))
    for _, text in ipairs(errors) do
      assert.not_matches("[Cc]ould not connect", text)
    end
    for _, pod in ipairs(db.ns:list("pods", redis.PODS)) do
      local log = db.ns:kubectl("logs", pod.metadata.name)
      assert.is_nil(log:match("[^\n]*certificate[^\n]*") or log:match("[^\n]*alert[^\n]*"))
      assert.equal(0, pod.status.containerStatuses[1].restartCount)
    end
    assert.same({}, db.pods:deleted())

    -- A client that kept the old CA fails, and leaves the traces that were looked for above.
    local script =
      "base64 -d <<<$0 >/tmp/old.crt; redis-cli --tls --cacert /tmp/old.crt -h cache PING 2>&1 || true"
    assert.matches("Could not connect", db.ns:exec("writer", { "bash", "-c", script, old }))
    wait.eventually(function()
      return db.ns:kubectl("logs", db:primary()):find("alert")
    end, nil, "the primary to log a failed handshake")

    local refused = db.ns:run({ "patch", redis.PARENT, "--type=merge", "-p", '{"spec":{"tls":null}}' })
    assert.matches("tls cannot be turned on or off", refused.stderr)
  end)
end)
