-- The Prometheus exporter beside each instance. It gets no socket, since that would let it be any role.
local logins = require("logins")
local workload = require("neap.workload")

local monitoring = { ROLE = { name = "neap_monitor", inRoles = { "pg_monitor" }, own = true } }

monitoring.schema = {
  monitoring = {
    type = "object",
    description = "Runs the Prometheus exporter on port 9187 of each instance.",
    properties = { resources = workload.schema.resources() },
  },
}

-- A container that ended would take its Pod out of the Services. The exporter reads its password only once.
local START = [[
command -v prometheus-postgres-exporter >/dev/null ||
  { echo 'neap: the image has no prometheus-postgres-exporter' >/dev/termination-log; exit 1; }
trap exit TERM
while :; do
  password=$(cksum "$DATA_SOURCE_PASS_FILE")
  prometheus-postgres-exporter & exporter=$!
  while [ -e "/proc/$exporter" ] && [ "$password" = "$(cksum "$DATA_SOURCE_PASS_FILE")" ]; do sleep 5 & wait $!; done
  kill "$exporter"; wait
done
]]

---@param ctx neap.Context
---@return table? pod What it adds to an instance's.
function monitoring.pod(ctx)
  if not ctx.spec.monitoring then
    return nil
  end
  local exporter = {
    name = "exporter",
    image = ctx.spec.image,
    imagePullPolicy = ctx.spec.imagePullPolicy,
    command = { "sh", "-c", START },
    env = {
      { name = "DATA_SOURCE_URI", value = "127.0.0.1:5432/postgres?sslmode=disable" },
      { name = "DATA_SOURCE_USER", value = monitoring.ROLE.name },
      { name = "DATA_SOURCE_PASS_FILE", value = "/etc/exporter/password" },
    },
    ports = { { name = "metrics", containerPort = 9187 } },
    resources = ctx.spec.monitoring.resources,
    securityContext = workload.restricted(),
    volumeMounts = { { name = "exporter", mountPath = "/etc/exporter", readOnly = true } },
  }
  local secret = { secretName = logins.secret_name(ctx, monitoring.ROLE.name), optional = true }
  return { spec = { containers = { exporter }, volumes = { { name = "exporter", secret = secret } } } }
end

return monitoring
