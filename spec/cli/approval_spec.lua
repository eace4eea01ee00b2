-- Windows and approvals for policies that know nothing of them, and forecasts in `plan`, `status` and `history`.
local cli = require("spec.support.cli")
local forecasts = require("spec.support.forecasts")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

local APPROVE, at, lines, rule, set =
  forecasts.APPROVE, forecasts.at, forecasts.lines, forecasts.rule, steps.set
local WAITS = { ready = true, waiting = "waits for an approval" }

local function web(list, options)
  options = options or {}
  options.policy, options.steps, options.badImages = "examples/web", list, { "web:bad" }
  options.objects = { cli.web("w", { image = "web:1" }), options.beside }
  options.beside = nil
  return testing.simulate(options)
end

local function image(run, name)
  return run:get("Deployment/" .. (name or "w")).spec.template.spec.containers[1].image
end

describe("a policy that only owns a Deployment", function()
  it("waits to restart it, scales it meanwhile, and rolls it once approved", function()
    local list = { rule("approval", "all", { image = "web:2" }, WAITS), set({ replicas = 5 }, WAITS) }
    local run = web(list)
    assert.same({ "web:1", 5 }, { image(run), run:get("Deployment/w").spec.replicas })
    assert.same({ at(run, 2).id, 5 }, { at(run).id, at(run).restarts })
    assert.equal("AwaitingApproval", steps.condition(run:get("Web/w"), "UpToDate").reason)

    table.insert(list, APPROVE)
    run = web(list, { faults = 20 })
    local history = forecasts.history(run:get("Web/w"))
    assert.same({ "web:2", { "restart w" } }, { image(run), lines(history) })
    assert.equal("image web:1 -> web:2 (spec generation 2)", history[1].reason)
    assert.equal("True", steps.condition(run:get("Web/w"), "UpToDate").status)
  end)

  it("names the file behind a hash", function()
    local run = web({ rule("approval", "all", { page = "low water" }, WAITS), { restart = "controller" } })
    assert.equal("index.html set to low water (spec generation 2)", at(run).steps[1].reason)
  end)

  it("is not ready while it waits with a Deployment that is not", function()
    web({
      set({ image = "web:bad" }, { ready = false }),
      rule("approval", "all", { image = "web:3" }, { ready = false, waiting = "Deployment w" }),
    })
  end)

  it("puts back a Deployment whose new Pods never ran, without waiting", function()
    local run = web({
      rule("approval", "all", { image = "web:bad" }),
      { approve = true, expect = { ready = false } },
      set({ image = "web:1" }, { ready = true }),
    })
    assert.equal("web:1", image(run))
  end)

  it("sleeps until its window opens, across the hour that the clocks repeat", function()
    local run = web({
      rule(
        "window",
        "sun 03:00 - 03:30 Europe/Berlin",
        { image = "web:2" },
        { waiting = "2025-10-26T02:00:00Z" }
      ),
      { wait = 2 * 24 * 3600 },
    }, { start = "2025-10-25T12:00:00Z" })
    assert.matches("^2025%-10%-26T02:00:0", forecasts.history(run:get("Web/w"))[1].time)
  end)

  it("follows the defaults on its Policy, unless it lifts them", function()
    local metadata = { name = "web", annotations = { ["neap.dev/approval"] = "all" } }
    local run = web(
      { set({ image = "web:2" }, WAITS), rule("approval", "none") },
      { beside = { apiVersion = "neap.dev/v1", kind = "Policy", metadata = metadata } }
    )
    assert.equal("web:2", image(run))
  end)

  it("takes an approval that it does not know for `all`, and says so", function()
    web({
      rule("approval", "yes please", { image = "web:2" }, { waiting = '"yes please" is taken to mean all' }),
    })
  end)
end)

