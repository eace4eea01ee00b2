local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")

local WEB = "examples/web"

--- A file with all that exists once the parents have been rolled out.
local function settled(policy, objects)
  local existing = neap.json({ "simulate", policy, "-f", cli.file(objects) }).objects
  for _, object in ipairs(existing) do
    for key in pairs(object.kind == "Secret" and object.data or {}) do
      object.data[key] = "aGlkZGVu" -- simulate prints no values
    end
  end
  return cli.file(existing)
end

describe("plan", function()
  it("lists a new parent's steps in order, with reasons and what comes later", function()
    cli.assert_contains(
      neap.output({ "plan", WEB, "-f", "examples/web/web.yaml" }),
      "Web default/hello (policy web)\n",
      "  + create ConfigMap hello [config]: it does not exist yet\n",
      "      +     <h1>High water at noon</h1>\n",
      "  Later (",
      "  + create Service hello [server]",
      "  + create Deployment hello [server]",
      "      +   replicas: 2\n",
      "Plan: 3 steps (3 create), 2 of them later.\n",
      "Blast radius: 1 of 1 parent changed, 0 Pods restarted, 0 objects deleted.\n"
    )
  end)

  it("has a stable JSON shape", function()
    local plan =
      neap.json({ "plan", WEB, "-f", cli.file({ cli.web("a", { image = "nginx", page = "hi" }) }) })
    assert.same(
      { "create ConfigMap/a", "create Service/a (held)", "create Deployment/a (held)" },
      cli.steps(plan)
    )
    assert.same({
      verb = "create",
      apiVersion = "v1",
      kind = "ConfigMap",
      namespace = "default",
      name = "a",
      component = "config",
      reason = "it does not exist yet",
      disruptive = false,
      workloadPods = 0,
      after = {
        apiVersion = "v1",
        kind = "ConfigMap",
        metadata = { name = "a", namespace = "default" },
        data = { ["index.html"] = "hi" },
      },
    }, plan.parents[1].steps[1])
    assert.same({
      parents = 1,
      changed = 1,
      failed = 0,
      podsRestarted = 0,
      objectsDeleted = 0,
      steps = 3,
      held = 2,
      accepted = 0,
      rejected = 0,
      verbs = { create = 3 },
    }, plan.summary)
  end)

  it("exits with 1 under --exit-code only if something would change", function()
    assert.equal(1, neap.run({ "plan", WEB, "-f", "examples/web/web.yaml", "--exit-code" }).status)
    local output = neap.output({ "plan", WEB, "-f", settled(WEB, { cli.web("a") }), "--exit-code" })
    cli.assert_contains(output, "No changes.")
  end)

  it("shows only what changes, with the keys that lead to it", function()
    local existing = settled(WEB, { cli.web("a"), cli.web("b") })
    local arguments = { "plan", WEB, "-f", existing, "-f", cli.file({ cli.web("a", { image = "caddy" }) }) }
    local output = neap.output(arguments)
    cli.assert_contains(output, "~ update Deployment a", "restarts 2 Pods", "template:", "containers:")
    assert.matches("\n +%- +%- image: nginx\n +%+ +%- image: caddy\n +name: web\n", output)
    cli.assert_contains(output, "1 of 2 parents changed, 2 Pods restarted, 0 objects deleted.")
    cli.assert_lacks(output, "default/b", "volumeMounts", "selector")
    table.insert(arguments, "--brief")
    cli.assert_lacks(neap.output(arguments), "image: caddy")
  end)

  it("finds far-apart changes in a long text", function()
    local lines = {}
    for index = 1, 3000 do
      lines[index] = "line " .. index
    end
    local existing = settled(WEB, { cli.web("a", { image = "nginx", page = table.concat(lines, "\n") }) })
    lines[10] = "tenth"
    table.remove(lines, 2900)
    local changed = cli.file({ cli.web("a", { image = "nginx", page = table.concat(lines, "\n") }) })
    local output = neap.output({ "plan", WEB, "-f", existing, "-f", changed })
    cli.assert_contains(output, "-     line 10\n", "+     tenth\n", "...\n", "-     line 2900\n")
    cli.assert_lacks(output, "line 1500")
  end)

  it("does not count scaling as a restart", function()
    local scaled = cli.file({ cli.web("a", { image = "nginx", replicas = 5 }) })
    local plan = neap.json({ "plan", WEB, "-f", settled(WEB, { cli.web("a") }), "-f", scaled })
    assert.same({ "update Deployment/a" }, cli.steps(plan))
    assert.equal(0, plan.summary.podsRestarted)
  end)

  it("counts every outdated member as a restart, though a pass disrupts only one", function()
    local function database(image)
      local spec = { instances = 3, image = image }
      return {
        apiVersion = "apps.neap.dev/v1",
        kind = "PostgresCluster",
        metadata = { name = "db" },
        spec = spec,
      }
    end
    local existing = settled("postgres", { database("patroni:1") })
    local plan = neap.json({ "plan", "postgres", "-f", existing, "-f", cli.file({ database("patroni:2") }) })
    table.sort(plan.parents[1].restarts)
    assert.same({ "db-0", "db-1", "db-2" }, plan.parents[1].restarts)
    assert.same({ 3, 0 }, { plan.summary.podsRestarted, plan.summary.objectsDeleted })
  end)

  it("prunes the children of a kind that the policy no longer owns", function()
    local account = 'return { { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = "old" } } }'
    local existing = settled(cli.policy('owns = { "v1/ServiceAccount" },', account), { cli.sample("a") })
    local plan = neap.json({ "plan", cli.policy("", "return {}"), "-f", existing })
    assert.same({ "prune ServiceAccount/old" }, cli.steps(plan))
    assert.equal(1, plan.summary.objectsDeleted)
  end)

  it("does not create what exists and is someone else's", function()
    local theirs = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a" } }
    local plan = neap.json({ "plan", WEB, "-f", cli.file({ cli.web("a"), theirs }) })
    assert.same({ "create Service/a (held)", "create Deployment/a (held)" }, cli.steps(plan))
    cli.assert_contains(plan.parents[1].degraded, "is not ours")
  end)

  it("answers fetches from the files, and probes with an error", function()
    local policy = cli.policy(
      'reads = { { kind = "v1/ServiceAccount", watch = false } },',
      [[ctx:log(ctx:fetch("v1/ServiceAccount", "here").metadata.name, ctx:fetch("v1/ServiceAccount", "absent"))
        ctx:wait(select(2, ctx:http({ pod = "p", port = 80 })))
        ctx:log(ctx.params.size)
        return {}]]
    )
    local account = { apiVersion = "v1", kind = "ServiceAccount", metadata = { name = "here" } }
    local output =
      neap.output({ "plan", policy, "-f", cli.file({ cli.sample("a"), account }), "--param", "size=a=b" })
    cli.assert_contains(output, "Waiting in main: there is no cluster", "Log: here", "Log: a=b")
  end)

  it("stops a policy that never stops asking", function()
    local policy = cli.policy("", 'for port = 1, 60000 do ctx:http({ pod = "p", port = port }) end return {}')
    cli.assert_fails({ "plan", policy, "-f", cli.file({ cli.sample("a") }) }, "keeps asking")
  end)

  it("reports a failing parent with the script's line, and plans the others", function()
    local policy = cli.policy("", 'if ctx.name == "bad" then error("no good") end return {}')
    cli.assert_fails(
      { "plan", policy, "-f", cli.file({ cli.sample("bad") }) },
      "default/bad",
      "policy.lua:5: no good"
    )
    local result = neap.run({ "plan", policy, "-f", cli.file({ cli.sample("bad"), cli.sample("good") }) })
    assert.equal(2, result.status)
    cli.assert_contains(result.stdout, "0 of 2 parents changed", "1 could not be planned")
  end)

  it("names the path of a misspelt field in a child", function()
    local pod =
      'return { { apiVersion = "v1", kind = "Pod", metadata = { name = "p" }, spec = { contianers = {} } } }'
    local policy = cli.policy('owns = { "v1/Pod" },', pod)
    cli.assert_fails(
      { "plan", policy, "-f", cli.file({ cli.sample("a") }) },
      "Pod p",
      "contianers",
      "containers"
    )
  end)

  it("shows no Secret's value, even where the policy has put one elsewhere", function()
    local policy = cli.policy(
      'owns = { "v1/Secret", "v1/ConfigMap" }, reads = { "v1/Secret" },',
      [[local data = ctx:get("v1/Secret", "source").data
        local url = "db://me:" .. neap.base64.decode(data.password) .. "@host"
        local leaks = { url = url, raw = data.password }
        ctx:log(url)
        return {
          { apiVersion = "v1", kind = "Secret", metadata = { name = "copy" }, data = data },
          { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "c" }, data = leaks },
        }]]
    )
    local secret = {
      apiVersion = "v1",
      kind = "Secret",
      metadata = { name = "source" },
      stringData = { password = "swordfish" },
    }
    for _, format in ipairs({ "text", "json" }) do
      local result = neap.run({ "plan", policy, "-f", cli.file({ cli.sample("a"), secret }), "-o", format })
      cli.assert_contains(result.stdout, "password", "(hidden)", "db://me:(secret 1)@host")
      cli.assert_lacks(result.stdout .. result.stderr, "swordfish", "c3dvcmRmaXNo")
    end
    local run = neap.output({ "simulate", policy, "-f", cli.file({ cli.sample("a"), secret }), "-o", "json" })
    cli.assert_contains(run, "db://me:(secret 1)@host")
    cli.assert_lacks(run, "swordfish", "c3dvcmRmaXNo")
  end)

  it("sends no control character to the terminal", function()
    local policy = cli.policy("", "ctx:wait(ctx.parent.data.text) ctx:log(ctx.parent.data.text) return {}")
    local text = "a\27[2Jb\rc\u{9b}d"
    local output = neap.output({ "plan", policy, "-f", cli.file({ cli.sample("a", { text = text }) }) })
      .. neap.output({ "plan", WEB, "-f", cli.file({ cli.web("a", { image = text }) }) })
      .. neap.run({ "plan", WEB, "-f", cli.file({ cli.web(text) }) }).stderr
    cli.assert_contains(output, "[2Jb", "[2Jb", "[2Jb")
    cli.assert_lacks(output, "\27", "\r", "\u{9b}")
  end)
