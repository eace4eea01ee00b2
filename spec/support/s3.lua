--- A real S3 server with TLS and the bucket `backups`, in a namespace of its own.
local cluster = require("spec.support.cluster")
local fs = require("spec.support.fs")
local json = require("spec.support.json")
local nodes = require("spec.support.nodes")
local process = require("spec.support.process")

local s3 = {}

local KEY, SECRET = "neap", "a secret/of+the$spec"

local START = [[
weed server -dir=/data -ip=127.0.0.1 -ip.bind=0.0.0.0 -master.volumeSizeLimitMB=256 -volume.max=0 \
  -master.telemetry=false -master.raftHashicorp -master.electionTimeout=1s -volume.minFreeSpace=0 \
  -s3 -s3.config=/etc/s3/config.json -s3.cert.file=/etc/s3/tls.crt -s3.key.file=/etc/s3/tls.key &
until echo s3.bucket.list | weed shell | grep -q backups; do echo 's3.bucket.create -name backups' | weed shell; done
touch /tmp/ready
wait
]]

---@class spec.S3
---@field ns spec.Kubectl
---@field endpoint string
local S3 = {}
S3.__index = S3

function S3:start()
  local probe = "test -e /tmp/ready && openssl s_client -connect 127.0.0.1:8333 </dev/null"
  local container = {
    name = "s3",
    image = cluster.image("seaweedfs"),
    command = { "sh", "-c", START },
    readinessProbe = { exec = { command = { "sh", "-c", probe } }, periodSeconds = 3, timeoutSeconds = 10 },
    volumeMounts = { { name = "data", mountPath = "/data" }, { name = "s3", mountPath = "/etc/s3" } },
  }
  local volumes = {
    { name = "data", persistentVolumeClaim = { claimName = "s3" } },
    { name = "s3", secret = { secretName = "s3" } },
  }
  self.ns:create({
    apiVersion = "v1",
    kind = "Pod",
    metadata = { name = "s3", labels = { app = "s3", [nodes.STAYS] = "true" } },
    spec = {
      containers = { container },
      volumes = volumes,
      terminationGracePeriodSeconds = 1,
      enableServiceLinks = false,
    },
  })
end

function S3:await()
  self.ns:wait("pod/s3", "condition=Ready")
end

function S3:stop()
  self.ns:kubectl("delete", "pod/s3")
end

--- Puts the Secrets `s3` and `backup-key` in a namespace.
---@return table repository for `spec.backup` or `spec.restore`
function S3:share(ns, passphrase)
  local secrets = {
    s3 = { AWS_ACCESS_KEY_ID = KEY, AWS_SECRET_ACCESS_KEY = SECRET, ["ca.crt"] = self.certificate },
    ["backup-key"] = { passphrase = passphrase or "it's a $passphrase" },
  }
  for name, values in pairs(secrets) do
    ns:apply({ apiVersion = "v1", kind = "Secret", metadata = { name = name }, stringData = values })
  end
  return {
    s3 = {
      bucket = "backups",
      endpoint = self.endpoint,
      pathStyle = true,
      credentialsSecret = "s3",
      caSecret = "s3",
    },
    encryptionSecret = "backup-key",
    options = { ["compress-type"] = "lz4", ["repo1-bundle"] = "y", ["io-timeout"] = 5 },
  }
end

--- It is starting when this returns.
---@return spec.S3
function s3.start()
  local ns, folder = cluster.namespace(), fs.tempdir()
  local host = ("s3.%s.svc"):format(ns.name)
  process.output(
    process.argv(
      { "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=s3", "-days", "2" },
      { "-addext", "subjectAltName=DNS:" .. host, "-keyout", folder .. "/key", "-out", folder .. "/crt" }
    )
  )
  local self =
    setmetatable({ ns = ns, endpoint = host .. ":8333", certificate = fs.read(folder .. "/crt") }, S3)
  local identity =
    { name = KEY, credentials = { { accessKey = KEY, secretKey = SECRET } }, actions = { "Admin" } }
  local files = { ["tls.crt"] = self.certificate, ["tls.key"] = fs.read(folder .. "/key") }
  files["config.json"] = json.encode({ identities = { identity } })
  local claim = { accessModes = { "ReadWriteOnce" }, resources = { requests = { storage = "5Gi" } } }
  ns:apply({
    { apiVersion = "v1", kind = "Secret", metadata = { name = "s3" }, stringData = files },
    { apiVersion = "v1", kind = "PersistentVolumeClaim", metadata = { name = "s3" }, spec = claim },
    {
      apiVersion = "v1",
      kind = "Service",
      metadata = { name = "s3" },
      spec = { ports = { { port = 8333 } }, selector = { app = "s3" } },
    },
  })
  self:start()
  return self
end

return s3
