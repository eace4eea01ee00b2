local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local lyaml = require("lyaml")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

local HERD =
  { "simulate", "spec/support/policies/herd", "--scenario", "spec/support/policies/herd/roll.yaml" }

local function rendered(markdown)
  local extensions = { "-e", "table", "-e", "autolink", "-e", "strikethrough" }
  return process.output(process.argv("cmark-gfm", "--unsafe", extensions), { stdin = markdown })
end

--- The command's page as a browser gets it, by format.
local function pages(...)
  local function output(format, ...)
    return neap.run(process.argv(process.argv(...), "-o", format)).stdout
  end
  return { html = output("html", ...), markdown = rendered(output("markdown", ...)) }
end

local function text_of(html)
  return (html:gsub("<[^>]*>", ""):gsub("&(%l+);", { lt = "<", gt = ">", amp = "&", quot = '"' }))
end

local function count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

describe("the page of a simulation", function()
  it("has a lane for each Pod, whose spans are where the timeline has its events", function()
    local html, report = neap.output(process.argv(HERD, "-o", "html")), neap.json(HERD)
    local lanes, evictions = {}, 0
    for name, spans in html:match("Step 2.*"):gmatch('class="name">(.-)</div>(.-)</div>') do
      lanes[name] = spans
    end
    local length = 10 / html:match('Step 2.-left:([%d.]+)%%">10s<')
    for _, entry in ipairs(report.timeline) do
      if entry.verb == "evict" then
        local left = lanes[entry.name]:match('"ready".*"stopping" style="left:([%d.]+)%%.*"starting"')
          or lanes[entry.name]:match('"stopping" style="left:([%d.]+)%%')
        assert.near(entry.at - report.steps[2].at, left * length, 0.05)
        evictions = evictions + 1
      end
    end
    assert.equal(3, evictions)
    assert.matches('^<div class="lane"><i class="primary"', lanes["h-0"])
    cli.assert_lacks(html, "<script", "src=", "href=", "url(", "@import", "<details open")
  end)

  it("gives the restarts in order, and folds one difference for Pods that change alike", function()
    for _, page in pairs(pages(HERD)) do
      cli.assert_contains(text_of(page), "Passed", "evict Pod/h-2", "evict Pod/h-1", "evict Pod/h-0")
      cli.assert_contains(
        page,
        "Step 2",
        "<details><summary>",
        "Pod h-2, h-1, h-0",
        "image: app:2",
        "</details>"
      )
      assert.equal(count(page, "<details>"), count(page, "</details>"))
    end
    cli.assert_contains(
      neap.output(process.argv(HERD, "-o", "markdown")),
      "Step 2",
      "|0s",
      "\nh-0  █",
      "▒",
      "░"
    )
  end)

  it("says why a run failed, and exits as it does for text", function()
    local steps = { { apply = cli.web("a"), expect = { disrupted = { "a-0" } } } }
    local scenario = fs.tempfile("story.json", json.encode({ steps = steps }))
    local result = neap.run({ "simulate", "examples/web", "--scenario", scenario, "-o", "markdown" })
    assert.equal(1, result.status)
    cli.assert_contains(result.stdout, "**Failed**", "Failed: ", "a-0")
  end)
end)

describe("the page of a plan", function()
  it("has the blast radius, the steps and their folded differences", function()
    local plan = { "plan", "examples/web", "-f", "examples/web/web.yaml" }
    for _, page in pairs(pages(plan)) do
      cli.assert_contains(text_of(page), "1 of 1 parent changed", "0 Pods restarted", "create", "Deployment")
      cli.assert_contains(page, "<details>", "+ spec:")
    end
    cli.assert_lacks(pages(plan, "--brief").markdown, "<details>")
  end)

  it("lists a fleet in a table, and shows a parent that fails", function()
    local policy = cli.policy("", 'assert(ctx.name ~= "c", "no luck") ctx:wait("for ever") return {}')
    local parents = cli.file({ cli.sample("a"), cli.sample("b"), cli.sample("c"), cli.sample("d") })
    for _, page in pairs(pages("plan", policy, "-f", parents)) do
      cli.assert_contains(
        page,
        "could not be planned",
        "<td>ConfigMap default/c</td>",
        "no luck",
        "<details>"
      )
      assert.equal(4, count(page, "<details>"))
    end
  end)
end)

