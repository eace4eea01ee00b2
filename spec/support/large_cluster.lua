--- Files with the Nodes and Pods of a large cluster, each as bulky as a real one.
local large = {}

local PER_FILE = 1000

local NODE = [[
{"apiVersion":"v1","kind":"Node","metadata":{"name":"node-#","uid":"node-#","labels":{"kubernetes.io/os":"linux",
"kubernetes.io/hostname":"node-#","kubernetes.io/arch":"amd64","topology.kubernetes.io/zone":"zone-a",
"topology.kubernetes.io/region":"region","node.kubernetes.io/instance-type":"large"}},
"spec":{"podCIDR":"10.0.0.0/24"},"status":{"capacity":{"cpu":"8","memory":"32Gi","pods":"110"},
"conditions":[%s],"images":[%s]}}
]]
local CONDITION = [[{"type":"%s","status":"%s","reason":"KubeletHasEnough","message":"kubelet has enough",
"lastHeartbeatTime":"2025-01-01T00:00:00Z","lastTransitionTime":"2025-01-01T00:00:00Z"}]]
local IMAGE = [[{"names":["registry.example.com/team/app-%d@sha256:%064d","registry.example.com/team/app:1"],
"sizeBytes":123456789}]]
local POD = [[
{"apiVersion":"v1","kind":"Pod","metadata":{"name":"audit-api-#","namespace":"default","uid":"pod-#",
"labels":{"per-node.neap.dev/name":"audit-api","pod-template-hash":"5d4"}},
"spec":{"nodeName":"node-#","nodeSelector":{"kubernetes.io/os":"linux"},
"containers":[{"name":"server","image":"busybox:1.37","env":[%s]}]},"status":{"phase":"Running"}}
]]

local function repeated(count, format)
  local parts = {}
  for index = 1, count do
    parts[index] = format:format(index, index)
  end
  return table.concat(parts, ",")
end

local function conditions()
  local parts = { CONDITION:format("Ready", "True") }
  for _, name in ipairs({ "MemoryPressure", "DiskPressure", "PIDPressure" }) do
    table.insert(parts, CONDITION:format(name, "False"))
  end
  return table.concat(parts, ",")
end

--- `count` Nodes of 6 KB, each with a Pod of 3 KB that belongs to examples/per-node/service.yaml.
--- The first Node no longer matches its Pod.
function large.write(folder, count)
  local pair = NODE:format(conditions(), repeated(30, IMAGE))
    .. POD:format(repeated(60, '{"name":"VARIABLE_%d","value":"value number %d"}'))
  local paths = {}
  for first = 1, count, PER_FILE do
    table.insert(paths, ("%s/nodes-%d.json"):format(folder, first))
    local file <close> = assert(io.open(paths[#paths], "w"))
    for index = first, math.min(first + PER_FILE - 1, count) do
      local text = pair:gsub("#", index)
      file:write((text:gsub("linux", "other", index == 1 and 1 or 0)))
    end
  end
  return paths
end

return large
