local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fs = require("spec.support.fs")
local json = require("spec.support.json")

-- Asks the probes that its parent lists, and keeps the first answers.
local POLICY = [[
local neap = require("neap")
return neap.policy({
  name = "probes-spec",
  parent = { apiVersion = "v1", kind = "ConfigMap", selector = "asks" },
  owns = { "v1/ConfigMap" },
  components = {
    answers = {
      desired = function(ctx)
        local name = ctx.name .. "-answers"
        local data = (ctx:get("v1/ConfigMap", name) or {}).data
          or { answers = neap.json.encode(ctx:probe(neap.json.decode(ctx.parent.data.probes))) }
        return { { apiVersion = "v1", kind = "ConfigMap", metadata = { name = name }, data = data } }
      end,
    },
  },
})
]]

local SERVER = [[
mkdir -p /tmp/www/cgi-bin && cd /tmp/www
head -c 2000000 /dev/zero >large
cat >cgi-bin/echo <<'END'
#!/bin/sh
printf 'Content-Type: text/plain\n\n'
env
head -c "${CONTENT_LENGTH:-0}"
END
printf '#!/bin/sh\nsleep 600\n' >cgi-bin/never
chmod +x cgi-bin/*
exec httpd -f -p 8080
]]

describe("probes of a real Pod", function()
  local ns, user

  setup(function()
    ns = cluster.namespace()
    ns:create({
      apiVersion = "v1",
      kind = "Pod",
      metadata = { name = "server" },
      spec = {
        containers = {
          {
            name = "httpd",
            image = cluster.image("busybox"),
            command = { "sh", "-c", SERVER },
            readinessProbe = { tcpSocket = { port = 8080 }, periodSeconds = 1 },
          },
        },
      },
    })
    ns:await_condition("pod/server", "Ready")
    user = cluster.service_account(ns, "prober")
    ns:kubectl("create", "rolebinding", "prober", "--clusterrole=cluster-admin", "--user=" .. user.name)
    controller.start({ fs.tempfile("policy.lua", POLICY), namespace = ns, user = user })
  end)

  local function ask(verb, requests)
    local name, probes = cluster.unique("ask"), {}
    for key, request in pairs(requests) do
      request.pod = request.pod or "server"
      request.timeout = request.timeout or 120
      probes[key] = { [verb] = request }
    end
    ns:create({
      apiVersion = "v1",
      kind = "ConfigMap",
      metadata = { name = name, labels = { asks = "" } },
      data = { probes = json.encode(probes) },
    })
    return json.decode(ns:await("configmap/" .. name .. "-answers").data.answers)
  end

  it("tell the Pod's answers from the proxy's failures", function()
    local answers = ask("http", {
      post = {
        port = 8080,
        method = "POST",
        path = "/cgi-bin/echo?a=b",
        headers = { Word = "hi" },
        body = "text",
      },
      missing = { port = 8080, path = "/missing" },
      closed = { port = 8081 },
      absent = { port = 8080, pod = "absent" },
      large = { port = 8080, path = "/large" },
      never = { port = 8080, path = "/cgi-bin/never", timeout = 1 },
    })
    for _, part in ipairs({ "QUERY_STRING=a=b\n", "HTTP_WORD=hi\n", "CONTENT_LENGTH=4\n", "\ntext" }) do
      assert.matches(part, answers.post.body, 1, true)
    end
    assert.is_nil(answers.post.body:find(user.token, 1, true))
    assert.equal(404, answers.missing.status)
    assert.matches("connection refused", answers.closed.error)
    assert.matches("not found", answers.absent.error)
    assert.matches("larger than 1 MiB", answers.large.error)
    assert.matches("timed out", answers.never.error)
    assert.same(
      { "refused", "failed", "timeout" },
      { answers.closed.kind, answers.large.kind, answers.never.kind }
    )
  end)

  it("run commands", function()
    local answers = ask("exec", {
      code = { command = { "sh", "-c", 'echo "$0"; echo oops >&2; exit 3', "a&b c" } },
      input = { command = { "wc", "-c" }, stdin = ("x"):rep(500000) },
      unknown = { command = { "no-such-program" } },
      container = { command = { "true" }, container = "other" },
      large = { command = { "cat", "/tmp/www/large" } },
      never = { command = { "sleep", "600" }, timeout = 1 },
    })
    assert.same({ code = 3, stdout = "a&b c\n", stderr = "oops\n" }, answers.code)
    assert.equal("500000\n", answers.input.stdout)
    assert.matches("no-such-program", answers.unknown.error, 1, true)
    assert.matches("container other is not valid", answers.container.error)
    assert.matches("larger than 1 MiB", answers.large.error)
    assert.matches("timed out", answers.never.error)
  end)
end)
