--- Parents and Operations for the policy `chores`.
local testing = require("neap.testing")

local chores = { POLICY = "spec/support/policies/chores.lua" }

---@param spec? table
---@param name? string "home" by default
---@return table
function chores.parent(spec, name)
  return { apiVersion = "test.neap.dev/v1", kind = "Chore", metadata = { name = name or "home" }, spec = spec }
end

--- An Operation as a person would write it.
---@param name string
---@param operation string
---@param args? table<string, string>
---@param uid? string
---@return table
function chores.request(name, operation, args, uid)
  return {
    apiVersion = "neap.dev/v1",
    kind = "Operation",
    metadata = { name = name },
    spec = { parent = { kind = "Chore", name = "home", uid = uid }, name = operation, args = args },
  }
end

---@param spec table?
---@param steps table[]
---@param faults? integer
---@return neap.testing.Run
function chores.play(spec, steps, faults)
  return testing.simulate({
    policy = chores.POLICY,
    objects = { chores.parent(spec) },
    steps = steps,
    faults = faults,
  })
end

return chores
