--- What stories about TLS have in common.
local assert = require("luassert")
local fs = require("spec.support.fs")
local process = require("spec.support.process")

local certificates = {}

--- The Secret `mine`, as cert-manager makes it: from a CA of its own, and with an RSA key in PKCS#1.
---@param name string its common name
---@param days? integer
---@return table
function certificates.given(name, days)
  local folder, data = fs.tempdir({}), {}
  for _, words in ipairs({
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ca.key -out ca.crt -subj /CN=theirs",
    "genrsa -traditional -out tls.key 2048",
    ("req -x509 -key tls.key -CA ca.crt -CAkey ca.key -out tls.crt -subj /CN=%s -days %d"):format(
      name,
      days or 9000
    ),
  }) do
    process.output({ "sh", "-c", 'cd "$0" && openssl ' .. words, folder })
  end
  for _, key in ipairs({ "ca.crt", "tls.crt", "tls.key" }) do
    data[key] = fs.read(folder .. "/" .. key)
  end
  return { apiVersion = "v1", kind = "Secret", metadata = { name = "mine" }, stringData = data }
end

--- Makes `/tmp/stranger/tls-combined.pem` in a Pod: a certificate that names anyone, from no CA that is trusted.
---@param ns spec.Kubectl
---@param pod string
---@param name string its common name
---@return string folder
function certificates.stranger(ns, pod, name)
  local script = [[mkdir -p /tmp/stranger && cd /tmp/stranger &&
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$0" -keyout key -out crt &&
    cat key crt >tls-combined.pem]]
  ns:exec(pod, { "bash", "-c", script, name })
  return "/tmp/stranger"
end

--- The issuer of what a Pod serves on a port, or nil if it does not speak TLS there.
---@param ns spec.Kubectl
---@param pod string
---@param port integer
---@return string?
function certificates.issuer(ns, pod, port)
  local address = ("%s:%d"):format(ns:get("pod/" .. pod).status.podIP, port)
  return process
    .run({ "openssl", "s_client", "-connect", address }, { stdin = "" }).stdout
    :match("\nissuer=CN ?= ?([^\n]*)")
end

--- An entry of a Secret.
---@param ns spec.Kubectl
---@return string
function certificates.entry(ns, secret, key)
  return ns:kubectl(
    "get",
    "secret/" .. secret,
    "-o",
    ("go-template={{index .data %q | base64decode}}"):format(key)
  )
end

--- Asks for the second CA, and waits until the first is gone.
---@param ns spec.Kubectl
---@param parent string
---@param meanwhile? function is called again and again
function certificates.change_ca(ns, parent, meanwhile)
  local name = parent:match("/(.*)")
  ns:patch(parent, { spec = { tls = { caGeneration = 2 } } })
  ns:await("secret/" .. name .. "-ca-2")
  ns:await(parent, function()
    if meanwhile then
      meanwhile()
    end
    assert.is_nil(ns:get("secret/" .. name .. "-ca-1"))
  end, 1800)
  ns:await_condition(parent, "Ready", "True", 900)
end

--- Has the kubelet bring a Pod's Secrets up to date now, which it would do within a minute or two.
---@param ns spec.Kubectl
---@param pod string
function certificates.refresh(ns, pod)
  ns:patch("pod/" .. pod, { metadata = { annotations = { refreshed = tostring(os.time() // 3) } } })
end

return certificates