describe("names and messages on a page", function()
  local NASTY = "<b>x</b> <img src=x> &amp; *a* _b_ ~~c~~ `d` [e](f) ![g](h) | \\| \\ $i$ </details></pre>"
  local LINKED = "@team #12 https://example.com/a_b www.example.com a@example.com :tada:"
  local policy = [[
    ctx:event({ type = "Warning", reason = "Odd", message = ctx.parent.data.text })
    if ctx.parent.data.text ~= "plain" then ctx:wait(ctx.parent.data.text) end
    local data = { text = "```\n" .. ctx.parent.data.text .. "\n````\n\27[31m" }
    local name = "<b>`*x*`|@y"
    return {
      { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "child" }, data = data },
      { apiVersion = "v1", kind = "Secret", metadata = { name = "s" }, stringData = { key = "hush-" .. #data.text } },
      { apiVersion = "rbac.authorization.k8s.io/v1", kind = "Role", metadata = { name = name } },
    }]]

  it("stay text, and Secrets' values stay out", function()
    local path =
      cli.policy('owns = { "v1/ConfigMap", "v1/Secret", "rbac.authorization.k8s.io/v1/Role" },', policy)
    local first = cli.file({ cli.sample("a", { text = "plain" }) })
    local second = cli.file({ cli.sample("a", { text = NASTY .. " " .. LINKED }) })
    for _, command in ipairs({
      { "plan", path, "-f", second },
      { "simulate", path, "-f", first, "--then", second },
    }) do
      for format, page in pairs(pages(command, command[1] == "simulate" and "--all")) do
        local body = page:gsub('<div class="figures">.-\n', "")
        cli.assert_lacks(body, "<b>", "<img", "<em>", "<a ", "<del>c", "\27", "hush", "aHVzaC")
        cli.assert_contains(text_of(page:gsub("<pre.-</pre>", "")), NASTY .. " " .. LINKED)
        cli.assert_contains(text_of(page), "<b>`*x*`|@y")
        assert.equal(count(page, "<details>"), count(page, "</details>"))
        if format == "markdown" then
          cli.assert_lacks(page:gsub("<code.-</code>", ""), "@", "#12", "://", "www.", ":tada:")
        end
      end
    end
  end)
end)

describe("examples/pull-request", function()
  local function play(after)
    local job = lyaml.load(fs.read("examples/pull-request/forecast.yaml")).jobs.forecast
    local before = fs.read("examples/postgres/cluster.yaml"):gsub("instances: 3", "instances: 2")
    local folder =
      fs.tempdir({ ["clusters/db.yaml"] = before, after = (before:gsub("image: [^\n]*", after)) })
    local history = [[neap() { "$NEAP" "$@"; }
      commit() { git add clusters && git -c user.name=a -c user.email=a@example.com commit -qm change; }
      git init -q && commit && mv after clusters/db.yaml && commit
    ]]
    job.env.NEAP = neap.path
    return process.run({ "bash", "-ec", history .. job.steps[3].run }, { cwd = folder, env = job.env }).status,
      folder
  end

  it("writes a comment and a page about the commit's change", function()
    local status, folder = play("image: patroni:16")
    assert.equal(0, status)
    cli.assert_contains(fs.read(folder .. "/forecast.md"), "**2** Pods disrupted", "Pod/db-1", "patroni:16")
    cli.assert_contains(fs.read(folder .. "/forecast.html"), "db-1", "</html>")
  end)

  it("comments the error of a parent that is not valid, and fails", function()
    local status, folder = play("imge: patroni:16")
    assert.equal(2, status)
    cli.assert_contains(
      fs.read(folder .. "/forecast.md"),
      "cannot play",
      "\n    neap: clusters/db.yaml:",
      "imge"
    )
  end)
end)