describe("the executor", function()
  local policy = cli.policy(
    'owns = { "v1/ConfigMap", "v1/Service", "apps/v1/Deployment" },',
    [[
    local data, labels = ctx.parent.data, { app = ctx.parent.data.app }
    if data.off then return {} end
    local container = { name = "main", image = "app", envFrom = { { configMapRef = { name = "settings" } } } }
    local template = {
      metadata = { labels = neap.merge(labels, { any = "x" }), annotations = { sum = neap.hash(data.level) } },
                       spec = { containers = { container } } }
    local function object(api, kind, name, fields)
      return neap.merge({ apiVersion = api, kind = kind, metadata = { name = name } }, fields)
    end
    return {
      object("v1", "ConfigMap", "settings", { data = { level = data.level } }),
      object("v1", "ConfigMap", "notes", { data = { level = data.level } }),
      object("v1", "Service", "app", { spec = { selector = labels, ports = { { port = 80 } } } }),
      object("apps/v1", "Deployment", "app",
        { spec = { selector = { matchLabels = { any = "x" } }, template = template } }),
    }]]
  )

  local function play(list)
    local parent = cli.sample("p", { app = "a", level = "1" })
    parent.metadata.annotations = { ["neap.dev/approval"] = "all" }
    return testing.simulate({ policy = policy, objects = { parent }, steps = list })
  end

  it("holds what must change together with the Pods, and nothing else", function()
    local run = play({ { patch = { data = { app = "b", level = "2" } }, expect = WAITS } })
    assert.equal("labels.app a -> b, level 1 -> 2", at(run).steps[1].reason)
    assert.same(
      { "1", "2" },
      { run:get("ConfigMap/settings").data.level, run:get("ConfigMap/notes").data.level }
    )
    assert.equal("a", run:get("Service/app").spec.selector.app)
  end)

  it("holds the pruning of a workload, and of what it uses", function()
    local kept =
      { ["Deployment/app"] = { kind = "Deployment" }, ["ConfigMap/settings"] = { kind = "ConfigMap" } }
    local run = play({
      { patch = { data = { off = "yes" } }, expect = { ready = true, objects = kept } },
      { approve = true, expect = { objects = { ["Deployment/app"] = testing.null } } },
    })
    assert.equal(4, at(run, 2).deletions)
    assert.same({ "delete app" }, lines(forecasts.history(run:get("ConfigMap/p"))))
  end)

  it("holds each eviction of a policy that does not ask", function()
    local metadata = { name = "h", annotations = { ["neap.dev/approval"] = "all" } }
    local run = testing.simulate({
      policy = "spec/support/policies/herd",
      objects = {
        { apiVersion = "specs.neap.dev/v1", kind = "Herd", metadata = metadata, spec = { size = 2 } },
      },
      steps = { set({ image = "app:2" }, { ready = true, disrupted = {} }), APPROVE, APPROVE },
    })
    assert.same({ 1, 1 }, { #run.steps[3].disrupted, #run.steps[4].disrupted })
  end)
end)

describe("a Deployment with a Secret, a ConfigMap named by its hash, and a component after it", function()
  local policy = fs.tempfile(
    "tiers.lua",
    [[
    local neap = require("neap")
    local function object(kind, name, fields)
      return neap.merge({ apiVersion = "v1", kind = kind, metadata = { name = name } }, fields)
    end
    local function app(ctx)
      local spec, labels = ctx.spec, { app = "app" }
      local files = object("ConfigMap", "files-" .. neap.hash(spec.level):sub(1, 6), { data = { level = spec.level } })
      local from = { { configMapRef = { name = files.metadata.name } }, { secretRef = { name = "keys" } } }
      local template = {
        metadata = { labels = labels, annotations = { sum = neap.hash(spec.word) } },
        spec = { containers = { { name = "main", image = "app", envFrom = from } } },
      }
      local body = { apiVersion = "apps/v1", spec = { selector = { matchLabels = labels }, template = template } }
      return { files, object("Secret", "keys", { stringData = { word = spec.word } }),
        object("Deployment", "app", body) }
    end
    local function notes(ctx)
      local level = ctx.spec.level
      return { object("ConfigMap", "notes", { data = { level = level } }), object("ConfigMap", "notes-" .. level) }
    end
    local text = { type = "string" }
    return neap.policy({
      name = "tiers",
      parent = { apiVersion = "test.neap.dev/v1", kind = "Tiers",
        spec = { properties = { level = text, word = text } } },
      owns = { "v1/ConfigMap", "v1/Secret", "apps/v1/Deployment" },
      components = { app = { desired = app }, notes = { after = { "app" }, desired = notes } },
    })]]
  )

  local function play(spec, ...)
    local parent = { apiVersion = "test.neap.dev/v1", kind = "Tiers", metadata = { name = "t" } }
    parent.spec = { level = "1", word = "open-sesame" }
    local list = { rule("approval", "all", spec, WAITS), ... }
    return testing.simulate({ policy = policy, objects = { parent }, steps = list })
  end

  it("names the setting in the ConfigMap that takes another's place", function()
    cli.assert_contains(at(play({ level = "2" })).steps[1].reason, "level 1 -> 2")
  end)

  it("names the Secret's key, and neither value", function()
    local reason = at(play({ word = "shut-barley" })).steps[1].reason
    cli.assert_contains(reason, "word")
    cli.assert_lacks(reason, "sesame", "barley")
  end)

  it("is not ready once the held component has lost an object, until that may come back", function()
    local lost = { ready = false, waiting = "ConfigMap notes is gone" }
    local run = play({ level = "2" }, { delete = "ConfigMap/notes", expect = lost }, APPROVE)
    assert.equal("2", run:get("ConfigMap/notes").data.level)
  end)
end)

describe("a forecast", function()
  local stored

  setup(function()
    stored = web({ rule("approval", "all") }).objects
  end)

  local function changed(annotations)
    local parent = cli.web("w", { image = "web:2" })
    parent.metadata.annotations = annotations
    return { "-f", cli.file(stored), "-f", cli.file({ parent }) }
  end

  it("has in `plan` the id that it will get, so a change can carry its approval", function()
    local files = changed({ ["neap.dev/approval"] = "all" })
    local plan = neap.json({ "plan", "examples/web", table.unpack(files) })
    local id = plan.parents[1].forecast.id
    assert.same({ "update Deployment/w (held)" }, cli.steps(plan))
    cli.assert_contains(
      neap.output({ "plan", "examples/web", table.unpack(files) }),
      "Forecast " .. id,
      "1. restart Deployment w: image web:1 -> web:2 (spec generation 2) [2 Pods]"
    )
    files = changed({ ["neap.dev/approval"] = "all", ["neap.dev/approved"] = id })
    assert.same(
      { "update Deployment/w" },
      cli.steps(neap.json({ "plan", "examples/web", table.unpack(files) }))
    )
  end)

  it("names the policy's revision if that is what has changed", function()
    local source = fs.read("examples/web/policy.lua"):gsub('port = "http" }', 'port = "http", path = "/up" }')
    local plan = neap.json({ "plan", fs.tempfile("web.lua", source), "-f", cli.file(stored) })
    assert.matches(
      "^readinessProbe.httpGet.path set to /up %(policy revision %x+%)$",
      plan.parents[1].steps[1].reason
    )
  end)

  it("is in `neap status`", function()
    local run = web({ rule("window", "Sun", { image = "web:2" }) })
    local file = cli.file({ run:get("Web/w") })
    cli.assert_contains(
      neap.output({ "status", "-f", file }),
      "Healthy",
      "restart Deployment w",
      "2025-01-05T00:00:00Z"
    )
    assert.equal(at(run).id, neap.json({ "status", "-f", file }).policies[1].forecast.id)
  end)
end)

describe("the step `approve`", function()
  it("is an error where there is no forecast", function()
    local scenario = fs.tempfile("steps.json", json.encode({ steps = { APPROVE } }))
    cli.assert_fails(
      { "simulate", "examples/web", "-f", "examples/web/web.yaml", "--scenario", scenario },
      "steps.json:1",
      "no forecast to approve"
    )
  end)
end)

describe("neap history", function()
  it("says that there is none, also if the record is damaged", function()
    local parent = cli.web("w")
    parent.status = { neap = { policy = "web", history = "[{" } }
    assert.equal(
      "Web w: no disruption is on record\n",
      neap.output({ "history", "-f", cli.file({ parent }) })
    )
  end)
end)
