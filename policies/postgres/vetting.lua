-- Refuses parameters that would not take effect. Patroni drops or alters those without a word, so its rules are
-- here, and PostgreSQL is asked about the rest.
local neap = require("neap")
local parameters = require("parameters")
local settings = require("neap.settings")
local shell = require("shell")
local workload = require("neap.workload")

local vetting = {}

local LEAST = {
  max_connections = 25,
  max_locks_per_transaction = 32,
  max_prepared_transactions = 0,
  max_replication_slots = 4,
  max_wal_senders = 3,
  max_worker_processes = 2,
}

local MEGABYTES = { [""] = 1, B = 2 ^ -20, kB = 2 ^ -10, MB = 1, GB = 2 ^ 10, TB = 2 ^ 20 }

---@param key string
---@param value string
---@return string?
local function patroni_objects(key, value)
  local amount, unit = value:match("^([%d.]+) *(%a*)$")
  if LEAST[key] and (math.tointeger(tonumber(value)) or -1) < LEAST[key] then
    return ("Patroni takes only a whole number from %d"):format(LEAST[key])
  elseif key == "wal_keep_size" and (tonumber(amount) or 0) * (MEGABYTES[unit] or 0) < 16 then
    return "Patroni takes only a size from 16MB"
  elseif
    key == "wal_level" and not (" replica logical hot_standby "):find(" " .. value:lower() .. " ", 1, true)
  then
    return "Patroni takes only replica or logical"
  end
  return nil
end

---@type neap.SettingRules
local RULES = {
  key = string.lower,
  dotted = true,
  refused = {},
  fault = function(key, value)
    local valid = key:find("^[a-z_][a-z0-9_]*$") or key:find("^[a-z_][a-z0-9_]*%.[%w_]+$")
    return not valid and "a name has only letters, digits and underscores, and at most one dot"
      or patroni_objects(key, value)
  end,
}
for name in
  ([[cluster_name config_file data_directory external_pid_file hba_file hot_standby ident_file include
  include_dir include_if_exists listen_addresses port primary_conninfo primary_slot_name
  synchronous_standby_names unix_socket_directories wal_log_hints archive_cleanup_command promote_trigger_file
  recovery_end_command recovery_min_apply_delay recovery_target recovery_target_action recovery_target_inclusive
  recovery_target_lsn recovery_target_name recovery_target_time recovery_target_timeline recovery_target_xid
  restore_command]]):gmatch("%S+")
do
  RULES.refused[name] = "Patroni manages this setting"
end

local TAKEN_BY = {
  archive_command = "backup",
  archive_library = "backup",
  archive_mode = "backup",
  ssl = "tls",
  ssl_ca_file = "tls",
  ssl_cert_file = "tls",
  ssl_key_file = "tls",
}

-- `postgres -C` only reads the configuration. Prints the first name that it does not take, and why.
local SCRIPT = [[
PATH=$1:$PATH; shift
postgres -C port >/dev/null || exit
for setting; do
  said=$(postgres -c "$setting" -C port 2>&1) || { printf '%s\n%s\n' "${setting%%=*}" "$said"; exit; }
done
]]

---@param ctx neap.Context
---@param asked string[]
---@return string? verdict Empty if all are good, and nil if no instance answers.
local function ask_postgres(ctx, asked)
  local requests = {}
  for _, pod in ipairs(ctx:children("v1/Pod")) do
    if #requests < 2 and pod.metadata.labels["neap.dev/set"] == ctx.name and workload.ready_since(pod) then
      local exec =
        shell.command(pod, "vet", SCRIPT, { ctx.spec.patroni.binDir or "/bin", table.unpack(asked) })
      exec.optional = true
      table.insert(requests, { exec = exec })
    end
  end
  for _, answer in ipairs(ctx:probe(requests)) do
    if answer.code == 0 then
      return answer.stdout
    end
  end
  return nil
end

---For `parent.validate`. It remembers only that PostgreSQL has agreed, so as to ask once.
---@param ctx neap.Context
function vetting.check(ctx)
  local asked = {}
  for name, value in pairs(ctx.spec.parameters or {}) do
    local owner = TAKEN_BY[name:lower()]
    if type(value) == "table" or value == neap.null then
      ctx:refuse(("spec.parameters.%s: must be a string, a number or a boolean"):format(name))
    elseif owner and ctx.spec[owner] then
      ctx:refuse(("spec.parameters.%s: spec.%s manages this setting"):format(name, owner))
    end
  end
  settings.check(ctx, RULES, ctx.spec.parameters, "spec.parameters")
  local shared, own = parameters(ctx)
  for name, value in pairs(neap.merge(shared, own)) do
    table.insert(asked, ("%s=%s"):format(name, value))
  end
  local stamp = asked[1] and neap.hash(asked):sub(1, 8)
  if stamp and ctx.memory.vetted ~= stamp then
    local verdict = ask_postgres(ctx, asked)
    local name, said = (verdict or ""):match("^([^\n]+)\n(.*)")
    if name then
      ctx:refuse(("spec.parameters.%s: PostgreSQL says: %s"):format(name, shell.complaint({ stderr = said })))
    end
    ctx.memory.vetted = verdict and stamp
  elseif not stamp then
    ctx.memory.vetted = nil
  end
end

return vetting
