-- Roles, databases and extensions. One script on the primary brings them about. It only creates, alters and grants.
local neap = require("neap")
local logins = require("logins")
local monitoring = require("monitoring")
local pooler = require("pooler")
local shell = require("shell")
local sql = require("sql")
local store = require("store")

local roles = {}

local FLAGS = { "superuser", "createdb", "createrole", "replication", "bypassrls" }

---@param description string
---@return table
local function name_of(description)
  return { type = "string", minLength = 1, maxLength = 63, description = description }
end

---@param properties table
---@param description string
---@return table
local function list_of(properties, description)
  local items = { type = "object", required = { "name" }, properties = properties }
  return { type = "array", maxItems = 100, items = items, description = description }
end

local ROLE = {
  name = name_of("The role's name."),
  login = { type = "boolean", description = "True by default. A login gets a Secret." },
  connectionLimit = { type = "integer", minimum = -1, maximum = 262143 },
  inRoles = { type = "array", items = name_of("A role that it is a member of.") },
  database = name_of("For the URI in its Secret. By default the first that it owns."),
}
for _, flag in ipairs(FLAGS) do
  ROLE[flag] = { type = "boolean" }
end

roles.schema = {
  roles = list_of(ROLE, "Removing an entry drops nothing."),
  databases = list_of({
    name = name_of("The database's name."),
    owner = name_of("A role."),
    extensions = { type = "array", items = name_of("An extension that the image has.") },
  }, "Removing an entry drops nothing."),
}

local RESERVED = {
  roles = { "^postgres$", "^replicator$", "^public$", "^none$", "^pg_", "^neap_" },
  databases = { "^template0$" },
}

