-- A release that improves a Pod, played with the two releases in examples/improvement.
local cli = require("spec.support.cli")
local neap = require("spec.support.neap")
local testing = require("neap.testing")

local FOLDER = "examples/improvement/"
local RELEASES = { first = FOLDER .. "first.lua", second = FOLDER }
local PODS = { "sessions-0", "sessions-1", "sessions-2" }

--- Has a release take over what an earlier run left.
local function serve(release, earlier, steps)
  local objects = earlier and earlier.objects or { FOLDER .. "cluster.yaml" }
  return testing.simulate({ policy = RELEASES[release], objects = objects, steps = steps })
end

local function each_pod(run, read)
  local values = {}
  for index, name in ipairs(PODS) do
    values[index] = read(run:get("Pod/" .. name))
  end
  return values
end

local function uids(run)
  return each_pod(run, function(pod)
    return pod.metadata.uid
  end)
end

local function improved(run)
  return each_pod(run, function(pod)
    return pod.spec.containers[1].readinessProbe ~= nil
  end)
end

describe("a release that improves its Pods", function()
  local NONE, ALL = { false, false, false }, { true, true, true }
  local first

  setup(function()
    first = serve("first")
  end)

  it("restarts nobody at the upgrade or the rollback, and says who lacks the improvement", function()
    local upgraded = serve("second", first)
    assert.same(uids(first), uids(upgraded))
    assert.matches(
      "sessions%-2 [^\n]*lacks readiness",
      neap.output({ "status", "-f", cli.file(upgraded.objects) })
    )
    assert.same(uids(first), uids(serve("first", upgraded)))
  end)

  it("repairs a member as it was", function()
    assert.same(NONE, improved(serve("second", first, { { delete = "Pod/sessions-1" } })))
  end)

  it("gives the improvement with a restart, with the next roll, and to a new parent", function()
    local restart = { metadata = { annotations = { ["neap.dev/restart"] = "true" } } }
    local one = serve("second", first, { { target = "Pod/sessions-1", patch = restart } })
    assert.same({ false, true, false }, improved(one))
    local roll = { patch = { spec = { image = "memcached:1.7" } }, expect = { disrupted = PODS } }
    assert.same(ALL, improved(serve("second", first, { roll })))
    assert.same(ALL, improved(serve("second")))
  end)

  it("restarts nobody at a rollback once they have it, nor at the upgrade after that", function()
    local second = serve("second")
    local back = serve("first", second)
    assert.same(uids(second), uids(back))
    assert.same(uids(second), uids(serve("second", back)))
  end)
end)
