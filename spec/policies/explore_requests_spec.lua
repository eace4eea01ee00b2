-- Stories set windows, approve forecasts and ask for operations.
local flock = require("spec.support.flock")
local fs = require("spec.support.fs")
local steps = require("spec.support.steps")
local testing = require("neap.testing")

---The policy flock on the model of a primary, with `code` run on it as `policy`.
local function extended(code)
  local folder = flock.policy("primary")
  local source = fs.read(folder .. "/policy.lua"):gsub("return neap.policy%(", "local policy = (")
  fs.write(folder .. "/policy.lua", ("%s\n%s\nreturn neap.policy(policy)"):format(source, code))
  return folder
end

local function explore(code, stories, parent)
  local objects = { parent or flock.parent() }
  return testing.simulate({ policy = extended(code), objects = objects, explore = stories, may_fail = true })
end

local function steps_with(run, key)
  local found = {}
  for _, step in ipairs(run.exploration.scenario.steps) do
    found[#found + 1] = step[key]
  end
  return found
end

local SEIZE = [[
local function seize(ctx, op)
  local pod = ctx:get("v1/Pod", "f-1")
  if neap.json.decode(ctx:probe({ { http = request({ pod = pod }, "/") } })[1].body).role == "primary" then
    return op:succeed()
  end
  ctx:act({ key = op.id, reason = "a person asked for it", http = request({ pod = pod }, "/promote") })
end
policy.operations = { seize = { destructive = %s, run = seize } }
]]

describe("an operation that loses data", function()
  local function seize(destructive)
    return testing.simulate({
      policy = extended(SEIZE:format(destructive)),
      objects = { flock.parent() },
      steps = { steps.briefly({ command = { name = "lag", pod = "f-1" } }), steps.ask("seize") },
      may_fail = true,
    })
  end

  it("fails the run, unless it is declared destructive", function()
    assert.matches("neap sent a request, which lost acknowledged data", seize(false).failures[1], 1, true)
    local excused = seize(true)
    assert.same({}, excused.failures)
    excused:assert_primary("f-1")
  end)
end)

describe("stories", function()
  it("draw an operation's arguments from its schema, and find one that never ends", function()
    local run = explore(
      [[local args = {
          required = { "member", "copies", "how" },
          properties = {
            member = { type = "string" },
            copies = { type = "integer", minimum = 5, maximum = 5 },
            how = { type = "string", enum = { "slowly" } },
          },
        }
        policy.operations = { copy = { args = args, run = function() end } }]],
      100
    )
    assert.matches("not Degraded: the Operation f%-copy%-1 does not end", run.failures[1])
    local args = steps_with(run, "do")[1].args
    assert.same({ 5, "slowly" }, { args.copies, args.how })
    assert.is_string(args.member)
  end)

  it("find a policy that does not wait for its window or approval", function()
    local run = explore(
      [[local set = policy.components.members
        local desired = set.desired
        function set.desired(ctx)
          function ctx.permits() return true end
          return desired(ctx)
        end]],
      200
    )
    assert.matches("expected Pod f%-%d to be kept", run.failures[1])
  end)

  for key, value in pairs({ approval = "all", window = "Sat 02:00-03:00" }) do
    it(("get past the %s that a parent comes with"):format(key), function()
      local parent = flock.parent()
      parent.metadata.annotations = { ["neap.dev/" .. key] = value }
      assert.matches("members.leave", table.concat(explore("", 20, parent).exploration.reached.hooks, " "))
    end)
  end
end)
