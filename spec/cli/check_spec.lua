local cli = require("spec.support.cli")
local neap = require("spec.support.neap")

local function rule(verbs)
  return ('rbac = { { apiGroups = { "" }, resources = { "pods/exec" }, verbs = { %s } } },'):format(verbs)
end

describe("check, of a policy that runs a command in a Pod,", function()
  local uses = {
    probe = 'ctx:exec({ pod = "p", command = { "true" } }) return {}',
    action = 'ctx:act({ key = "k", reason = "r", exec = { command = { "}" }, pod = "p" } }) return {}',
  }
  for name, body in pairs(uses) do
    it(("wants both verbs on pods/exec, and names the line of the %s"):format(name), function()
      cli.assert_fails({ "check", cli.policy("", body) }, "policy.lua:5 runs a command", "pods/exec")
      cli.assert_fails({ "check", cli.policy(rule('"create"'), body) }, "pods/exec")
      cli.assert_contains(neap.output({ "check", cli.policy(rule('"get", "create"'), body) }), "is valid")
    end)
  end

  it("finds by a pass what the text does not show", function()
    local policy =
      cli.policy("", 'local r = { pod = "p", command = { "true" } } ctx:probe({ { exec = r } }) return {}')
    cli.assert_fails({ "check", policy, "-f", cli.file({ cli.sample("a") }) }, "a pass runs a command")
  end)

  it("is not misled by comments, strings or a container's probe", function()
    local body = [==[
      -- ctx:exec({})
      --[=[ ]] ctx:exec({}) ]=]
      local _ = { "ctx:exec(\"", [[ctx:exec()]], readinessProbe = { exec = { command = { "true" } } }, pod = 1 }
      return {}]==]
    cli.assert_contains(neap.output({ "check", cli.policy("", body) }), "is valid")
  end)
end)
