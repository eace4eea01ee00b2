-- Brings each Pod to serve its Secret: the files arrive, the system reloads them, and a handshake shows it.
-- The Pod is then annotated, so that nothing is asked of it at rest.
local format = require("neap.pki.format")
local neap = require("neap")
local phase = require("neap.pki.phase")
local workload = require("neap.workload")

local RESTART = "neap.dev/restart"

---@param ctx neap.Context
---@param holder neap.pki.Holder
---@param key string
---@param value string
---@param reason string
local function annotate(ctx, holder, key, value, reason)
  local metadata = { uid = holder.pod.metadata.uid, annotations = { [key] = value } }
  ctx:act({
    key = ("%s/%s/%s"):format(key, metadata.uid, holder.leaf.stamp),
    reason = reason,
    repair = true,
    patch = { kind = "v1/Pod", name = holder.pod.metadata.name, body = { metadata = metadata } },
  })
end

---@param ctx neap.Context
---@param holder neap.pki.Holder
---@param how neap.pki.Request
---@return table? request With `exec`, `http` or `patch`.
local function request(ctx, holder, how)
  local given = type(how) == "function" and how(ctx, holder.pod, holder.folder)
    or type(how) == "table" and how
  if given and given[1] then
    return { exec = { pod = holder.pod, container = holder.container, command = given } }
  end
  return given or nil
end

---@param ctx neap.Context
---@param holder neap.pki.Holder
---@param how neap.pki.Request?
---@return boolean done
local function reload(ctx, holder, how)
  local action = how and request(ctx, holder, how)
  if not action then
    return true
  end
  action.key = ("reload/%s/%s"):format(holder.pod.metadata.uid, holder.leaf.stamp)
  action.reason, action.repair = "its certificates have changed", true
  return (ctx:act(action) or {}).ok == true
end

---@param ctx neap.Context
---@param holder neap.pki.Holder
---@param options neap.pki.Options
---@param files neap.Result
---@param served neap.Result
---@return string? obstacle
local function catch_up(ctx, holder, options, files, served)
  local leaf = holder.leaf
  if files.code ~= 0 then
    return "its files cannot be read"
  elseif files.stdout ~= leaf.certificate .. leaf.trust then
    if format.annotation(holder.pod, format.OFFERED) ~= leaf.stamp then
      annotate(
        ctx,
        holder,
        format.OFFERED,
        leaf.stamp,
        "the kubelet refreshes the files of a Pod that changes"
      )
    end
    return "the kubelet has not delivered its files"
  end
  local shown = format.split(holder.restarts and files.stdout or served.stdout or served.body or "")[1]
  local is_served = shown == format.split(leaf.certificate)[1]
  local must_reload = shown and not is_served or not phase.began_with(holder.pod, holder.leaf)
  local reloaded = not must_reload or reload(ctx, holder, options.reload)
  if not (reloaded and is_served) then
    return shown and "it has not reloaded its files" or "it shows no certificate"
  end
  local serves = ("%s %d"):format(leaf.stamp, leaf.facts.not_after)
  annotate(ctx, holder, format.SERVES, serves, "it serves its certificate")
  return nil
end

---@param ctx neap.Context
---@param state neap.pki.State
---@param options neap.pki.Options
---@return { holder: neap.pki.Holder, obstacle: string }[] behind
return function(ctx, state, options)
  local asked, requests, behind = {}, {}, {}
  for _, holder in ipairs(state.holders) do
    local starting = phase.began_with(holder.pod, holder.leaf) and not workload.ready_since(holder.pod)
    local stays = not holder.pod.metadata.deletionTimestamp
    if holder.outdated and stays and not neap.asked(holder.pod, RESTART) then
      annotate(
        ctx,
        holder,
        RESTART,
        "its certificates have changed",
        "it reads its certificates only when it starts"
      )
    elseif stays and not (holder.current or holder.outdated) and holder.leaf.facts then
      table.insert(asked, { holder = holder, starting = starting })
      local files = { "cat", holder.folder .. "/tls.crt", holder.folder .. "/ca.crt" }
      requests["files/" .. #asked] = request(ctx, holder, files)
      requests["served/" .. #asked] = not holder.restarts and request(ctx, holder, options.served) or nil
    end
  end
  local answers = ctx:probe(requests)
  for index, entry in ipairs(asked) do
    entry.obstacle =
      catch_up(ctx, entry.holder, options, answers["files/" .. index], answers["served/" .. index] or {})
    if entry.obstacle then
      ctx:requeue(entry.starting and 10 or 2)
      behind[#behind + 1] = not entry.starting and entry or nil
    end
  end
  return behind
end
