local cluster = require("spec.support.cluster")
local controller = require("spec.support.controller")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local process = require("spec.support.process")
local wait = require("spec.support.wait")

local SICK = [[
  policy.components.config.desired = function(ctx)
    if ctx.spec.pinned then
      ctx:report({ { name = "a", condition = "stranded" } }, { budget = "closed" })
      ctx:condition({ type = "Available", status = false, reason = "NoPrimary" })
      ctx:condition({ type = "Degraded", status = true, reason = "MemberStranded" })
      ctx:wait("for a")
    end
    return {}
  end
]]

--- A real scrape as promtool's input, from a leader and from a standby with the same figures. Counters go on rising.
local function as_series(scrape)
  local series = {}
  for name, labels, value in scrape:gmatch("\n([%l_]+){?([^\n]-)}? (%S+)") do
    local rises = name:find("_total$") or name:find("_bucket$")
    for instance, leads in pairs({ leader = 1, standby = 0 }) do
      local first = name == "leader_election_master_status" and leads or value
      table.insert(series, {
        series = ('%s{job="neap",instance="%s",%s}'):format(name, instance, labels),
        values = ("%s+%sx10"):format(first, rises and value or 0),
      })
    end
  end
  return series
end

local function filled(query)
  return (query:gsub("%$([%w_]+)", { job = "neap", policy = "unit", __rate_interval = "5m" }))
end

describe("deploy/dashboard.json", function()
  it(
    "finds data with every query, has the labels that its legends name, and counts the leader alone",
    function()
      fleet.install_crd()
      local ns = cluster.namespace()
      ns:apply({ fleet.unit("well"), fleet.unit("fine"), fleet.unit("sick", { spec = { pinned = "sick" } }) })
      local policy = fs.tempfile("unit.lua", fleet.source("unit", "one", SICK))
      local neap =
        controller.start({ policy, "--leader-elect", "--lease-namespace=" .. ns.name, namespace = ns })
      wait.eventually(function()
        assert.same({ 2, 1 }, { neap:metric("neap_parents_ready"), neap:metric("neap_parent_unavailable") })
      end)

      local tests = {}
      local function expect(query, value)
        local samples = { { labels = "{}", value = value } }
        table.insert(tests, { expr = filled(query), eval_time = "10m", exp_samples = samples })
      end
      local function expect_data(query, label)
        local labelled = label and ('label_replace(%s, "has", "it", "%s", ".+")'):format(query, label)
        local wanted = labelled and labelled .. ' and on (has) label_replace(vector(1), "has", "it", "", "")'
        expect(("count(%s) > bool 0"):format(wanted or query), 1)
      end
      local figures = {
        Parents = 3,
        ["Not ready"] = 1,
        Degraded = 1,
        Unavailable = 1,
        ["Stranded members"] = 1,
        ["Closed budgets"] = 1,
        ["Broken policies"] = 0,
      }
      local dashboard, scrape = json.decode(fs.read("deploy/dashboard.json")), neap:get("/metrics").body
      for _, panel in ipairs(dashboard.panels) do
        for _, target in ipairs(panel.targets or {}) do
          expect_data(target.expr)
          for label in target.legendFormat:gmatch("{{(.-)}}") do
            expect_data(target.expr, label)
          end
          for name in target.expr:gsub("%$[%w_]+", ""):gsub("histogram_quantile", ""):gmatch("%l+_[%l_]+") do
            assert.truthy(scrape:find("\n" .. name .. "[{ ]"), name)
          end
          if figures[panel.title] then
            expect(target.expr, figures[panel.title])
            figures[panel.title] = nil
          end
        end
      end
      assert.same({}, figures)
      for _, variable in ipairs({ table.unpack(dashboard.templating.list, 2) }) do
        expect_data(variable.query:match("^label_values%((.*), (%l+)%)$"))
      end

      local suite =
        { tests = { { interval = "1m", input_series = as_series(scrape), promql_expr_test = tests } } }
      local result =
        process.run({ "promtool", "test", "rules", fs.tempfile("suite.json", json.encode(suite)) })
      assert.equal(0, result.status, result.stdout .. result.stderr)
    end
  )
end)