---PostgreSQL would cut a longer name short, and so take it for another.
---@param ctx neap.Context
---@param value any
---@param field string
local function check_names(ctx, value, field)
  if type(value) == "string" and (#value > 63 or value:find("%c")) then
    ctx:refuse(field .. ": a name has at most 63 bytes, and no control character")
  end
  for key, part in pairs(type(value) == "table" and value or {}) do
    check_names(ctx, part, field .. (math.type(key) and ("[%d]"):format(key - 1) or ("." .. key)))
  end
end

---@param ctx neap.Context
function roles.check(ctx)
  for list, reserved in pairs(RESERVED) do
    local seen = {}
    check_names(ctx, ctx.spec[list], "spec." .. list)
    for index, entry in ipairs(ctx.spec[list] or {}) do
      local why = seen[entry.name] and "is given twice"
      for _, pattern in ipairs(reserved) do
        why = why or entry.name:find(pattern) and "is reserved"
      end
      if why then
        ctx:refuse(("spec.%s[%d].name: %s %s"):format(list, index - 1, neap.json.encode(entry.name), why))
      end
      seen[entry.name] = true
    end
  end
end

---@param lines string[]
---@param role table
---@param login postgres.Login?
local function add_role(lines, role, login)
  local name, options = sql.name(role.name), { login and "login" or "nologin" }
  for _, flag in ipairs(FLAGS) do
    table.insert(options, (role[flag] and "" or "no") .. flag)
  end
  table.insert(options, "connection limit " .. (role.connectionLimit or -1))
  options[#options + 1] = login and "password " .. sql.text(sql.verifier(assert(login.password), login.seed))
  table.insert(
    lines,
    sql.unless("select from pg_roles where rolname = " .. sql.text(role.name), "create role " .. name)
  )
  table.insert(lines, ("alter role %s %s;"):format(name, table.concat(options, " ")))
end

---@param wanted table[]
---@param found table<string, postgres.Login>
---@param databases table[]
---@return string
local function statements(wanted, found, databases)
  local lines, later = {}, {}
  for _, role in ipairs(wanted) do
    add_role(lines, role, found[role.name])
    for _, group in ipairs(role.inRoles or {}) do
      table.insert(later, ("grant %s to %s;"):format(sql.name(group), sql.name(role.name)))
    end
  end
  table.move(later, 1, #later, #lines + 1, lines)
  for _, database in ipairs(databases) do
    local name = sql.name(database.name)
    local exists = "select from pg_database where datname = " .. sql.text(database.name)
    table.insert(lines, sql.unless(exists, "create database " .. name))
    lines[#lines + 1] = database.owner
      and ("alter database %s owner to %s;"):format(name, sql.name(database.owner))
  end
  for _, database in ipairs(databases) do
    for index, extension in ipairs(database.extensions or {}) do
      lines[#lines + 1] = index == 1 and "\\connect postgresql://postgres@/" .. sql.in_uri(database.name)
        or nil
      table.insert(lines, ("create extension if not exists %s cascade;"):format(sql.name(extension)))
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

-- psql goes on after an error, so one bad entry holds up no other. The options keep statements out of the log, and
-- outrank what the owner of a database has set.
local SCRIPT = [[
export PGUSER=postgres PGDATABASE=postgres PGCLIENTENCODING=UTF8 PGOPTIONS='-c log_statement=none
  -c log_min_duration_statement=-1 -c log_min_duration_sample=-1 -c log_transaction_sample_rate=0
  -c log_min_error_statement=panic -c pg_stat_statements.track=none -c client_min_messages=error
  -c default_transaction_read_only=off -c role=none -c search_path=public'
errors=$({
  psql -X -q -v VERBOSITY=terse
  [ -z "$1" ] || psql -X -At -c "select regexp_replace(encode(convert_to(datname, 'UTF8'), 'hex'), '..', '%\&', 'g')
    from pg_database where datallowconn" | while read -r name; do psql -X -q -c "$1" "postgresql:///$name"; done
} 2>&1 >/dev/null)
[ -z "$errors" ] || { echo "$errors" >&2; exit 1; }
]]

---@param ctx neap.Context
---@return table[]
local function all_roles(ctx)
  local wanted = neap.merge(ctx.spec.roles or {})
  wanted[#wanted + 1] = ctx.spec.pooler and pooler.ROLE
  wanted[#wanted + 1] = ctx.spec.monitoring and monitoring.ROLE
  return wanted
end

---@param ctx neap.Context
---@param primary neap.Object
---@param stamp string
---@param script string
local function apply(ctx, primary, stamp, script)
  local exec = shell.command(primary, "roles", SCRIPT, { ctx.spec.pooler and pooler.LOOKUP or "" })
  exec.stdin, exec.timeout = script .. "\\quit\n", 120 -- Kubernetes 1.29 never ends the input
  local result = ctx:act({ key = stamp, reason = "apply the roles and databases", exec = exec })
  if result and result.ok then
    ctx.memory.roles = stamp
    return
  elseif result and result.code then
    local message = "PostgreSQL refuses a part of spec.roles or spec.databases: " .. shell.complaint(result)
    ctx:condition({ type = "Degraded", status = true, reason = "RolesRefused", message = message })
  end
  ctx:wait("the roles and databases are not applied yet")
end

---The script runs again after any change of its inputs, and on each new primary, which may lack the last commits.
---@param ctx neap.Context
---@return neap.Object[]
function roles.desired(ctx)
  local wanted, databases = all_roles(ctx), ctx.spec.databases or {}
  if not (wanted[1] or databases[1]) then
    ctx.memory.roles = nil
    return {}
  end
  local secrets, found, versions, complete = {}, {}, {}, true
  for _, role in ipairs(wanted) do
    if role.login ~= false then
      local login = logins.of(ctx, role)
      found[role.name], versions[role.name], secrets[#secrets + 1] = login, login.version, login.secret
      complete = complete and login.password ~= nil
    end
  end
  local primary = store.primary_pod(ctx)
  local stamp = neap.hash({ wanted, databases, versions, primary and primary.metadata.uid or "" }):sub(1, 12)
  if complete and primary and ctx.memory.roles ~= stamp then
    apply(ctx, primary, stamp, statements(wanted, found, databases))
  elseif not ctx.memory.roles and ctx.spec.instances > 0 then
    ctx:wait("the roles and databases are not applied yet")
  end
  return secrets
end

return roles
