-- The stored format. A release that computed any of this differently would rewrite or restart what runs.
-- After a change that is meant to do so, run this file with NEAP_UPDATE_GOLDEN=1 and review the difference.
local cli = require("spec.support.cli")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local neap = require("spec.support.neap")
local process = require("spec.support.process")

-- These follow from names alone, which the first test covers.
local DERIVED = { ["neap.dev/identity"] = true, ["neap.dev/parent"] = true, ["neap.dev/policy"] = true }

local function sha256(text)
  return process.output({ "sha256sum" }, { stdin = text }):match("%x+")
end

local function flatten(lines, path, value)
  if type(value) ~= "table" or value == json.null then
    return table.insert(lines, ("%s = %s"):format(path, tostring(value)))
  end
  for key, member in pairs(value) do
    flatten(lines, path .. " " .. key, member)
  end
end

local function add_record(lines, name, record)
  record.revision = "(any)" -- it follows every edit of the policy's text
  flatten(lines, name .. " record", record)
end

--- A sorted line for each thing that neap has stored on the objects.
local function stored(objects)
  local lines = {}
  for _, object in ipairs(objects) do
    local name, metadata = object.kind .. "/" .. object.metadata.name, object.metadata
    for _, map in ipairs({ metadata.labels or {}, metadata.annotations or {} }) do
      for key, value in pairs(map) do
        if key:find("^record%.neap%.dev/") then
          add_record(lines, name, json.decode(value))
        elseif key:find("^neap%.dev/") and not DERIVED[key] then
          local generated = object.kind == "Secret" and key == "neap.dev/applied"
          flatten(lines, name .. " " .. key, generated and "(any)" or value)
        end
      end
    end
    for _, finalizer in ipairs(metadata.finalizers or {}) do
      flatten(lines, name .. " finalizer", finalizer)
    end
    if object.status and object.status.neap then
      add_record(lines, name, object.status.neap)
    end
  end
  table.sort(lines)
  return table.concat(lines, "\n") .. "\n"
end

describe("the stored format", function()
  it("follows the definitions in docs/format.md", function()
    local policy = cli.policy(
      'owns = { "v1/Secret" },',
      [[return { {
        kind = "Secret", apiVersion = "v1", stringData = { b = "é\n" }, immutable = neap.null, type = "ignored",
        metadata = { name = "s", finalizers = {}, annotations = { z = "\"\\\t/é", ["neap.dev/protect"] = "x" } },
        neap = { ignore = { "/type" } },
      } }]]
    )
    local metadata = neap.json({ "render", policy, "-f", cli.file({ cli.sample("p") }) }).items[1].metadata
    local canonical = '{"apiVersion":"v1","data":{"b":"w6kK"},"kind":"Secret","metadata":'
      .. '{"annotations":{"z":"\\"\\\\\\t/é"},"finalizers":[],"name":"s","namespace":"default"}}'
    assert.is_nil(metadata.ownerReferences)
    assert.equal(sha256(canonical), metadata.annotations["neap.dev/applied"])
    assert.equal(sha256("sample:/ConfigMap/default/p"):sub(1, 32), metadata.labels["neap.dev/parent"])
    assert.equal("sample:/ConfigMap/default/p:/Secret/default/s", metadata.annotations["neap.dev/identity"])
  end)

  local inputs = {
    migration = "app.yaml",
    ["per-node"] = "service.yaml",
    redis = "redis.yaml",
    ["secret-copy"] = "secret.yaml",
    ["service-name"] = "single.yaml",
    statefulset = "statefulset.yaml",
    web = "web.yaml",
  }
  for _, name in ipairs(fs.list("examples")) do
    local folder = "examples/" .. name
    if name ~= "demo" and name ~= "pull-request" then
      it("is unchanged for " .. folder, function()
        local policy = fs.exists(folder .. "/policy.lua") and folder or name
        local run = neap.json({ "simulate", policy, "-f", folder .. "/" .. (inputs[name] or "cluster.yaml") })
        local path, actual = ("spec/cli/golden/%s.txt"):format(name), stored(run.objects)
        if os.getenv("NEAP_UPDATE_GOLDEN") then
          fs.write(path, actual)
        end
        local difference = process.run({ "diff", "-u", path, "-" }, { stdin = actual })
        assert.equal("", difference.stdout .. difference.stderr)
      end)
    end
  end
end)
