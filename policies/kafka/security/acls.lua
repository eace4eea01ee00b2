-- Makes Kafka's ACLs those of the spec, and no others.
local admin = require("admin")
local protocol = require("protocol")

local acls = {}

local ANY, ALLOW, LITERAL, PREFIXED = 1, 3, 3, 4

acls.RESOURCES = { topic = 2, group = 3, cluster = 4, transactionalId = 5 }

acls.OPERATIONS = {
  All = 2,
  Read = 3,
  Write = 4,
  Create = 5,
  Delete = 6,
  Alter = 7,
  Describe = 8,
  ClusterAction = 9,
  DescribeConfigs = 10,
  AlterConfigs = 11,
  IdempotentWrite = 12,
}

---@param acl table
---@return string
local function key_of(acl)
  return table.concat(
    { acl.type, acl.pattern, acl.operation, acl.permission, acl.host, acl.principal, acl.name },
    "\n"
  )
end

---@param ctx neap.Context
---@return table<string, table>
local function wanted(ctx)
  local all = {}
  for _, user in ipairs(ctx.spec.users) do
    for _, rule in ipairs(user.acls or {}) do
      for _, operation in ipairs(rule.operations) do
        local acl = {
          type = acls.RESOURCES[rule.resource],
          name = rule.name or rule.prefix or "kafka-cluster",
          pattern = rule.prefix and PREFIXED or LITERAL,
          principal = "User:" .. user.name,
          host = "*",
          operation = acls.OPERATIONS[operation],
          permission = ALLOW,
        }
        all[key_of(acl)] = acl
      end
    end
  end
  return all
end

---New ones come first, so that a client whose right is only written in another way keeps it throughout.
---@param ctx neap.Context
---@param set neap.Set
---@return string? waiting Nil once they are as the spec says.
---@return boolean? refused
function acls.store(ctx, set)
  local filter = { type = ANY, pattern = ANY, operation = ANY, permission = ANY }
  local reply, unknown = admin.ask(ctx, set, { protocol.DescribeAcls, filter }, "the ACLs are")
  if not reply then
    return unknown
  end
  local missing, create, delete = wanted(ctx), {}, {}
  for _, resource in ipairs(reply.resources or {}) do
    for _, acl in ipairs(resource.acls or {}) do
      acl.type, acl.name, acl.pattern = resource.type, resource.name, resource.pattern
      delete[#delete + 1], missing[key_of(acl)] = not missing[key_of(acl)] and acl or nil, nil
    end
  end
  for _, acl in pairs(missing) do
    table.insert(create, acl)
  end
  local change = create[1]
      and { { protocol.CreateAcls, { acls = create } }, reason = ("create %d ACLs"):format(#create) }
    or delete[1]
      and { { protocol.DeleteAcls, { acls = delete } }, reason = ("delete %d ACLs"):format(#delete) }
  if change then
    return select(2, admin.change(ctx, set, change))
  end
  return nil
end

return acls
