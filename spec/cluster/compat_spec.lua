-- This build, on a Policy whose revisions the release stored. spec/compat/record makes the files that it reads.
local PolicyObject = require("spec.support.policy_object")
local cluster = require("spec.support.cluster")
local fleet = require("spec.support.fleet")
local json = require("spec.support.json")
local process = require("spec.support.process")
local recorded = require("spec.compat.recorded")

-- The library is named, so that each revision holds a copy of it and an upgrade of neap makes a new one.
local USES_LIBRARY = 'assert(require("neap.members").component)'
local CANARY = { selector = { matchLabels = { canary = "yes" } } }
local INSTALLATION = "--lease-name=compat"

describe("a Policy that the release served", function()
  local ns, policy

  setup(function()
    fleet.install_crd()
    PolicyObject.install_crd()
  end)

  --- A parent's record is tied to the names of its namespace and its policy.
  local function prepare(name)
    cluster.admin:await_gone("namespace/" .. name)
    ns = cluster.namespace({ name = name })
    policy = PolicyObject.new(ns, name)
  end

  local function start()
    ns:apply({ fleet.unit("a", { labels = { canary = "yes" } }), fleet.unit("b"), fleet.unit("c") })
    policy:set("one", { more = USES_LIBRARY })
    local neap = policy:serve({ INSTALLATION })
    policy:await({ parents = 3, ready = 3, updated = 3 })
    return neap
  end

  --- Owners come before what they own.
  local function dump(neap)
    neap:settle(1)
    neap:stop()
    local objects = { cluster.admin:get(policy.ref) }
    for _, kind in ipairs({ "units", "configmaps", "controllerrevisions" }) do
      for _, name in ipairs(ns:names(kind)) do
        objects[#objects + 1] = name ~= "kube-root-ca.crt" and ns:get(kind .. "/" .. name) or nil
      end
    end
    for index = #objects, 1, -1 do
      local ref = ("%s/%s"):format(objects[index].kind, objects[index].metadata.name)
      ns:kubectl("delete", index == 1 and policy.ref or ref)
    end
    return objects
  end

  local function rename(text, from, to)
    return (text:gsub(from:gsub("%p", "%%%0"), to))
  end

  local function digest(uid)
    return process.output({ "sha256sum" }, { stdin = "compat/" .. uid }):sub(1, 8)
  end

  --- Every uid is new here, and the name of a stored revision follows from its Policy's.
  local function restore(objects)
    local renamed = {}
    for _, object in ipairs(objects) do
      local uid, text = object.metadata.uid, json.encode(object)
      for old, new in pairs(renamed) do
        text = rename(text, old, new)
      end
      local copy = json.decode(text)
      copy.metadata.uid, copy.metadata.resourceVersion = nil, nil
      local made = ns:create(copy).metadata
      renamed[uid], renamed[digest(uid)] = made.uid, digest(made.uid)
      if copy.kind == "Unit" then
        ns:patch("unit/" .. made.name, { status = copy.status }, "--subresource=status")
      elseif copy.kind == "ConfigMap" then
        ns:patch("configmap/" .. made.name, { metadata = { managedFields = copy.metadata.managedFields } })
      end
    end
  end

  local function children_written(neap)
    local names = {}
    for _, write in ipairs(neap:writes()) do
      names[#names + 1] = write.resource == "configmaps" and write.name or nil
    end
    return names
  end

  it("is taken up at rest with no write to a child, and has the release's metrics", function()
    prepare("compat-at-rest")
    restore(recorded.objects("policy/at-rest", function()
      return dump(start())
    end))
    local neap = policy:serve({ INSTALLATION, "--leader-elect" })
    policy:await({ parents = 3, ready = 3, updated = 3 })
    policy:await_stored(1)
    assert.same({}, children_written(neap))

    policy:set("bad", { more = USES_LIBRARY })
    policy:await({ ready = 2 })
    local series = {}
    for name, labels in neap:get("/metrics").body:gmatch("\n([%w_]+)([^\n]*)") do
      series[name] = true
      for label in labels:gmatch('[{,]([%w_]+)="') do
        series[("%s{%s}"):format(name, label)] = true
      end
    end
    recorded.assert_still_has("metrics", series)
  end)

  it("serves each parent from its stored revision in mid-roll, and finishes the roll", function()
    prepare("compat-mid-roll")
    restore(recorded.objects("policy/mid-roll", function()
      local neap = start()
      policy:set("two", { more = USES_LIBRARY, rollout = CANARY })
      policy:await({ ready = 3, updated = 1 })
      return dump(neap)
    end))
    local neap = policy:serve({ INSTALLATION })
    policy:await({ parents = 3, ready = 3, updated = 1 })
    assert.same({}, children_written(neap))
    ns:delete("configmap/b")
    fleet.await_versions(ns, { one = 2, two = 1 })

    cluster.admin:patch(policy.ref, { spec = { rollout = json.null } })
    policy:await({ ready = 3, updated = 3 })
    assert.same({ two = 3 }, fleet.versions(ns))
    policy:await_stored(1)
  end)
end)
