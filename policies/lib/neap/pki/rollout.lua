-- Turns TLS on or off among members that talk to each other, in three rolls.
local Stages = require("neap.stages")
local live = require("neap.members.live")

local rollout = {
  ACCEPT = 1, -- members take TLS and plaintext, and send plaintext
  USE = 2, -- they take both, and send TLS
  ONLY = 3, -- they take only TLS from each other
  stages = Stages.new("tls"),
}

local PLAINTEXT = "stage.neap.dev/plaintext"

---`spec.tls`, or what stands for it until the last member has stopped using its certificate.
---@param ctx neap.Context
---@return table?
function rollout.spec(ctx)
  local memory = rollout.stages:memory(ctx)
  return ctx.spec.tls or memory and { secretName = memory.secret }
end

---@param ctx neap.Context
---@param options? { needed?: boolean, stored?: integer } Whether something still rests on TLS; as for `Stages:current`.
---@return integer
function rollout.stage(ctx, options)
  options = options or {}
  local stage =
    rollout.stages:current(ctx, (ctx.spec.tls or options.needed) and rollout.ONLY or 0, options.stored)
  if ctx.spec.tls then
    assert(rollout.stages:memory(ctx)).secret = ctx.spec.tls.secretName
  end
  return stage
end

---@return table
function rollout.plaintext_schema()
  return {
    type = "boolean",
    description = "With tls: whether clients may do without it. By default, only if they could before.",
  }
end

---Whether clients may connect without TLS at this stage. Those of a running system cannot have moved yet when TLS is
---turned on, so they are shut out only when `spec.allowPlaintext` says so.
---@param ctx neap.Context
---@param stage integer
---@return boolean
function rollout.allows_plaintext(ctx, stage)
  local memory = rollout.stages:memory(ctx)
  if not memory then
    return true
  elseif ctx.spec.allowPlaintext ~= nil then
    memory.plaintext = ctx.spec.allowPlaintext
  elseif memory.plaintext == nil then
    memory.plaintext = memory.from < rollout.ONLY
    for _, pod in ipairs(Stages.pods(ctx)) do
      memory.plaintext = memory.plaintext or live.annotation(pod, PLAINTEXT) ~= nil
    end
  end
  return memory.plaintext or stage < rollout.ONLY
end

---@param stage integer
---@param plaintext? boolean Whether the Pod lets clients do without TLS.
---@return table<string, string>
function rollout.annotations(stage, plaintext)
  local annotations = rollout.stages:annotations(stage)
  annotations[PLAINTEXT] = plaintext and stage == rollout.ONLY and "allowed" or nil
  return annotations
end

---Says so, if clients may do without TLS although the spec does not say that they may.
---@param ctx neap.Context
function rollout.report_plaintext(ctx)
  if ctx.spec.tls and ctx.spec.allowPlaintext == nil and (rollout.stages:memory(ctx) or {}).plaintext then
    ctx:condition({
      type = "PlaintextAllowed",
      status = true,
      reason = "ClientsMayNotHaveMoved",
      message = "clients may still connect without TLS; once they all use it, set spec.allowPlaintext to false",
    })
  end
end

return rollout
