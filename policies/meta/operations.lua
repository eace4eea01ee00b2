---@meta

---An entry of `operations`.
---@class neap.OperationSpec
---@field run fun(ctx: neap.Context, op: neap.Operation): neap.Object[]? Called in each pass until it ends. It may return scratch objects.
---@field args? table The OpenAPI schema of its arguments.
---@field destructive? boolean A request needs the parent's uid.
---@field description? string

---An operation that is running.
---@class neap.Operation
---@field name string As in `operations`.
---@field id string The name of its Operation.
---@field args table Checked and defaulted.
---@field state table Up to 8 KiB, kept across passes and restarts. Stored before any step of the pass runs.
---@field started integer Seconds since 1970.
---@field schedule? string The schedule that asked for it.
---@field run function Its `run`, by which a library can tell its own operation from a namesake.
local Operation = {}

---Says what it does, or waits for.
---@param message string
function Operation:progress(message) end

---Ends it. The first outcome stands.
---@param message? string
---@param result? table Up to 8 KiB, for the Operation's status.
function Operation:succeed(message, result) end

---@param message string
---@param result? table
function Operation:fail(message, result) end

---@class neap.Schedule
---@field cron string Such as "30 2 * * Mon-Fri" or "@daily".
---@field timeZone? string Such as "Europe/Berlin"; UTC by default.
---@field operation string
---@field args? table

---@alias neap.Schedules table<string, neap.Schedule>|fun(ctx: neap.Context): table<string, neap.Schedule>?
