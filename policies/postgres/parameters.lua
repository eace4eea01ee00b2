-- Sorts `spec.parameters` by how a change takes effect.

---@param text string
---@return table<string, boolean>
local function words(text)
  local set = {}
  for word in text:gmatch("%S+") do
    set[word] = true
  end
  return set
end

-- They need a restart, and Patroni accepts them only from the configuration that all members share.
local SHARED_RESTART = words([[
  max_connections max_locks_per_transaction max_prepared_transactions max_replication_slots max_wal_senders
  max_worker_processes track_commit_timestamp wal_level
]])

-- They need a restart. Kept in each Pod's own configuration, a bad value reaches only the first replica.
local OWN_RESTART = words([[
  archive_mode autovacuum_freeze_max_age autovacuum_max_workers autovacuum_multixact_freeze_max_age
  autovacuum_worker_slots commit_timestamp_buffers data_sync_retry dynamic_shared_memory_type huge_page_size
  huge_pages io_max_concurrency io_method jit_provider logging_collector max_active_replication_origins
  max_files_per_process max_logical_replication_workers max_notify_queue_pages max_pred_locks_per_transaction
  min_dynamic_shared_memory multixact_member_buffers multixact_offset_buffers notify_buffers
  old_snapshot_threshold pg_stat_statements.max reserved_connections serializable_buffers shared_buffers
  shared_memory_type shared_preload_libraries subtransaction_buffers superuser_reserved_connections
  track_activity_query_size transaction_buffers unix_socket_group unix_socket_permissions wal_buffers
  wal_decode_buffer_size
]])

---YAML reads `on` and `1.1` as a boolean and a number.
---@param value any
---@return any
local function as_written(value)
  if type(value) == "boolean" then
    return value and "on" or "off"
  end
  return math.type(value) == "float" and (math.tointeger(value) or ("%.14g"):format(value)) or value
end

---@param ctx neap.Context
---@return table shared For the configuration that all members share.
---@return table own For each Pod's configuration.
---@return table restarting Those of `shared` that need a restart.
return function(ctx)
  local shared, own, restarting = {}, {}, {}
  for spelling, value in pairs(ctx.spec.parameters or {}) do
    local name = spelling:gsub("^[^.]*", string.lower) -- an extension's own part stays as it was written
    local home = OWN_RESTART[name] and own or shared
    home[name] = as_written(value)
    restarting[name] = SHARED_RESTART[name] and home[name] or nil
  end
  return shared, own, restarting
end