end)

describe("a snapshot", function()
  local SNAPSHOT = [[
apiVersion: neap.dev/v1
kind: Snapshot
version: 1
time: "2024-05-06T07:08:09.000Z"
seed: abc
doubts: []
policies: { sample: "0" }
params: { size: large }
parents:
  - { apiVersion: v1, kind: ConfigMap, metadata: { name: a, namespace: ns, labels: { sample: "" } } }
objects: []
answers: {}
checks: {}
kinds: []
]]

  it("of version 1 gives its time and params", function()
    local policy = cli.policy("", "ctx:log(ctx:now()) ctx:log(ctx.params.size) return {}")
    local plan = neap.json({ "plan", policy, "-f", fs.tempfile("s.yaml", SNAPSHOT) })
    assert.same({ "1714979289", "large" }, plan.parents[1].logs)
  end)

  for _, case in ipairs({
    { "version: 1", "version: 2", "s.yaml:3: snapshot: version 2 needs a newer neap" },
    { "time: [^\n]*", "time: noon", "s.yaml:4: snapshot: time must be" },
    { "objects: %[%]", "objects: [1]", "s.yaml:11: snapshot: objects must be a list of objects" },
    { "answers: {}\n", "", "s.yaml:1: snapshot: answers must be" },
    { "kind: ConfigMap", "kind: Widget", "s.yaml:10: snapshot: an object must be of a built-in kind" },
  }) do
    it("is refused with " .. case[3], function()
      local file = fs.tempfile("s.yaml", (SNAPSHOT:gsub(case[1], case[2])))
      cli.assert_fails({ "plan", cli.policy("", "return {}"), "-f", file }, case[3])
    end)
  end
end)
