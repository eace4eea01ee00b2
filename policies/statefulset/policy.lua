-- Restarts the outdated Pods of someone else's OnDelete StatefulSet, the primary last. It owns nothing.
local neap = require("neap")
local members = require("neap.members")
local roles = require("roles")
local settings = require("settings")

return neap.policy({
  name = "statefulset",
  parent = {
    apiVersion = "apps/v1",
    kind = "StatefulSet",
    selector = { [settings.OPT_IN] = "true" },
    validate = settings.read,
  },
  rbac = {
    -- The core marks a Pod when it calls off an eviction that an earlier leader recorded.
    { apiGroups = { "" }, resources = { "pods" }, verbs = { "patch" } },
    { apiGroups = { "" }, resources = { "pods/exec" }, verbs = { "get", "create" } },
    { apiGroups = { "" }, resources = { "pods/proxy" }, verbs = { "get", "create", "update" } },
  },
  components = {
    pods = members.component({
      pods = function(ctx)
        return members.of_statefulset(ctx, ctx.parent)
      end,
      observe = roles.observe,
      can_disrupt = function(ctx)
        local available = (ctx.parent.status or {}).availableReplicas or 0
        local settled = (ctx.spec.minReadySeconds or 0) == 0 or available >= (ctx.spec.replicas or 1)
        return settled, "a Pod has not been ready for minReadySeconds"
      end,
      before_disrupt = roles.hand_over,
    }),
  },
})
