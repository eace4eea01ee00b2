-- Where backups are, as `spec.backup` and `spec.restore` both give it, and how a container gets there.
local neap = require("neap")
local settings = require("neap.settings")

local repository = {}

local FILES, VOLUME = "/etc/repository", "/var/lib/repository"
local NAME = "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"

---@param pattern string
---@param description string
---@return table
local function text(pattern, description)
  return { type = "string", maxLength = 253, pattern = pattern, description = description }
end

---@param properties table Those that the field has besides.
---@return table
function repository.properties(properties)
  return neap.merge(properties, {
    path = text("^(/[A-Za-z0-9_][-A-Za-z0-9_.]*)+$", "In the bucket or the volume."),
    s3 = {
      type = "object",
      required = { "bucket", "endpoint" },
      properties = {
        bucket = text("^[A-Za-z0-9][-A-Za-z0-9_.]*$", "It must exist."),
        endpoint = text(
          "^(https://)?[-A-Za-z0-9.]+(:[0-9]+)?$",
          "A host that speaks TLS, and optionally a port."
        ),
        region = text("^[-A-Za-z0-9_]+$", "us-east-1 by default."),
        pathStyle = {
          type = "boolean",
          description = "The bucket goes in the path, and not in the host's name.",
        },
        credentialsSecret = text(NAME, "With AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."),
        caSecret = text(NAME, "With ca.crt, if the server's CA is not a public one."),
      },
    },
    claimName = text(NAME, "In place of s3: a claim that every instance can mount."),
    encryptionSecret = text(NAME, "With the key passphrase. Without it there is no restore."),
    options = {
      type = "object",
      description = "Further options of pgBackRest, such as process-max.",
      additionalProperties = { ["x-kubernetes-int-or-string"] = true },
    },
  })
end

---@type neap.SettingRules
local OPTIONS = {
  managed = [[stanza pg* config* lock-path spool-path type target* set archive-mode* archive-async repo
    repo1-type repo1-path repo1-cipher-* repo1-s3-bucket repo1-s3-endpoint repo1-s3-key repo1-s3-key-secret
    repo1-retention-full]],
  fault = function(key)
    return not key:find("^[a-z0-9-]+$") and "an option has only small letters, digits and dashes" or nil
  end,
}

---@param ctx neap.Context
---@param field "backup"|"restore"
function repository.check(ctx, field)
  local spec = ctx.spec[field]
  if (spec.s3 == nil) == (spec.claimName == nil) then
    ctx:refuse(("spec.%s: give either s3 or claimName"):format(field))
  elseif spec.claimName then
    local claim, failure = ctx:fetch("v1/PersistentVolumeClaim", spec.claimName)
    if not (claim or failure) then
      ctx:requeue(10)
      ctx:refuse(("spec.%s.claimName: there is no claim %s"):format(field, spec.claimName))
    end
  end
  settings.check(ctx, OPTIONS, spec.options, ("spec.%s.options"):format(field))
end

---@param ctx neap.Context
---@param spec table
---@return string
function repository.path(ctx, spec)
  return spec.path or ("/%s/%s"):format(ctx.namespace, ctx.name)
end

---The same for two fields that may mean one repository. A server can have several names, so its own does not count.
---@param ctx neap.Context
---@param spec table
---@return string
function repository.place(ctx, spec)
  return neap.hash({ spec.s3 and spec.s3.bucket or spec.claimName, repository.path(ctx, spec) }):sub(1, 12)
end

---@param ctx neap.Context
---@param spec table
---@return table[]
local function environment(ctx, spec)
  local s3 = spec.s3
  local options = neap.merge({
    stanza = "db",
    ["archive-mode-check"] = "n",
    ["io-timeout"] = 30,
    ["lock-path"] = "/run/postgresql/pgbackrest",
    ["log-level-console"] = "warn",
    ["log-level-file"] = "off",
    ["log-timestamp"] = "n",
    ["pg1-socket-path"] = "/run/postgresql",
    ["pg1-user"] = "postgres",
    ["repo1-cipher-type"] = spec.encryptionSecret and "aes-256-cbc",
    ["repo1-path"] = (s3 and "" or VOLUME) .. repository.path(ctx, spec),
  }, s3 and {
    ["repo1-type"] = "s3",
    ["repo1-s3-bucket"] = s3.bucket,
    ["repo1-s3-endpoint"] = s3.endpoint:gsub("^https://", ""),
    ["repo1-s3-region"] = s3.region or "us-east-1",
    ["repo1-s3-uri-style"] = s3.pathStyle and "path" or "host",
    ["repo1-storage-ca-file"] = s3.caSecret and FILES .. "/ca.crt",
  }, spec.options)
  local list = { ctx.spec.patroni.binDir and { name = "PG_BIN", value = ctx.spec.patroni.binDir } }
  for name, value in pairs(options) do
    local variable = "PGBACKREST_" .. name:upper():gsub("-", "_")
    table.insert(list, { name = variable, value = (tostring(value):gsub("%$", "$$")) })
  end
  return list
end

---Secrets are files, so a new key needs no restart. They are optional, so a lost one holds up no repair.
---@param ctx neap.Context
---@param spec table
---@return table[]
local function sources(ctx, spec)
  local s3, list = spec.s3 or {}, { { configMap = { name = ctx.name .. "-pgbackrest" } } }
  for _, file in ipairs({
    { s3.credentialsSecret, "AWS_ACCESS_KEY_ID", "PGBACKREST_REPO1_S3_KEY" },
    { s3.credentialsSecret, "AWS_SECRET_ACCESS_KEY", "PGBACKREST_REPO1_S3_KEY_SECRET" },
    { s3.caSecret, "ca.crt", "ca.crt" },
    { spec.encryptionSecret, "passphrase", "PGBACKREST_REPO1_CIPHER_PASS" },
  }) do
    local items = { { key = file[2], path = file[3] } }
    list[#list + 1] = file[1] and { secret = { name = file[1], optional = true, items = items } }
  end
  return list
end

---@param ctx neap.Context
---@param field "backup"|"restore" It names the volumes too.
---@param writes? boolean
---@return table container Its variables and mounts.
---@return table[] volumes
function repository.access(ctx, field, writes)
  local spec = ctx.spec[field]
  local mounts = { { name = field, mountPath = FILES, readOnly = true } }
  local volumes =
    { { name = field, projected = { defaultMode = tonumber("750", 8), sources = sources(ctx, spec) } } }
  if spec.claimName then
    local shared = field == "restore" and spec.claimName == (ctx.spec.backup or {}).claimName
    local name = (shared and "backup" or field) .. "-claim" -- the kubelet cannot mount a claim as two volumes
    table.insert(mounts, { name = name, mountPath = VOLUME, readOnly = not writes or nil })
    table.insert(volumes, { name = name, persistentVolumeClaim = { claimName = spec.claimName } })
  end
  return { env = environment(ctx, spec), volumeMounts = mounts }, volumes
end

return repository
