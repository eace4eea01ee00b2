-- Applies an install manifest as it stands: in one component, in its own order, with no directives.
local neap = require("neap")

local MANIFESTS = { ingress = require("ingress"), monitoring = require("monitoring") }

local function objects(ctx)
  local values = { NAME = ctx.name, IMAGE = ctx.spec.image, VERSION = ctx.spec.version }
  local text, all = MANIFESTS[ctx.spec.manifest]:gsub("%$(%u+)", values), {}
  for document in (text .. "---\n"):gmatch("(.-\n)%-%-%-\n") do
    local object = assert(neap.yaml.decode(document))
    local items = object.items or { object }
    table.move(items, 1, #items, #all + 1, all)
  end
  return all
end

return neap.policy({
  name = "bundle",
  parent = {
    apiVersion = "specs.neap.dev/v1",
    kind = "Bundle",
    scope = "Cluster",
    spec = {
      properties = {
        manifest = { type = "string", enum = { "ingress", "monitoring" } },
        image = { type = "string", default = "localhost/busybox:1" },
        version = { type = "string", default = "1.0.0" },
      },
    },
  },
  owns = {
    "v1/Namespace",
    "v1/ServiceAccount",
    "v1/ConfigMap",
    "v1/Secret",
    "v1/Service",
    "apps/v1/Deployment",
    "apps/v1/DaemonSet",
    "batch/v1/Job",
    "policy/v1/PodDisruptionBudget",
    "networking.k8s.io/v1/IngressClass",
    "networking.k8s.io/v1/NetworkPolicy",
    "rbac.authorization.k8s.io/v1/Role",
    "rbac.authorization.k8s.io/v1/RoleBinding",
    "rbac.authorization.k8s.io/v1/ClusterRole",
    "rbac.authorization.k8s.io/v1/ClusterRoleBinding",
    "admissionregistration.k8s.io/v1/ValidatingWebhookConfiguration",
    "apiextensions.k8s.io/v1/CustomResourceDefinition",
    "watch.specs.neap.dev/v1/Collector",
    "watch.specs.neap.dev/v1/Target",
  },
  components = { all = { desired = objects } },
})
