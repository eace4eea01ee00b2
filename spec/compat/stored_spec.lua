-- This build, on the objects that the release stored.
local cases = require("spec.compat.cases")
local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local process = require("spec.support.process")
local recorded = require("spec.compat.recorded")

local source

local function named(name)
  for _, case in ipairs(cases) do
    if case.name == name then
      return case
    end
  end
  error("no such case: " .. name)
end

local function simulate(policy, input, steps)
  local scenario = steps and { "--scenario", fs.tempfile("steps.json", json.encode({ steps = steps })) }
  local result =
    neap.run(process.argv("simulate", policy, "-f", input, scenario, "-o", "json"), { cwd = source })
  assert(result.stdout ~= "", result.stderr)
  local run = json.decode(result.stdout)
  assert(run.ok, table.concat(run.failures, "\n"))
  return run
end

--- A report masks the values of Secrets with text that is not base64.
local function objects_of(run)
  for _, object in ipairs(run.objects) do
    for key in pairs(object.kind == "Secret" and object.data or {}) do
      object.data[key] = "c3RhbmQtaW4="
    end
  end
  return run.objects
end

local function at_rest(case)
  return recorded.objects(case.name .. "/at-rest", function()
    return objects_of(simulate(case.policy, case.input))
  end)
end

--- Just after the Pod that is second in the roll has been told to stop.
local function in_mid_roll(case)
  return recorded.objects(case.name .. "/mid-roll", function()
    local whole, times = simulate(case.policy, case.input, { case.edit }), {}
    for _, entry in ipairs(whole.timeline) do
      if entry.step == 2 and entry.kind == "Pod" and entry.state == "terminating" then
        times[#times + 1] = entry.at ~= times[#times] and entry.at or nil
      end
    end
    local edit = { patch = case.edit.patch, ["for"] = times[2] - whole.steps[2].at + 0.5 }
    return objects_of(simulate(case.policy, case.input, { edit }))
  end)
end

--- While one controller gives way to the next, a Pod that was told to stop goes, and one that was pending waits.
local function a_moment_later(objects)
  local left = {}
  for _, object in ipairs(objects) do
    if object.kind == "Pod" and object.status.phase == "Pending" then
      object.status = nil
    end
    left[#left + 1] = not (object.kind == "Pod" and object.metadata.deletionTimestamp) and object or nil
  end
  return left
end

local function pods(objects)
  local found = {}
  for _, object in ipairs(objects) do
    if object.kind == "Pod" then
      found[object.metadata.name] = object
    end
  end
  return found
end

local function uids(objects, kind)
  local found = {}
  for _, object in ipairs(objects) do
    if object.kind == kind then
      found[object.metadata.name] = object.metadata.uid
    end
  end
  return found
end

local function assert_same_objects(before, after, ...)
  for _, kind in ipairs({ ... }) do
    local now = uids(after, kind)
    for name, uid in pairs(uids(before, kind)) do
      assert.equal(uid, now[name], ("%s/%s is kept"):format(kind, name))
    end
  end
end

local function new_image(case)
  local spec = case.edit.patch.spec
  return spec.image or spec.template.spec.containers[1].image
end

--- Every Pod ends on the new image. One that had it is kept, and no other is stopped twice.
local function assert_rolled(case, before, run)
  local stopped, after, outdated = {}, pods(run.objects), 0
  for _, step in ipairs(run.steps) do
    for _, name in ipairs(step.disrupted) do
      assert.is_nil(stopped[name], name .. " is stopped only once")
      stopped[name] = true
    end
  end
  for name, pod in pairs(pods(before)) do
    if pod.spec.containers[1].image == new_image(case) then
      assert.equal(pod.metadata.uid, after[name].metadata.uid, name .. " is kept")
    else
      outdated = outdated + 1
    end
  end
  assert.is_true(outdated > 0)
  for name, pod in pairs(after) do
    if pod.status.phase ~= "Succeeded" then
      assert.equal(new_image(case), pod.spec.containers[1].image, name)
    end
  end
  assert_same_objects(before, run.objects, "PersistentVolumeClaim", "Secret", "Service")
end

--- The release's Lua for a shipped policy, as a Policy's stored revision holds it until its parents have moved.
local function pinned(name)
  local folder = fs.tempdir({ ["policy.lua"] = ('return require("neap.policies.%s")'):format(name) })
  process.output({ "cp", "-r", source .. "/policies", folder .. "/<neap>" })
  process.output({ "find", folder, "-path", "*/<neap>/*/model*", "-delete" }) -- a revision holds no model
  return folder
end

setup(function()
  source = recorded.source()
end)

-- The release's own model of Pulsar cannot take up a cluster that is running, so the release only records.
if recorded.recording then
  for _, case in ipairs(cases) do
    it("records " .. case.name, function()
      assert.is_true(#at_rest(case) > 0 and #in_mid_roll(case) > 0)
    end)
  end
  return
end

for _, case in ipairs(cases) do
  describe(("what the release stored for %s"):format(case.name), function()
    it("needs no restart", function()
      local before = at_rest(case)
      local input = cli.file(before)
      local summary = neap.json({ "plan", case.policy, "-f", input }, { cwd = source }).summary
      assert.same({ 0, 0, 0 }, { summary.failed, summary.podsRestarted, summary.objectsDeleted })
      local run = simulate(case.policy, input, { { wait = 60 } })
      assert_same_objects(
        before,
        run.objects,
        "Pod",
        "PersistentVolumeClaim",
        "Secret",
        "Service",
        "ConfigMap"
      )
    end)

    it("is rolled to the end from mid-roll", function()
      local before = a_moment_later(in_mid_roll(case))
      assert_rolled(case, before, simulate(case.policy, cli.file(before)))
    end)

    if case.policy == case.name then
      it("needs no restart by the release's own Lua, once this build has rolled it", function()
        local rolled = objects_of(simulate(case.policy, cli.file(at_rest(case)), { case.edit }))
        assert_same_objects(rolled, simulate(pinned(case.name), cli.file(rolled)).objects, "Pod")
      end)

      it("is rolled to the end by the release's own Lua", function()
        local before = a_moment_later(in_mid_roll(case))
        assert_rolled(case, before, simulate(pinned(case.name), cli.file(before)))
      end)
    end
  end)
end

describe("an extension that replaces can_disrupt", function()
  it("still holds a roll", function()
    local case = named("postgres-own-gate")
    local patch = { metadata = { annotations = { frozen = "yes" } }, spec = case.edit.patch.spec }
    local step = { patch = patch, expect = { waiting = "changes are frozen" } }
    assert.same({}, simulate(case.policy, cli.file(at_rest(case)), { step }).steps[2].disrupted)
  end)
end)

describe("an extension that turns on failsafe_mode", function()
  it("still has it on, with a ConfigMap that Patroni may write", function()
    for _, case in ipairs({ named("postgres-failsafe"), named("postgres-failsafe-key") }) do
      local texts = {}
      for _, object in ipairs(simulate(case.policy, case.input).objects) do
        texts[object.kind .. "/" .. object.metadata.name] = json.encode(object)
      end
      cli.assert_contains(texts["ConfigMap/db-config"], '\\"failsafe_mode\\":true')
      cli.assert_contains(texts["ConfigMap/db-failsafe"], '"cluster-name":"db"')
      cli.assert_contains(texts["Role/db-patroni"], '"db-failsafe"')
    end
  end)
end)
