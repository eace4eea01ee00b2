local PolicyObject = require("spec.support.policy_object")
local Release = require("spec.support.release")
local audit = require("spec.support.audit")
local cluster = require("spec.support.cluster")
local fleet = require("spec.support.fleet")
local fs = require("spec.support.fs")
local neap = require("spec.support.neap")
local postgres = require("spec.support.postgres")
local wait = require("spec.support.wait")

-- Makes the fleet's policy run its version as an image.
local DEPLOYMENT = [[
policy.owns = { "apps/v1/Deployment" }
function policy.components.config.desired(ctx)
  local labels, container = { unit = ctx.name }, { name = "main", image = version, imagePullPolicy = "Never" }
  local template = { metadata = { labels = labels }, spec = { containers = { container } } }
  local spec = { replicas = 1, selector = { matchLabels = labels }, template = template }
  return { { apiVersion = "apps/v1", kind = "Deployment", metadata = { name = ctx.name }, spec = spec } }
end
]]

describe("neap from its chart", function()
  local ns, release

  setup(function()
    ns = cluster.namespace()
    release = Release.install(ns, { postgres = { enabled = true, params = { observeInterval = 2 } } })
  end)

  describe("with 20 parents", function()
    local policy, good, deployments

    local function install(image)
      local file = fs.tempfile("unit.lua", fleet.source(policy.name, image, DEPLOYMENT))
      ns:apply(
        neap.output({ "manifests", file, "-n", ns.name, "--service-account", release.home.name .. "/neap" })
      )
    end

    local function changed()
      local names = {}
      for _, event in ipairs(deployments:events()) do
        local metadata = event.object.metadata
        names[metadata.name] = (metadata.generation > 1 or event.type == "DELETED") or names[metadata.name]
      end
      local count = 0
      for _ in pairs(names) do
        count = count + 1
      end
      return count
    end

    lazy_setup(function()
      policy, good = PolicyObject.new(ns), cluster.image("pause")
      install(good)
      cluster.admin:kubectl("label", policy.ref, PolicyObject.LABEL .. "=" .. ns.name)
      fleet.install_crd()
      fleet.create(ns, 20)
      policy:await({ parents = 20, ready = 20 })
      deployments = ns:watch("deployments")
    end)

    lazy_teardown(function()
      ns:delete("units", "--all")
    end)

    it("changes nothing for a policy with a syntax error", function()
      local revision, mark = policy:await({}).revision, audit.mark()
      cluster.admin:patch(policy.ref, { spec = { source = "return {" } })
      assert.equal(revision, policy:await_error("policy.lua:1:").revision)
      wait.consistently(function()
        for _, write in ipairs(audit.writes(release.user, mark)) do
          assert.equal("policies/status", write.resource)
        end
      end)
      install(good)
      policy:await({ revision = revision, error = false, ready = 20 })
      assert.equal(0, changed())
    end)

    it("lets a policy with a bad image reach 2, and rolls it back", function()
      local revision = policy:await({}).revision
      install("localhost/missing:1")
      policy:await({ updated = 2, ready = 18 })
      wait.eventually(function()
        local _, failing = ns:kubectl("get", "pods"):gsub("ErrImageNeverPull", "")
        return failing == 2
      end)
      assert.equal(2, changed())

      install(good)
      policy:await({ revision = revision, updated = 20, ready = 20 })
      assert.equal(2, changed())
      for _, deployment in ipairs(ns:list("deployments")) do
        assert.equal(good, deployment.spec.template.spec.containers[1].image)
      end
    end)
  end)

  describe("with PostgreSQL", function()
    local db

    --- Changes the image, and returns once the first member has been disrupted.
    local function begin_rollout(tag)
      local pods, image = ns:watch("pods", postgres.PODS), cluster.image("patroni3", tag)
      local timeline = db:timeline()
      db:set({ image = image })
      wait.eventually(function()
        return #pods:deleted() > 0
      end)
      return function()
        db:await_ready()
        db:assert_rows()
        local order = pods:deleted()
        table.sort(order)
        assert.same({ "db-0", "db-1", "db-2" }, order)
        assert.equal(timeline + 1, db:timeline())
        for _, pod in ipairs(ns:list("pods", postgres.PODS)) do
          assert.equal(image, pod.spec.containers[1].image)
        end
      end
    end

    local function writes_of(pod, mark)
      local found = {}
      for _, write in ipairs(audit.writes(release.user, mark)) do
        if write.pod == pod.metadata.name then
          table.insert(found, write.verb .. " " .. write.resource)
        end
      end
      return found
    end

    -- It evicts while the budget is open, and deletes while it is closed.
    local function assert_stopped_a_pod(pod, mark)
      local writes = table.concat(writes_of(pod, mark), ", ")
      assert(writes:find("create pods/eviction", 1, true) or writes:find("delete pods", 1, true), writes)
    end

    lazy_setup(function()
      db = postgres.start({ instances = 3, image = cluster.image("patroni3") }, { served = ns })
    end)

    it("finishes a rollout although the leader is killed midway", function()
      local leader, identity = release:leader()
      local finish = begin_rollout(2)
      release.signal(leader, "SIGKILL")
      local successor, mark = release:await_successor(identity), audit.mark()
      finish()
      assert_stopped_a_pod(successor, mark)
    end)

    it("is not disrupted by a frozen leader that wakes up", function()
      local leader, identity = release:leader()
      local restarts, finish = release:restarts(), begin_rollout(1)
      release.signal(leader, "SIGSTOP")
      local successor, mark = release:await_successor(identity), audit.mark()
      release.signal(leader, "SIGCONT")
      finish()
      assert.same({}, writes_of(leader, mark))
      assert_stopped_a_pod(successor, mark)
      assert.matches("lost the lease", release.home:kubectl("logs", leader.metadata.name))
      assert.same(restarts, release:restarts())
    end)

    it("is upgraded and rolled back without restarting the database", function()
      local pods = ns:watch("pods", postgres.PODS)
      local function await_revision(wanted)
        return ns:await(postgres.PARENT, function(parent)
          return wanted(parent.status.neap.revision)
        end)
      end
      local first = ns:get(postgres.PARENT).status.neap.revision

      local values = "resources.requests.cpu=11m,policies.postgres.params.observeInterval=3"
      release:change("upgrade", "deploy", "--reuse-values", "--set", values)
      await_revision(function(revision)
        return revision ~= first
      end)
      release:change("rollback")
      await_revision(function(revision)
        return revision == first
      end)
      db:await_ready()
      assert.same({}, pods:deleted())
    end)

    it("hands its Policy over to an extension, which stays served", function()
      local pods, ref = ns:watch("pods", postgres.PODS), "policies.neap.dev/postgres"
      local source = 'local policy = require("neap.policies.postgres")\nreturn policy\n'
      local account = release.home.name .. "/neap"
      local uid = cluster.admin:get(ref).metadata.uid
      local argv =
        { "manifests", fs.tempfile("policy.lua", source), "-n", ns.name, "--service-account", account }
      ns:kubectl("apply", "-f", fs.tempfile("extension.yaml", neap.output(argv)))
      assert.error_matches(function()
        release:helm("upgrade", "neap", "deploy", "--reuse-values")
      end, "set policies.postgres.shared=true")

      release:helm("upgrade", "neap", "deploy", "--reuse-values", "--set=policies.postgres.shared=true")
      local policy = cluster.admin:get(ref)
      assert.same({ uid, source }, { policy.metadata.uid, policy.spec.source })
      db:await_ready()
      assert.same({}, pods:deleted())

      cluster.admin:kubectl("annotate", ref, "helm.sh/resource-policy-")
      local back = "--set=policies.postgres.shared=false"
      release:helm("upgrade", "neap", "deploy", release:force_flag(), "--reuse-values", back)
      assert.equal('return require("neap.policies.postgres")\n', cluster.admin:get(ref).spec.source)
      db:await_ready()
    end)

    it("was never refused, and leaves the database running when it is uninstalled", function()
      for _, request in ipairs(audit.requests(release.user)) do
        assert.is_false(audit.forbidden(request) and not request.uri:find("dryRun="), request.uri)
      end
      local pods = ns:watch("pods", postgres.PODS)
      release:uninstall()
      cluster.admin:await_gone("policies.neap.dev/postgres")
      db:assert_rows()
      assert.same({}, pods:deleted())
      assert.is_table(ns:get(postgres.PARENT))
    end)
  end)
end)
