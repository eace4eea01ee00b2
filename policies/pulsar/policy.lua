-- Apache Pulsar: five tiers, each of which starts and changes only when those before it are ready.
local neap = require("neap")
local jobs = require("jobs")
local names = require("names")
local pki = require("neap.pki")
local recovery = require("recovery")
local schema = require("schema")
local security = require("security")
local servers = require("servers")
local status = require("status")
local tiers = require("tiers")
local zookeeper = require("neap.policies.zookeeper.tls")

return neap.policy({
  name = "pulsar",
  parent = {
    apiVersion = "apps.neap.dev/v1",
    kind = "PulsarCluster",
    spec = schema.spec,
    validate = function(ctx)
      schema.check(ctx)
      servers.check(ctx)
    end,
    columns = {
      { name = "ZooKeepers", type = "integer", jsonPath = ".status.zookeeper.serving" },
      { name = "Bookies", type = "integer", jsonPath = ".status.bookie.serving" },
      { name = "Brokers", type = "integer", jsonPath = ".status.broker.serving" },
      { name = "Proxies", type = "integer", jsonPath = ".status.proxy.serving" },
    },
  },
  owns = { jobs.KIND },
  components = {
    zookeeper = tiers.zookeeper(),
    ["init-bookkeeper"] = { after = { "zookeeper" }, desired = jobs.init_bookkeeper },
    ["init-pulsar"] = { after = { "init-bookkeeper" }, desired = jobs.init_pulsar },
    bookie = tiers.bookies({ "init-pulsar" }),
    ["bookie-turn"] = { after = { "init-pulsar" }, desired = recovery.await_bookies },
    autorecovery = tiers.autorecovery({ "bookie-turn" }),
    broker = tiers.servers("broker", { "bookie", "autorecovery" }),
    proxy = tiers.servers("proxy", { "broker" }),
    security = { desired = security },
    tls = pki.component({
      served = zookeeper.served,
      reload = zookeeper.reload,
      restarts = names.reads_certificate_once,
    }),
  },
  status = status,
})
